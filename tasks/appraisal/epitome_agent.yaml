task: epitome_agent
description: Reply in the listener's place in EPITOME; needs a trained appraiser
include: _agent.yaml
corpus: epitome
template_dir: epitome
samples_kwargs: {speaker: Supporter, labelled: false}
