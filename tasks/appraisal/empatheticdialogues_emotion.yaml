task: empatheticdialogues_emotion
description: Zero-shot emotion of EmpatheticDialogues' test situations, with gold folded into the appraiser's labels
include: _zero_shot.yaml
corpus: empatheticdialogues
corpus_kwargs: {situations: true}
gold_map: {
  angry: anger, annoyed: anger, furious: anger, disappointed: anger,
  disgusted: disgust,
  afraid: fear, anxious: fear, apprehensive: fear, terrified: fear,
  guilty: guilt,
  joyful: joy, excited: joy, content: joy,
  proud: pride,
  prepared: relief, hopeful: relief,
  sad: sadness, devastated: sadness,
  ashamed: shame, embarrassed: shame,
  surprised: surprise,
  trusting: trust, grateful: trust, faithful: trust, caring: trust,
}
