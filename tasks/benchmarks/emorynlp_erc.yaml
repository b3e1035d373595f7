task: emorynlp_erc
description: Labels each utterance of EmoryNLP's test split, given the earlier ones; the prompt is ours
citation: "Zahiri and Choi (2018). Emotion Detection on TV Show Transcripts with Sequence-Based Convolutional Neural Networks. AAAI Workshops."
include: [emorynlp.yaml, _erc.yaml]
