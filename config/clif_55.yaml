study: clif_55
note: >-
  CLIF-55 (Jin et al. 2021) on BART-base: CrossFit's 45 upstream and 10 few-shot classification tasks, in the order of
  the authors' code. They stop each task early; here an upstream task gets 500 steps, and a few-shot task 600.
seeds: [1, 2, 3]
train: {stages: 250, stage_size: 128, batch_size: 64, max_length: 256, warmup: 0, decay: 0, weight_decay: 0, max_grad_norm: 0.1}
continual:
  stream:
    [crossfit_superglue_rte, crossfit_tweet_eval_sentiment, crossfit_discovery, crossfit_glue_rte,
     crossfit_superglue_wsc, crossfit_scicite, crossfit_glue_mrpc, crossfit_tweet_eval_stance_hillary,
     crossfit_tweet_eval_offensive, crossfit_emotion, crossfit_hatexplain, crossfit_glue_cola, crossfit_sick,
     crossfit_paws, crossfit_ethos_sexual_orientation, crossfit_glue_qqp, crossfit_tweet_eval_emotion,
     crossfit_sms_spam, crossfit_health_fact, crossfit_glue_mnli, crossfit_imdb, crossfit_ethos_disability,
     crossfit_glue_wnli, crossfit_scitail, crossfit_trec_finegrained, crossfit_yahoo_answers_topics, crossfit_liar,
     crossfit_glue_sst2, crossfit_tweet_eval_stance_abortion, crossfit_circa, crossfit_tweet_eval_stance_climate,
     crossfit_glue_qnli, crossfit_tweet_eval_emoji, crossfit_ethos_directed_vs_generalized,
     crossfit_ade_corpus_v2_classification, crossfit_wiki_auto, crossfit_hate_speech_offensive, crossfit_superglue_wic,
     crossfit_google_wellformed_query, crossfit_tweet_eval_irony, crossfit_ethos_gender, crossfit_onestop_english,
     crossfit_trec, crossfit_rotten_tomatoes, crossfit_kilt_fever]
  few_shot:
    [crossfit_superglue_cb, crossfit_dbpedia_14, crossfit_wiki_qa, crossfit_emo, crossfit_yelp_polarity,
     crossfit_ethos_religion, crossfit_financial_phrasebank, crossfit_tab_fact, crossfit_anli, crossfit_ethos_race]
  traced: []
  sampling: crossfit
  max_evaluation_rows: 3200
  model: {layout: attention_output, restrict_vocabulary: true, adapter_rate: 3.0e-4}
