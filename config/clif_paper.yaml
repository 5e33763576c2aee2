study: clif_paper
note: >-
  CLIF-26 (Jin et al. 2021) on BART-base: nine GLUE tasks, then LEOPARD's seventeen. The paper stops each upstream task
  early; here every method gets ten epochs. The published evaluation file of sentiment_electronics has three rows.
seeds: [1, 2, 3]
train: {stages: 10, batch_size: 64, warmup: 0, decay: 0, weight_decay: 0}
continual:
  stream: [cola, sst2, mrpc, qqp, stsb, mnli, qnli, wnli, rte]
  few_shot:
    [airline, conll, disaster, emotion, political_audience, political_bias, political_message,
     rating_books, rating_dvd, rating_electronics, rating_kitchen, restaurant, scitail,
     sentiment_books, sentiment_dvd, sentiment_electronics, sentiment_kitchen]
  traced: [bihnet_reg]
