task: emobench_application
description: EmoBench; the best action or reply in an emotional dilemma
include: _emobench.yaml
corpus_kwargs: {part: EA}
variants:
  "2024": &paper
    stages:
      answer: {procedure: vote, procedure_kwargs: {shuffle: false}}
  2024_cot: *paper
