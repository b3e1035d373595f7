task: emowoz_agent
description: Reply in the listener's place in EmoWOZ; needs a trained appraiser
include: _agent.yaml
corpus: emowoz
template_dir: emowoz
samples_kwargs: {speaker: System, labelled: false}
