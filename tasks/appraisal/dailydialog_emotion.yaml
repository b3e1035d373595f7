task: dailydialog_emotion
description: Zero-shot emotion of DailyDialog's non-neutral test turns
include: _zero_shot.yaml
corpus: dailydialog
template_dir: dailydialog
skip_labels: [neutral]
label_map: {anger: anger, boredom: neutral, disgust: disgust, fear: fear, guilt: sadness, joy: happiness, no-emotion: neutral,
  pride: happiness, relief: happiness, sadness: sadness, shame: sadness, surprise: surprise, trust: happiness}
