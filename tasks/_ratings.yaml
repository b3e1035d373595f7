# The 21 dimensions of crowd-enVENT, under its column names, each with the statement that a language model rates.
ratings:
  suddenness: The event was sudden or abrupt.
  familiarity: The event was familiar.
  predict_event: I could have predicted the event.
  pleasantness: The event was pleasant.
  unpleasantness: The event was unpleasant.
  goal_relevance: I expected the event to have important consequences for me.
  chance_responsblt: The event was caused by chance, circumstances or natural forces.
  self_responsblt: The event was caused by my own behaviour.
  other_responsblt: The event was caused by someone else's behaviour.
  predict_conseq: I anticipated the consequences of the event.
  goal_support: I expected positive consequences for me.
  urgency: The event required an immediate response.
  self_control: I was able to influence what was going on.
  other_control: Someone other than me was influencing what was going on.
  chance_control: The situation came from outside influences that nobody could control.
  accept_conseq: I expected to live easily with the consequences that could not be avoided.
  standards: The event clashed with my standards and ideals.
  social_norms: The actions behind the event broke laws or accepted norms.
  attention: I had to pay attention to the situation.
  not_consider: I tried to shut the situation out of my mind.
  effort: The situation took a great deal of energy to deal with.
