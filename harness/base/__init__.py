"""What every other part uses, and that knows nothing of evaluation."""
