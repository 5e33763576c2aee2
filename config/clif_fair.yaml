study: clif_fair
note: >-
  A test of CLIF's few-shot claim on BART-base, whose pretraining included none of these labelled tasks. The adapter
  layout and the restricted vocabulary follow the authors' code; the adapters have width 64, not 256, and the logits have
  none. Each family's learning rate is the best of four on training rows of two upstream tasks. An upstream task gets up
  to about 200 steps, and a few-shot task 200 on each of three draws.
seeds: [1, 2, 3]
train: {stages: 2, batch_size: 32, warmup: 0.1, decay: 0.3, weight_decay: 0}
tasks:
  fever: {labels: {supports: "true", refutes: "false", not enough info: null}, question: "Is the claim true or false?"}
  davidson: {question: "Is this tweet hate, offensive or neither?"}
  cad_imdb: {question: "Is this review positive or negative?"}
  conll_entities: {question: "What kind of entity is the second text?"}
  snli: {question: "Is the second text an entailment of the first, a contradiction, or neutral?", id: null, holdout: 0.2}
  disaster_tweets: {question: "Is this tweet relevant to a disaster?"}
  dynahate: {question: "Is this text hate?"}
  restaurant_slots: {question: "What does the second text name?"}
continual:
  backbone: bart
  stream: [fever, davidson, cad_imdb, conll_entities, snli, disaster_tweets, dynahate, restaurant_slots]
  few_shot: [airline, political_audience, political_bias, rating_books, scitail, sentiment_kitchen]
  methods: [adapter_single, bihnet_single, bihnet_vanilla, bihnet_reg]
  traced: []
  max_rows: 3200
  max_evaluation_rows: 1000
  draws: 3
  few_shot_steps: 200
  tuning: {tasks: [snli, disaster_tweets], multipliers: [0.3, 1, 3, 10]}
  model:
    {layout: attention_output, restrict_vocabulary: true, width: 64, logit_width: 0, bihnet_rate: 3.0e-4, adapter_rate: 1.0e-3}
