"""From files to dialogues to samples."""
