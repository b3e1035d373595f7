group: leaderboard
description: The blind task on the three open corpora
task: [dailydialog_blind, emorynlp_blind, meld_blind]
