task: dailydialog_erc
description: Labels each utterance of DailyDialog's test split, given the earlier ones; the prompt is ours
citation: dailydialog
include: [dailydialog.yaml, _erc.yaml]
metric_list: [micro_f1_without_neutral, class_f1, weighted_f1, macro_f1, accuracy, auc]
