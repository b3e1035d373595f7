model: ["informed:0", "informed:0.05", "informed:0.1", "informed:0.25", "informed:0.5", "informed:1"]
tasks: [leaderboard]
limit: 240
include_path: [.]
output_path: ../control
