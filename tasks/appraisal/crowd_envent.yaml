task: crowd_envent
description: Appraisals and emotion of the 1,200 reader-validated texts, with the emotion word masked
include: _ratings.yaml
corpus: crowd_envent
samples: utterances
samples_kwargs: {split: validated}
stages:
  appraise: {title: Appraisal, meaning: the model rates the event as its writer would, template: appraise.j2, output: ratings, input: utterance}
baselines: [train_mean, readers]
metric_list: [macro_f1, mse, mae, rmse, correlation, macro_precision, macro_recall, accuracy]
rank_metric: mse
published: published.csv
variants:
  visible:
    description: Appraisals and emotion of the 540 test texts, with the emotion word left in
    corpus_kwargs: {masked: false}
    samples_kwargs: {split: test}
    baselines: [train_mean]
