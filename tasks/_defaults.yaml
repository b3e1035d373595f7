# Every task starts from these.
samples: appraisal_driven
default_judge: [fitted, "zeroshot:MoritzLaurer/deberta-v3-base-zeroshot-v2.0"]
metric_list: [accuracy, macro_f1, auc]
judge_metrics: [kappa, accuracy, macro_f1]
