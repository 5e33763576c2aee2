study: benchmarks
note: >-
  Real shortcuts that guided no design choice: hate speech, reviews and SNLI, on MiniLM with LoRA for up to 2,400 steps.
  On a task of one text, counterfactual has only its token exchange, and so equals curriculum_plus.
seeds: [1, 2, 3]
keep_weights: false
tasks:
  cad_imdb: {training: {stages: 10, max_length: 384}}
  snli: {id: {dev: null}, holdout: 0.1}  # so that the study also runs from a data_dir that has only a training sample
methods:
  lora: {learning_rate: 1.0e-3}
strategies:
  poe_shortcut: {base: poe, scores: shortcut}
train: {stages: 20, stage_size: 3840, curve_points: 5, curve_examples: 128, device: cpu}
grid:
  - tasks: [davidson, dynahate, cad_imdb, snli]
    backbones: [minilm]
    methods: [lora]
    strategies: [vanilla, curriculum, poe_shortcut, counterfactual]
