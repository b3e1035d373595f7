group: affect
description: The suite; a profile of five abilities, from the tasks that need no language-model judge and no licence
# Abilities count equally, as do the entries of each, and the tasks of an entry.
profile:
  recognise: [meld_erc, emorynlp_erc, dailydialog_erc, brighter]
  appraise: [covidet_appraisals, crowd_envent, affective_cognition]
  explain: [[emobench_understanding, emobench_understanding_zh], [tombench_emotion, tombench_emotion_zh], ecf]
  predict: [[eq_bench, eq_bench_de], [dailydialog_direct, emorynlp_direct, meld_direct], leaderboard]
  respond: [[emobench_application, emobench_application_zh]]
