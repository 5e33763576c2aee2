study: clif_mixed
note: >-
  A stream of our own, at the scale of clif.yaml: fact checking (FEVER), topic (whether a tweet is about a disaster, from
  LEOPARD's evaluation file) and sentiment (SST-2). T5-small's pretraining included SST-2, and its encoder is frozen.
seeds: [1, 2, 3]
train: {stages: 2, batch_size: 32, warmup: 0, decay: 0.3, weight_decay: 0, device: cpu}
tasks:
  fever: {labels: {supports: "true", refutes: "false", not enough info: null}, question: "Is the claim true or false?"}
  topic:
    base: disaster_tweets
    question: Is this tweet about a disaster, or something else?
    labels: {relevant: disaster, not relevant: other}
continual:
  backbone: t5_small
  stream: [fever, topic, sst2]
  few_shot: [airline]
  methods: [bihnet_vanilla, bihnet_reg]
  traced: []
  max_rows: 1200
  max_evaluation_rows: 400
  draws: 1
  few_shot_steps: 30
  model: {encoder: false, width: 16, logit_width: 0, hidden: 16, bihnet_rate: 1.0e-3}
