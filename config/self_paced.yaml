study: self_paced
note: >-
  4,000 phrases of SST-2 (Socher et al. 2013) on BERT-Tiny with LoRA, as they are and with 30% of the training labels
  flipped. Every weighting uses the linear scheme, and the prior curriculum is the bias score.
seeds: [1, 2, 3]
keep_weights: false
tasks:
  clean: &clean {base: sst2, train: {max_rows: 4000}}
  noisy: {<<: *clean, flip: 0.3}
train: {stages: 10, curve_points: 10, curve_examples: 436, device: cpu}
grid:
  - {tasks: [clean, noisy], backbones: [bert_tiny], methods: [lora], strategies: [vanilla, prior_only, self_paced, spcl]}
