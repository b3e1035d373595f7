task: eq_bench3
description: EQ-Bench 3's role plays and analyses, graded by its rubric; needs a strong model as --judge
citation: eq_bench3
note: >-
  It needs a strong judge, such as the authors' Claude 3.7 Sonnet, and scores compare only under the same one.
  Their leaderboard ranks by pairwise Elo, not by this rubric.
corpus: eq_bench3
samples: rows
slice_by: [kind]
generation_kwargs: {temperature: 0.7, max_gen_toks: 12000}
stages:
  answer: {template: benchmarks/eq_bench3.j2, procedure: eq_bench3}
  rubric: {template: benchmarks/eq_bench3_rubric.j2, judges: [answer], output: eq_bench3}
default_judge: []
metric_list: [eq_bench3, eq_bench3_all]
rank_metric: eq_bench3_all
breakdown: eq_bench3
published: published.csv
digits: 2
