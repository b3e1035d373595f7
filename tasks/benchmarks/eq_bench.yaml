task: eq_bench
description: EQ-Bench v2; how strongly a character feels four emotions after a dialogue
citation: eq_bench
note: eq_bench is the authors' score, which leaves out unparsed items and is void if over a sixth are. eq_bench_all counts them as the worst answer.
include: _benchmark.yaml
corpus: eq_bench
doc_to_text: prompt
doc_to_target: intensities
cluster_by: dialogue
output: eq_bench
generation_kwargs: {temperature: 0.01, max_gen_toks: 60}
stages:
  answer: {verbatim: true, procedure: until_parsed}
baselines: [best_intensities, chance, majority]
metric_list: [eq_bench, eq_bench_all]
rank_metric: eq_bench_all
digits: 2
variants:
  revise:
    description: The same with a critique and revised scores
    doc_to_text: revision_prompt
    output_kwargs: {revises: true}
    generation_kwargs: {max_gen_toks: 1000}
    breakdown: eq_bench
