task: meld_erc
description: Labels each utterance of MELD's test split, given the earlier ones; the prompt is ours
citation: meld
include: [meld.yaml, _erc.yaml]
