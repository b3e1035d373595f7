task: iemocap
description: Q1-Q6 on IEMOCAP, the dialogues that the paper's script takes (needs the licensed corpus)
include: _appraisal.yaml
corpus: iemocap
template_dir: iemocap
labels:
  neutral: no particular emotion
  happiness: glad or content
  excited: eager and full of energy
  surprise: astonished or caught off guard
  anger: angry or hostile
  disgust: repelled or contemptuous
  fear: afraid or worried
  frustration: exasperated at being thwarted
  sadness: unhappy, hurt or grieving
label_map: {anger: anger, boredom: neutral, disgust: disgust, fear: fear, guilt: sadness, joy: happiness, no-emotion: neutral,
  pride: happiness, relief: happiness, sadness: sadness, shame: sadness, surprise: surprise, trust: happiness}
variants:
  improvised:
    description: Q1-Q6 on IEMOCAP's improvised dialogues, as the paper's text describes
    corpus_kwargs: {subset: improvised}
  renamed: null  # its speakers have no names
  blind_renamed: null
