group: affect_medium
description: Three times as much of the suite as affect_quick, which it holds
include: affect.yaml
subsets:
  meld_erc: 240
  emorynlp_erc: 180
  dailydialog_erc: 300
  brighter_presence: 90
  brighter_intensity: 90
  covidet_appraisals: {subset: 288, repeats: 1}
  crowd_envent: 48
  affective_cognition: 288
  emobench_understanding: 120
  emobench_understanding_zh: 60
  tombench_emotion: 126
  ecf: 36
  eq_bench: 72
  dailydialog_direct: {subset: 120, baselines: [chance], floor: chance}
  emorynlp_direct: {subset: 120, baselines: [chance], floor: chance}
  meld_direct: {subset: 120, baselines: [chance], floor: chance}
  emobench_application: 200
  emobench_application_zh: 60
