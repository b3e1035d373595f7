"""From sheets to records to numbers with intervals."""
