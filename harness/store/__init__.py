"""The SQLite file of a run, and its migration."""
