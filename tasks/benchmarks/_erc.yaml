# Emotion recognition in conversation. It goes after a corpus's prediction task, of which it keeps the labels.
replace: [stages]
note: The prompt is ours, and shows the earlier turns only. The published systems were trained on the corpus.
samples: utterances
samples_kwargs: {split: test}
stages:
  answer: {template: q6_judge.j2, output: label, input: utterance}
baselines: [chance, majority]
floor: chance
metric_list: [weighted_f1, class_f1, macro_f1, accuracy, auc]
rank_metric: null
breakdown: class_f1
judge_check: null
hypotheses: null
variants: null
published: published.csv
digits: 4
