task: dailydialog
description: Q1-Q6 on DailyDialog
include: _appraisal.yaml
corpus: dailydialog
template_dir: dailydialog
labels:
  neutral: no particular emotion
  happiness: glad, pleased or grateful
  surprise: astonished or caught off guard
  anger: angry, annoyed or irritated
  disgust: repelled or strongly disapproving
  fear: afraid, worried or nervous
  sadness: unhappy, sorry or disappointed
label_map: {anger: anger, boredom: neutral, disgust: disgust, fear: fear, guilt: sadness, joy: happiness, no-emotion: neutral,
  pride: happiness, relief: happiness, sadness: sadness, shame: sadness, surprise: surprise, trust: happiness}
variants: {renamed: null, blind_renamed: null}  # its speakers have no names
