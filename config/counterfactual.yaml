study: counterfactual
note: >-
  The counterfactual strategy on BERT-base with LoRA for 9,000 steps, for one GPU. HANS, Symmetric and PAWS guided the
  design of its generators, so they are no blind test. The last section gives the size of the data that was used.
seeds: [1, 2, 3]
keep_weights: false
methods:
  lora: {learning_rate: 3.0e-4}
strategies:
  poe_shortcut: {base: poe, scores: shortcut}
train: {stages: 20, stage_size: 14400, curve_points: 5, curve_examples: 128}
grid:
  - tasks: [mnli, fever, qqp_paws]
    backbones: [bert]
    methods: [lora]
    strategies: [vanilla, curriculum, poe_shortcut, counterfactual, counterfactual_curriculum]
