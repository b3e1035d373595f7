"""From numbers to tables: the summary of a run, the leaderboard and comparisons."""
