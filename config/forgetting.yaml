study: forgetting
note: >-
  The experiments of Toneva et al. (2019) for two cores. They train for 200 epochs on 50,000 or 60,000 images; here MNIST
  has 8,000 of its test images for 20 epochs, CIFAR-10 2,000 images for 8, at a lower rate and batch size, and SST-2 4,000 phrases for 8, on BERT-Tiny.
  Forgetting counts grow with the length of a run, so ours cannot be compared with theirs in size.
seeds: [1, 2, 3]
keep_weights: false
tasks:
  mnist: &mnist {base: mnist_10k, training: {stages: 20, precision: fp32}}
  mnist_noisy: {<<: *mnist, flip: 0.2}
  permuted_mnist: {<<: *mnist, permute: true}
  cifar10:  # at the paper's batch size and rate, so short a run learns next to nothing
    train: {max_rows: 2000}
    id: {test: {max_rows: 500}}
    training: {stages: 8, batch_size: 32, warmup: 0.1, drops: [0.75], curve_points: 1, curve_examples: 100}
  sst2: &sst2 {base: sst2, train: {max_rows: 4000}, training: {stages: 8, curve_points: 16}}
  sst2_noisy: {<<: *sst2, flip: 0.2}
methods:
  sgd_mnist: {base: full, learning_rate: 0.01}
  sgd_cifar: {base: full, learning_rate: 0.01}
  full: {learning_rate: 1.0e-4}
strategies:
  pruning_30: {base: pruning, scores: own_forgetting, share: 0.3}
  pruning_60: {base: pruning, scores: own_forgetting, share: 0.6}
  random_30: {base: random_pruning, share: 0.3}
  random_60: {base: random_pruning, share: 0.6}
  alternating: {scores: own_forgetting}
train: {forgetting: true, curve_points: 20, curve_examples: 300, device: cpu}
grid:
  # (a), (c), (d) and (e); then (f)
  - tasks: [mnist]
    backbones: [cnn]
    methods: [sgd_mnist]
    strategies: &all [vanilla, alternating, random_alternating, pruning_30, pruning_60, random_30, random_60]
  - {tasks: [sst2], backbones: [bert_tiny], methods: [full], strategies: *all}
  - {tasks: [mnist], backbones: [cnn], methods: [sgd_mnist], strategies: [chance]}
  - {tasks: [sst2], backbones: [bert_tiny], methods: [full], strategies: [chance], seeds: [1]}
  # (b), and (a) on the other images
  - {tasks: [mnist_noisy, permuted_mnist], backbones: [cnn], methods: [sgd_mnist], strategies: [vanilla]}
  - {tasks: [sst2_noisy], backbones: [bert_tiny], methods: [full], strategies: [vanilla]}
  - {tasks: [cifar10], backbones: [resnet18], methods: [sgd_cifar], strategies: [vanilla], seeds: [1]}
