task: brighter_intensity
description: BRIGHTER track B; how strongly a short English text conveys each emotion; the prompt's wording is ours
include: _brighter.yaml
tag: brighter
corpus_kwargs: {track: b}
scale: [0, 3]
baselines: [majority, chance]
metric_list: [brighter_pearson, correlation]
rank_metric: correlation
breakdown: brighter_pearson
variants:
  deu: {description: The same in German, corpus_kwargs: {track: b, language: deu}}
  esp: {description: The same in Spanish, corpus_kwargs: {track: b, language: esp}}
  chn: {description: The same in Chinese, corpus_kwargs: {track: b, language: chn}}
