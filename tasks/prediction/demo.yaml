task: demo
description: Q1-Q6 on the small bundled corpus, which is model-written and model-labelled
include: meld.yaml
corpus: demo
template_dir: null
generation_kwargs: {max_gen_toks: 32}
published: null
judge_check: null  # its own turns are plain replies already
variants:
  blind: {tag: []}
  all_turns: {tag: []}
  direct: {tag: []}
  recognition: {tag: []}
  bridge: {tag: []}
  renamed: {tag: []}
  blind_renamed: {tag: []}
