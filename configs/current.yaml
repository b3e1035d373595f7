# Hosted models of January 2027 on the blind leaderboard. Run it with --dry_run first, for the price.
tasks: leaderboard
output_path: results/current
model:
  - openai:gpt-6-luna
  - openai:gpt-5.5
  - anthropic:claude-sonnet-5
  - anthropic:claude-haiku-4-5
  - gemini:gemini-3.5-flash
judge:
  - fitted
  - openai:gpt-6-luna
  - anthropic:claude-haiku-4-5
