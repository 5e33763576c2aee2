study: plus_design
note: >-
  Eight of the tasks that curriculum_plus was designed on, with other seeds, so they flatter it; the study plus is its test.
  BERT-Tiny with LoRA for eight stages. A planted marker word gives the label away in 95% of up to 8,000 rows. The disaster
  tweets also run with no marker.
seeds: [1, 2, 3]
keep_weights: false
tasks:
  restaurant_planted: {base: restaurant_slots, plant: &plant {agreement: 0.95}}
  scitail_planted: {base: scitail_pairs, plant: *plant}
  fever_planted: &pairs
    base: fever
    plant: *plant
    train: {max_rows: 8000}
    id: {dev: {max_rows: 3000}}
    ood: null
  conll_planted: {base: conll_entities, plant: *plant}
  airline_planted: {base: airline_tweets, plant: *plant}
  disaster_planted: {base: disaster_tweets, plant: *plant}
  qnli_planted: {<<: *pairs, base: qnli}
  qqp_planted: {<<: *pairs, base: qqp}
strategies:
  static_shortcut: {base: static, scores: shortcut, beta: 1.5}
  plus_ceiling_30: {base: curriculum_plus, ceiling: 0.3}
  plus_ceiling_75: {base: curriculum_plus, ceiling: 0.75}
  plus_no_doubt: {base: curriculum_plus, doubt: 0}
train: {stages: 8, curve_points: 8, curve_examples: 200, device: cpu}
grid:
  - &grid
    tasks:
      [restaurant_planted, scitail_planted, fever_planted, conll_planted,
       airline_planted, disaster_planted, qnli_planted, qqp_planted]
    backbones: [bert_tiny]
    methods: [lora]
    strategies: [vanilla, curriculum, curriculum_plus, static, static_shortcut]
  # The ablation
  - {<<: *grid, tasks: [disaster_planted], strategies: [plus_ceiling_30, plus_ceiling_75, plus_no_doubt]}
  - {<<: *grid, tasks: [disaster_tweets], strategies: [vanilla, curriculum_plus, plus_no_doubt]}
