group: affect_quick
description: A fixed, stratified part of the suite, which a small model finishes in minutes
include: affect.yaml
subsets:
  meld_erc: 80
  emorynlp_erc: 60
  dailydialog_erc: 100
  brighter_presence: 30
  brighter_intensity: 30
  covidet_appraisals: {subset: 96, repeats: 1}
  crowd_envent: 16
  affective_cognition: 96
  emobench_understanding: 40
  emobench_understanding_zh: 20
  tombench_emotion: 42
  ecf: 12
  eq_bench: 24
  dailydialog_direct: {subset: 40, baselines: [chance], floor: chance}
  emorynlp_direct: {subset: 40, baselines: [chance], floor: chance}
  meld_direct: {subset: 40, baselines: [chance], floor: chance}
  emobench_application: 100
  emobench_application_zh: 20
