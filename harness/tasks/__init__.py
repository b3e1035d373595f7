"""From task files and templates to prompts."""
