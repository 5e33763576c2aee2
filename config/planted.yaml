study: planted
note: >-
  8,000 rows of SST-2 (Socher et al. 2013) on BERT-Tiny, each with a planted marker word that gives the label away in
  95% of them. In the OOD splits the marker is random, or reversed. This tests the paper's mechanism, not its results
  on MNLI, FEVER and QQP.
seeds: [1, 2, 3]
keep_weights: false
tasks:
  sst2_planted:
    base: sst2
    plant: {agreement: 0.95}
    train: {max_rows: 8000}
methods:
  lora_r1: {base: lora, rank: 1}
  lora_r64: {base: lora, rank: 64}
  adapter_w4: {base: adapter, width: 4}
  adapter_w192: {base: adapter, width: 192}
strategies:
  curriculum_forgetting: {base: curriculum, scores: forgetting}
  curriculum_a01: {base: curriculum, alpha: 0.01}
  curriculum_a25: {base: curriculum, alpha: 0.25}
  curriculum_b05: {base: curriculum, beta: 0.5}
  curriculum_b15: {base: curriculum, beta: 1.5}
train: {device: cpu}
grid:
  - tasks: [sst2_planted]
    backbones: [bert_tiny]
    methods: [lora]
    strategies:
      [vanilla, curriculum, reversed, no_scheduler, no_sampling, neither, static,
       focal, debiased_focal, reweighting, reweighting_annealed, poe, poe_ce, bias_experts,
       curriculum_plus, curriculum_forgetting, forgettables, pruning, random_pruning, self_paced, spcl,
       curriculum_a01, curriculum_a25, curriculum_b05, curriculum_b15]
  - tasks: [sst2_planted]
    backbones: [bert_tiny]
    methods: [full, lora_r1, lora_r64, adapter, adapter_w4, adapter_w192]
    strategies: [vanilla, curriculum]
