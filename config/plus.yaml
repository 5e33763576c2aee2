study: plus
note: >-
  The test of curriculum_plus, on tasks that it was not designed on: eight stages, mostly of BERT-Tiny with LoRA. A planted
  marker word gives the label away in 95% of up to 8,000 rows. TREC and SUBJ were named beforehand as the test, and MNLI and
  MRPC as tasks that BERT-Tiny can hardly learn. TREC also runs with no marker, to show the cost where there is no need.
seeds: [1, 2, 3]
keep_weights: false
tasks:
  trec_planted: {base: trec, plant: &plant {agreement: 0.95}}
  subj_planted: {base: subj, plant: *plant}
  mnli_planted:
    base: mnli
    plant: *plant
    train: {max_rows: 8000}
    id: {dev_matched: {max_rows: 3000}}
    ood: null
  mrpc_planted: {base: mrpc, plant: *plant}
strategies:
  static_shortcut: {base: static, scores: shortcut, beta: 1.5}  # halves the marker's log-odds by drawing
  plus_ceiling_30: {base: curriculum_plus, ceiling: 0.3}
  plus_ceiling_75: {base: curriculum_plus, ceiling: 0.75}
  plus_no_doubt: {base: curriculum_plus, doubt: 0}
train: {stages: 8, curve_points: 8, curve_examples: 200, device: cpu}
grid:
  - &grid
    tasks: [trec_planted, subj_planted, mnli_planted, mrpc_planted]
    backbones: [bert_tiny]
    methods: [lora]
    strategies: [vanilla, curriculum, curriculum_plus, static, static_shortcut]
  # Beyond BERT-Tiny with LoRA
  - &wider {<<: *grid, tasks: [trec_planted], methods: [adapter, full], strategies: [vanilla, curriculum, curriculum_plus]}
  - {<<: *wider, backbones: [minilm], methods: [lora]}
  # The ablation
  - {<<: *grid, tasks: [trec_planted], strategies: [plus_ceiling_30, plus_ceiling_75, plus_no_doubt]}
  - {<<: *grid, tasks: [trec], strategies: [vanilla, curriculum_plus, plus_no_doubt]}
