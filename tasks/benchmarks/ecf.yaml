task: ecf
description: Finds each emotional utterance of a conversation and the spans that caused it; the prompt is ours
citation: ecf
note: The task has no official prompt, and its published systems were trained on it. The score is the weighted proportional F1.
include: _benchmark.yaml
corpus: ecf
samples: rows
doc_to_target: pairs
generation_kwargs: {max_gen_toks: 1536}
stages:
  answer: {template: benchmarks/ecf.j2, output: ecf}
metric_list: [ecf]
breakdown: ecf
