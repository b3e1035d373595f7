task: meld
description: Q1-Q6 on MELD
include: _appraisal.yaml
corpus: meld
template_dir: meld
labels:
  neutral: no particular emotion
  joy: happy, pleased or amused
  surprise: astonished or caught off guard
  anger: angry, annoyed or irritated
  disgust: repelled or contemptuous
  fear: afraid, worried or nervous
  sadness: unhappy, hurt or disappointed
label_map: {anger: anger, boredom: neutral, disgust: disgust, fear: fear, guilt: sadness, joy: joy, no-emotion: neutral,
  pride: joy, relief: joy, sadness: sadness, shame: sadness, surprise: surprise, trust: joy}
