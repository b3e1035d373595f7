# A model replies in the listener's place, and an appraiser compares its reply with the human one.
include: _ratings.yaml
tag: agents
citation: affect_flow
samples: utterances
generation_kwargs: {temperature: 0.7, max_gen_toks: 256}
stages:
  reply: {title: Reply, meaning: the model replies in the listener's place, template: next_turn.j2}
  appraise: {template: appraise.j2, judges: all, output: ratings}
default_judge: [appraiseplm]
baselines: [constant_reply, echo_reply, shuffled_reply]
metric_list: [alignment, appraisal_shift]
judge_metrics: []
