study: forgetting_paper
note: The experiments of Toneva et al. (2019) at their scale, and the same on the whole of SST-2 with BERT-base.
seeds: [1, 2, 3, 4, 5]
keep_weights: false
tasks:
  mnist_noisy: {base: mnist, flip: 0.2}
  permuted_mnist: {base: mnist, permute: true}
  permuted_mnist_noisy: {base: mnist, permute: true, flip: 0.2}
  cifar10_noisy: {base: cifar10, flip: 0.2}
  sst2_noisy: {base: sst2, flip: 0.2}
methods:
  sgd_mnist: {base: full, learning_rate: 0.01}
  sgd_cifar: {base: full, learning_rate: 0.1}
strategies:
  pruning_30: {base: pruning, scores: own_forgetting, share: 0.3}
  pruning_60: {base: pruning, scores: own_forgetting, share: 0.6}
  pruning_80: {base: pruning, scores: own_forgetting, share: 0.8}
  random_30: {base: random_pruning, share: 0.3}
  random_60: {base: random_pruning, share: 0.6}
  random_80: {base: random_pruning, share: 0.8}
  alternating: {scores: own_forgetting}
train: {forgetting: true, curve_points: 40}
grid:
  # (a), (c), (d), (e) and (f)
  - tasks: [mnist, permuted_mnist]
    backbones: [cnn]
    methods: [sgd_mnist]
    strategies: &all
      [vanilla, alternating, random_alternating, chance,
       pruning_30, pruning_60, pruning_80, random_30, random_60, random_80]
  - {tasks: [cifar10], backbones: [resnet18], methods: [sgd_cifar], strategies: *all}
  - {tasks: [sst2], backbones: [bert], methods: [lora], strategies: *all}
  # (b)
  - {tasks: [mnist_noisy, permuted_mnist_noisy], backbones: [cnn], methods: [sgd_mnist], strategies: [vanilla]}
  - {tasks: [cifar10_noisy], backbones: [resnet18], methods: [sgd_cifar], strategies: [vanilla]}
  - {tasks: [sst2_noisy], backbones: [bert], methods: [lora], strategies: [vanilla]}
