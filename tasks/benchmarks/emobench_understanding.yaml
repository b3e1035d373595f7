task: emobench_understanding
description: EmoBench; what someone feels, and why; both must be right
include: _emobench.yaml
corpus_kwargs: {part: EU}
variants:
  "2024": &paper
    stages:
      answer: {procedure: emobench_2024}
  2024_cot: *paper
