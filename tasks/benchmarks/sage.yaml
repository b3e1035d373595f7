task: sage
description: How a simulated user feels after a chat in Chinese; the prompts are ours; needs a strong model as --judge
citation: sage
note: >-
  It needs a strong judge to play the user, such as the authors' DeepSeek-V3, and scores compare only under the same
  one. The prompts are ours, so they do not compare with the authors' leaderboard.
corpus: sage
doc_to_text: opening
slice_by: [wish, temper]
generation_kwargs: {temperature: 0.7, max_gen_toks: 1024}
stages:
  answer: {system: benchmarks/sage_system.j2, procedure: sage, output: sage}
default_judge: []
metric_list: [sage]
breakdown: sage
published: published.csv
digits: 2
