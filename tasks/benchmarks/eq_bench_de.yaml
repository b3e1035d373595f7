task: eq_bench_de
description: EQ-Bench v2 in German
include: eq_bench.yaml
corpus_kwargs: {language: de}
