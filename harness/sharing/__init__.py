"""Files that hold a run's answers and provenance, and neither text nor gold."""
