study: clif
note: >-
  CLIF for two cores. T5-small stands in for BART-base, and its pretraining included these four GLUE tasks, though with
  other prompts and answers. Its encoder is frozen under every method, full_sequential too, so only the decoder adapts.
  An upstream task gets 100 steps, and a few-shot task 30 on one draw, where the paper has thousands and 600 on five.
seeds: [1, 2, 3]
train: {stages: 2, batch_size: 32, warmup: 0, decay: 0.3, weight_decay: 0, device: cpu}
tasks:  # answers of one token, which train faster
  qqp: {labels: {not_duplicate: different}}
  stsb: {labels: {0: distinct, 1: similar, not_similar: distinct}}
  qnli: {question: "Does the sentence answer the question, yes or no?", labels: {entailment: "yes", not_entailment: "no"}}
continual:
  backbone: t5_small
  stream: [sst2, qqp, stsb, qnli]
  few_shot: [airline, political_bias, scitail, sentiment_kitchen]
  traced: [bihnet_reg]
  max_rows: 1600
  max_evaluation_rows: 400
  draws: 1
  few_shot_steps: 30
  model: {encoder: false, width: 16, logit_width: 0, hidden: 16, bihnet_rate: 1.0e-3, adapter_rate: 3.0e-3, full_rate: 3.0e-4}
