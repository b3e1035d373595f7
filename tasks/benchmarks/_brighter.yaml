include: _benchmark.yaml
citation: brighter
note: The prompt's wording and the choice of examples are ours. The first metric reads an unparsed answer as 0.
corpus: brighter
samples: rows
samples_kwargs: {split: test}
doc_to_target: emotions
cluster_by: text
num_fewshot: 8
fewshot_split: dev
ratings: {anger: "", fear: "", joy: "", sadness: "", surprise: ""}
stages:
  answer: {template: benchmarks/brighter.j2, system: benchmarks/brighter_system.j2, output: brighter}
variants:
  deu: &with_disgust
    ratings: {anger: "", disgust: "", fear: "", joy: "", sadness: "", surprise: ""}
  esp: *with_disgust
  chn: *with_disgust
