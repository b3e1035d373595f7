group: paper
description: The first paper's four corpora; IEMOCAP is skipped if it is absent
task: [dailydialog, emorynlp, iemocap, meld]
