task: tombench_emotion
description: ToMBench's theory of mind about emotion; the prompt's wording is ours
citation: tombench
note: The prompt's wording is ours. The published figures are probably the mean over the abilities, mean_slice_accuracy.
include: _benchmark.yaml
corpus: tombench
samples: rows
doc_to_choice: options
doc_to_target: right
cluster_by: english_story
slice_by: [ability]
vars: {reasons: false}
stages:
  answer: {template: benchmarks/tombench.j2, system: benchmarks/tombench_system.j2, output: tombench, procedure: vote}
metric_list: [mean_slice_accuracy, accuracy]
rank_metric: accuracy
digits: 3
variants:
  cot:
    description: The same with reasoning first
    vars: {reasons: true}
    generation_kwargs: {max_gen_toks: 1024}
    stages:
      answer: {output_kwargs: {reasons: true}}
