study: cpu
note: >-
  The paper's three tasks at laptop scale: a 6-layer encoder in place of BERT-base, and 25,600 draws a run where the
  paper has 5 to 8 million. The paper's gain appears only after some 100,000 steps; these runs have 800. The last
  section gives the size of the data that was used.
seeds: [1, 2, 3]
methods:
  lora: {learning_rate: 1.0e-3}  # twice the default, for the short runs
strategies:
  plus_ceiling_30: {base: curriculum_plus, ceiling: 0.3}  # few real cues reach the default ceiling
train: {stages: 20, stage_size: 1280, curve_points: 5, curve_examples: 128, device: cpu}
grid:
  - tasks: [mnli, fever, qqp]
    backbones: [minilm]
    methods: [lora]
    strategies: [vanilla, curriculum, curriculum_plus, counterfactual]
  - {tasks: [mnli, fever], backbones: [minilm], methods: [lora], strategies: [plus_ceiling_30]}
