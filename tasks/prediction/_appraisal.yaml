# Appraisal-informed emotion prediction (Wang et al. 2026). A task that includes this also gets its variants.
include: _ratings.yaml
citation: emotion_prediction
samples: appraisal_driven
generation_kwargs: {temperature: 0.7, max_gen_toks: 256}
stages:
  q1:
    title: Expectation
    meaning: the model says what the speaker had expected, with the real next turn in view
    template: q1_expectation.j2
    sees_target: true
  q2:
    title: No cue
    meaning: the model writes the speaker's next turn from the dialogue alone
    template: q2_baseline.j2
  q3:
    title: Expectation cue
    meaning: it writes that turn, given q1's statement of what the speaker had expected
    template: q3_expectation.j2
    needs: [q1]
  q4:
    title: Violation cue
    meaning: it writes that turn, reminded that the reply may not have matched the speaker's hopes
    template: q4_violation.j2
  q5:
    title: Both cues
    meaning: it writes that turn, given both the expectation and the reminder
    template: q5_combined.j2
    needs: [q1]
  q6:
    title: Verdict
    meaning: a judge names the emotion of each written turn, which should be that of the real one
    template: q6_judge.j2
    judges: all
baselines: [majority, random, previous, mirror, transition_table]
floor: random
metric_list:
  - accuracy
  - macro_f1
  - weighted_f1
  - auc  # only where a model scores the labels
  - direction_kappa
  - direction_recall
  - inertia_bias
  - positivity_bias
  - negativity_bias
  - accuracy_by_transition
  - verbatim_recall
  - alignment  # only where the judge is an appraiser
rank_metric: macro_f1
# Plain, clearly emotional replies, model-written and model-labelled. No judge is trained on them.
judge_check: {file: plain_replies.csv, metric: balanced_accuracy}
published: published.csv
hypotheses:
  H1: {claim: an expectation helps, metric: accuracy, condition: q3, above: [q2]}
  H2: {claim: a violation cue helps on shifts, metric: accuracy, condition: q4, above: [q2]}
  H3: {claim: both together beat either alone, metric: accuracy, condition: q5, above: [q3, q4]}
  H4: {claim: directions beat chance, metric: direction_kappa, pairing: adjacent, condition: q3, above: chance}
variants:
  blind: &blind
    description: Q1 does not see the target; adds a control that is given another dialogue's expectation
    tag: blind
    stages:
      q1:
        meaning: the model says what the speaker had expected, from the dialogue alone
        template: q1_blind.j2
        sees_target: false
      q3_donor:
        title: Control
        meaning: as q3, but with the expectation from another dialogue
        template: q3_expectation.j2
        needs: [q1]
        donor: true
    hypotheses:
      H1 control: {claim: it must be this sample's own expectation, metric: accuracy, condition: q3, above: [q3_donor]}
  bridge:
    description: An appraiser's ratings of the last two turns are the cue; the control is given another dialogue's
    tag: bridge
    citation: [emotion_prediction, affect_flow]
    stages:
      q1: null
      q3: null
      q4: null
      q5: null
      own_turn: &rated
        title: Appraisal of the speaker's turn
        meaning: an appraiser rates what the speaker last said
        input: "{{ history | selectattr('speaker', 'eq', speaker) | map(attribute='text') | list | last | default('') }}"
        from: appraiseplm
        template: appraise.j2
        output: ratings
        output_kwargs: {emotion: false}
      last_turn:
        <<: *rated
        title: Appraisal of the reply
        meaning: an appraiser rates the turn that the speaker is about to answer
        input: "{{ history[-1].text }}"
      appraised:
        title: Appraisal cue
        meaning: it writes that turn, given both sets of ratings
        template: appraisal_cue.j2
        needs: [own_turn, last_turn]
      appraised_donor:
        title: Control
        meaning: as appraised, but with the ratings from another dialogue
        template: appraisal_cue.j2
        needs: [own_turn, last_turn]
        donor: true
    replace: [hypotheses]
    hypotheses:
      B1: {claim: appraisals help, metric: accuracy, condition: appraised, above: [q2]}
      B1 control: {claim: they must be this dialogue's own, metric: accuracy, condition: appraised, above: [appraised_donor]}
    published: null
  all_turns:
    description: Shifts and non-shifts alike, for a fair reading of inertia
    tag: all_turns
    samples: all_replies
    hypotheses:
      H2: {metric: accuracy_by_transition/shift}
    published: null
  direct:
    description: Asks for the next emotion outright
    tag: direct
    replace: [stages]
    stages:
      direct:
        title: Direct question
        meaning: the model names the emotion of the next turn, without seeing it
        template: direct.j2
        output: label
    hypotheses: null
    published: null
  recognition:
    description: Plain emotion recognition, on the same samples
    tag: recognition
    replace: [stages]
    stages:
      recognition:
        title: Recognition
        meaning: the model names the emotion of the real turn
        template: q6_judge.j2
        output: label
        input: utterance
    metric_list: [accuracy, macro_f1, weighted_f1, kappa, auc]
    hypotheses: null
    published: null
  renamed:
    description: The characters have other names, and the setting is not given; tested against the original
    tag: renamed
    original: TASK
    samples: renamed_shifts
    template_dir: renamed
    published: null
  blind_renamed:
    <<: *blind
    description: The blind task with the characters renamed; tested against the original
    tag: blind_renamed
    original: TASK_blind
    samples: renamed_shifts
    template_dir: renamed
    published: null
metadata: {version: 1}
