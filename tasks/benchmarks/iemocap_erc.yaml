task: iemocap_erc
description: Labels each utterance of IEMOCAP's session 5 with one of six emotions; the prompt is ours (needs the licensed corpus)
citation: iemocap
include: [iemocap.yaml, _erc.yaml]
corpus_kwargs: {subset: all}
samples_kwargs: {split: Session5}
gold_map: {neutral: neutral, happiness: happiness, excited: excited, anger: anger, frustration: frustration, sadness: sadness}
labels:
  neutral: no particular emotion
  happiness: glad or content
  excited: eager and full of energy
  anger: angry or hostile
  frustration: exasperated at being thwarted
  sadness: unhappy, hurt or grieving
