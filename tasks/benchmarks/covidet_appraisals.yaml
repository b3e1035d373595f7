task: covidet_appraisals
description: Rates 24 appraisals of real Reddit posts from 1 to 9; the temperature is our choice
citation: covidet_appraisals
note: covidet is the authors' score, which leaves out NA and unparsed answers. covidet_mae_all counts them as the farthest rating.
include: _benchmark.yaml
corpus: covidet_appraisals
doc_to_text: "{{ post }}\n\n{{ question }}"
doc_to_target: rating
cluster_by: post_id
slice_by: [dimension]
output: covidet
generation_kwargs: {temperature: 0.1}
repeats: 5
baselines: [median_appraisal, chance, majority]
metric_list: [covidet, covidet_mae_all]
rank_metric: covidet_mae_all
digits: 3
