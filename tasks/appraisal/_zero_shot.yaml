# Emotion classification of single utterances. An appraiser's 13 emotions are folded into the task's labels.
tag: zero_shot
citation: affect_flow
samples: utterances
samples_kwargs: {split: test}
stages:
  emotion: {title: Recognition, meaning: the model names the text's emotion, template: q6_judge.j2, output: label, input: utterance}
baselines: [majority]
metric_list: [weighted_f1, weighted_precision, weighted_recall, accuracy, auc]
published: published.csv
