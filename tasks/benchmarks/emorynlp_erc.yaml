task: emorynlp_erc
description: Labels each utterance of EmoryNLP's test split, given the earlier ones; the prompt is ours
citation: emorynlp
include: [emorynlp.yaml, _erc.yaml]
