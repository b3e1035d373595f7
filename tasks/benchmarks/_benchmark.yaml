# What the public benchmarks share. The first metric is the authors' own score; `rank_metric` counts failures our way.
baselines: [chance, majority]
published: published.csv
digits: 4
