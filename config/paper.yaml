study: paper
note: The grid of Lee, Kim, Mok and Lee (ACL 2025) on the full data sets, with three seeds.
seeds: [1, 2, 3]

methods:
  adapter_w4: {base: adapter, width: 4}
  adapter_w16: {base: adapter, width: 16}
  adapter_w26: {base: adapter, width: 26}
  adapter_w192: {base: adapter, width: 192}
  adapter_w864: {base: adapter, width: 864, learning_rate: 1.0e-4}
  lora_r1: {base: lora, rank: 1}
  lora_r4: {base: lora, rank: 4}
  lora_r8: {base: lora, rank: 8}
  lora_r64: {base: lora, rank: 64, learning_rate: 2.0e-4}
  lora_r1024: {base: lora, rank: 1024, learning_rate: 3.0e-5}

strategies:
  curriculum_a01: {base: curriculum, alpha: 0.01}
  curriculum_a25: {base: curriculum, alpha: 0.25}
  curriculum_b05: {base: curriculum, beta: 0.5}
  curriculum_b15: {base: curriculum, beta: 1.5}

grid:
  # Table 1
  - tasks: &tasks [mnli, fever, qqp]
    backbones: [bert]
    methods: [full, adapter, prompt, prefix, bitfit, lora, adalora]
    strategies: [vanilla]
  - {tasks: *tasks, backbones: [bert], methods: [adapter, lora], strategies: [curriculum]}
  # Tables 2 and 7, at the paper's trained shares
  - {tasks: *tasks, backbones: [llama], methods: [full, adapter_w16, lora_r4, adalora], strategies: [vanilla]}
  - {tasks: *tasks, backbones: [llama], methods: [adapter_w16, lora_r4], strategies: [curriculum]}
  - {tasks: [mnli, fever], backbones: [llama], methods: [lora_r4], strategies: [reversed]}
  # Tables 3 and 4, with two more: `static` and `debiased_focal`
  - tasks: *tasks
    backbones: [bert]
    methods: [adapter]
    strategies:
      [no_scheduler, no_sampling, neither, static,
       focal, debiased_focal, reweighting, reweighting_annealed, poe, poe_ce, bias_experts]
  # Figures 1 and 3
  - tasks: [mnli]
    backbones: [bert]
    methods: [adapter_w4, adapter_w26, adapter_w192, adapter_w864, lora_r1, lora_r8, lora_r64, lora_r1024]
    strategies: [vanilla, curriculum]
  # Our sweep over alpha and beta
  - tasks: [mnli]
    backbones: [bert]
    methods: [adapter]
    strategies: [curriculum_a01, curriculum_a25, curriculum_b05, curriculum_b15]
  # Our own strategies, and the scores and curricula of other papers
  - {tasks: *tasks, backbones: [bert], methods: [adapter, lora], strategies: [curriculum_plus, counterfactual]}
  - {tasks: *tasks, backbones: [llama], methods: [lora_r4], strategies: [curriculum_plus, counterfactual]}
  - {tasks: *tasks, backbones: [bert], methods: [adapter], strategies: [forgettables, self_paced, spcl]}
