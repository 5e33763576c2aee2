study: counterfactual_ablation
note: >-
  What each part of the counterfactual strategy does, on MiniLM with LoRA for 2,400 steps. Every variant but the two of
  share replaces 35% of the draws. These OOD splits guided the design of the generators, so they are no blind test.
seeds: [1, 2, 3]
keep_weights: false
methods:
  lora: {learning_rate: 1.0e-3}
strategies:
  only_order: {base: counterfactual, generators: [order]}
  only_role: {base: counterfactual, generators: [role]}
  only_symmetric: {base: counterfactual, generators: [symmetric]}
  only_clauses: {base: counterfactual, generators: [subsequence, constituent]}
  only_edits: {base: counterfactual, generators: [antonym, number, negation]}
  only_token: {base: counterfactual, generators: [token]}
  no_clauses: {base: counterfactual, generators: [order, role, symmetric, antonym, number, negation, token]}
  no_edits: {base: counterfactual, generators: [order, role, subsequence, constituent, symmetric, token]}
  rising_share: {base: counterfactual, share_schedule: rising}
  share_20: {base: counterfactual, share: 0.2}
  share_50: {base: counterfactual, share: 0.5}
train: {stages: 20, stage_size: 3840, curve_points: 5, curve_examples: 128, device: cpu}
grid:
  - &grid
    tasks: [mnli, fever, qqp_paws]
    backbones: [minilm]
    methods: [lora]
    strategies:
      [vanilla, counterfactual, only_order, only_role, only_symmetric, only_edits, no_edits,
       rising_share, share_20, share_50, counterfactual_curriculum]
  - {<<: *grid, tasks: [mnli], strategies: [only_clauses, no_clauses]}
  - {<<: *grid, tasks: [fever], strategies: [only_token]}
