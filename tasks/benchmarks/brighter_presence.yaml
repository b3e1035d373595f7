task: brighter_presence
description: BRIGHTER track A; which emotions a short English text conveys; the prompt's wording is ours
include: _brighter.yaml
tag: brighter
corpus_kwargs: {track: a}
scale: [0, 1]
baselines: [all_present, chance, majority]
metric_list: [brighter_f1, brighter_f1_all]
rank_metric: brighter_f1_all
breakdown: brighter_f1
variants:
  deu: {description: The same in German, corpus_kwargs: {track: a, language: deu}}
  esp: {description: The same in Spanish, corpus_kwargs: {track: a, language: esp}}
  chn: {description: The same in Chinese, corpus_kwargs: {track: a, language: chn}}
