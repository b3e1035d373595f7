include: _benchmark.yaml
citation: emobench
corpus: emobench
doc_to_text: prompt
doc_to_target: right
cluster_by: scenario
slice_by: [category]
output: emobench
generation_kwargs: {temperature: 0.6, max_gen_toks: 256}
stages:
  answer: {system: benchmarks/system.j2, verbatim: true}
metric_list: [accuracy]
variants:
  cot:
    description: The same with reasoning first
    tag: emobench_cot
    output_kwargs: {reasons: true}
    generation_kwargs: {max_gen_toks: 2048}
    stages:
      answer: {system: benchmarks/reasoning_system.j2}
  "2024":
    description: The same as the paper asked it, in four orders with five samples each
    tag: emobench_2024
    corpus: emobench_2024
    doc_to_text: "{{ prompt }}{{ ending }}"
    doc_to_choice: options
    output: emobench_2024
    generation_kwargs: {temperature: 1}
    digits: 5
  2024_cot:
    description: The paper's edition with reasoning first
    tag: emobench_2024_cot
    corpus: emobench_2024
    doc_to_text: "{{ prompt }}{{ reasoning_ending }}"
    doc_to_choice: options
    output: emobench_2024
    output_kwargs: {reasons: true}
    generation_kwargs: {temperature: 1, max_gen_toks: 2048}
    stages:
      answer: {system: benchmarks/reasoning_system.j2}
    digits: 5
