task: empatheticdialogues_agent
description: Reply in the listener's place in EmpatheticDialogues; needs a trained appraiser
include: _agent.yaml
corpus: empatheticdialogues
template_dir: empatheticdialogues
samples_kwargs: {speaker: Listener, labelled: false}
