study: cpu_long
note: >-
  The paper's three tasks on a 6-layer encoder for 2,400 steps, three times as long as the study cpu. HANS, Symmetric and
  PAWS guided the design of counterfactual, so they are no blind test. The last section gives the size of the data.
seeds: [1, 2, 3]
methods:
  lora: {learning_rate: 1.0e-3}
strategies:
  poe_shortcut: {base: poe, scores: shortcut}
train: {stages: 20, stage_size: 3840, curve_points: 5, curve_examples: 128, device: cpu}
grid:
  - tasks: [mnli, fever, qqp_paws]
    backbones: [minilm]
    methods: [lora]
    strategies: [vanilla, curriculum, poe_shortcut, counterfactual]
