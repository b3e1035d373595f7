task: meld_erc
description: Labels each utterance of MELD's test split, given the earlier ones; the prompt is ours
citation: "Poria et al. (2019). MELD: A Multimodal Multi-Party Dataset for Emotion Recognition in Conversations. ACL 2019."
include: [meld.yaml, _erc.yaml]
