"""From prompts to stored calls."""
