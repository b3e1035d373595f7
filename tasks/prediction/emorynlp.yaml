task: emorynlp
description: Q1-Q6 on EmoryNLP
include: _appraisal.yaml
corpus: emorynlp
template_dir: emorynlp
labels:
  neutral: no particular emotion
  joyful: excited, cheerful or playful
  peaceful: content, loving, thoughtful or trusting
  powerful: proud, confident or respected
  mad: angry, hostile, hurt or critical
  sad: down, lonely, guilty or ashamed
  scared: anxious, confused, helpless or insecure
label_map: {anger: mad, boredom: neutral, disgust: mad, fear: scared, guilt: sad, joy: joyful, no-emotion: neutral,
  pride: powerful, relief: peaceful, sadness: sad, shame: sad, surprise: joyful, trust: peaceful}
