task: affective_cognition
description: Infers an emotion, an outcome or an appraisal from the rest of a story, scored by agreement with people
citation: affective_cognition
include: _benchmark.yaml
corpus: affective_cognition
samples: rows
doc_to_choice: options
doc_to_target: right
reveals_target: agreement
cluster_by: background
slice_by: [inference, domain]
stages:
  answer:
    template: benchmarks/affective_cognition.j2
    system: benchmarks/system.j2
    output: affective_cognition
    procedure: until_parsed
    procedure_kwargs: {tries: 4, warming: 0}
metric_list: [human_agreement]
metadata: {version: 2}
variants:
  cot:
    description: The same with reasoning first
    metadata: {version: 1}
    generation_kwargs: {max_gen_toks: 1024}
    stages:
      answer: {system: benchmarks/reasoning_system.j2, output_kwargs: {reasons: true}}
