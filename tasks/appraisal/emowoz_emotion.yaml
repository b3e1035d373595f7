task: emowoz_emotion
description: Zero-shot emotion of EmoWOZ's non-neutral user turns
include: _zero_shot.yaml
corpus: emowoz
template_dir: emowoz
skip_labels: [neutral]
# The paper folds boredom and surprise into nothing, so predicting either is a wrong answer.
label_map: {anger: dissatisfied, disgust: abusive, fear: fearful, guilt: apologetic, joy: satisfied,
  no-emotion: neutral, pride: satisfied, relief: satisfied, sadness: fearful, shame: apologetic, trust: satisfied}
