# The tasks of CLIF-55, with the input formats, answers and splits of CrossFit (Ye, Lin and Ren 2021).
# No file was downloaded. Each revision and file name was read in a public repository, except where a task is marked
# `unconfirmed`: those file names follow the repository's other files. See docs/clif.md.

tasks:
  # GLUE
  crossfit_glue_cola:
    question: "[ glue-cola ]"
    text: sentence
    label: label
    labels: {0: unacceptable, 1: acceptable}
    train: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/cola/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/cola/validation-00000-of-00001.parquet"}}
  crossfit_glue_mnli:
    question: "[ glue-mnli ]"
    text: "format:premise: {premise} [SEP] hypothesis: {hypothesis}"
    label: label
    labels: {0: entailment, 1: neutral, 2: contradiction}
    train: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/mnli/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/mnli/validation_matched-00000-of-00001.parquet"}}
  crossfit_glue_mrpc:
    question: "[ glue-mrpc ]"
    text: "format:sentence 1: {sentence1} [SEP] sentence 2: {sentence2}"
    label: label
    labels: {0: not_equivalent, 1: equivalent}
    train: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/mrpc/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/mrpc/validation-00000-of-00001.parquet"}}
  crossfit_glue_qnli:
    question: "[ glue-qnli ]"
    text: "format:question: {question} [SEP] sentence: {sentence}"
    label: label
    labels: {0: entailment, 1: not_entailment}
    train: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qnli/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qnli/validation-00000-of-00001.parquet"}}
  crossfit_glue_qqp:
    question: "[ glue-qqp ]"
    text: "format:question 1: {question1} [SEP] question 2: {question2}"
    label: label
    labels: {0: not_duplicate, 1: duplicate}
    train: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qqp/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qqp/validation-00000-of-00001.parquet"}}
  crossfit_glue_rte:
    question: "[ glue-rte ]"
    text: "format:sentence 1: {sentence1} [SEP] sentence 2: {sentence2}"
    label: label
    labels: {0: entailment, 1: not_entailment}
    train: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/rte/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/rte/validation-00000-of-00001.parquet"}}
  crossfit_glue_sst2:
    question: "[ glue-sst2 ]"
    text: "format:sentence: {sentence}"
    label: label
    labels: {0: negative, 1: positive}
    train: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/sst2/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/sst2/validation-00000-of-00001.parquet"}}
  crossfit_glue_wnli:
    question: "[ glue-wnli ]"
    text: "format:sentence 1: {sentence1} [SEP] sentence 2: {sentence2}"
    label: label
    labels: {0: not_entailment, 1: entailment}
    train: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/wnli/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/wnli/validation-00000-of-00001.parquet"}}

  # SuperGLUE
  crossfit_superglue_cb:  # unconfirmed: train
    question: "[ superglue-cb ]"
    text: "format:premise: {premise} [SEP] hypothesis: {hypothesis}"
    label: label
    labels: {0: entailment, 1: contradiction, 2: neutral}
    train: {source: "hf://datasets/aps/super_glue@3de24cf8022e94f4ee4b9d55a6f539891524d646/cb/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/aps/super_glue@3de24cf8022e94f4ee4b9d55a6f539891524d646/cb/validation-00000-of-00001.parquet"}}
  crossfit_superglue_rte:  # unconfirmed: train, test
    question: "[ superglue-rte ]"
    text: "format:premise: {premise} [SEP] hypothesis: {hypothesis}"
    label: label
    labels: {0: entailment, 1: not_entailment}
    train: {source: "hf://datasets/aps/super_glue@3de24cf8022e94f4ee4b9d55a6f539891524d646/rte/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/aps/super_glue@3de24cf8022e94f4ee4b9d55a6f539891524d646/rte/validation-00000-of-00001.parquet"}}
  crossfit_superglue_wic:
    question: "[ superglue-wic ]"
    text: "format:word: {word} [SEP] sentence 1: {sentence1} [SEP] sentence 2: {sentence2}"
    label: label
    labels: {0: "false", 1: "true"}
    train: {source: "hf://datasets/aps/super_glue@3de24cf8022e94f4ee4b9d55a6f539891524d646/wic/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/aps/super_glue@3de24cf8022e94f4ee4b9d55a6f539891524d646/wic/validation-00000-of-00001.parquet"}}
  crossfit_superglue_wsc:  # unconfirmed: train, test
    question: "[ superglue-wsc ]"
    text: "format:text: {text} [SEP] span1_text{span1_text} [SEP] span2_text: {span2_text}"
    label: label
    labels: {0: "false", 1: "true"}
    train: {source: "hf://datasets/aps/super_glue@3de24cf8022e94f4ee4b9d55a6f539891524d646/wsc.fixed/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/aps/super_glue@3de24cf8022e94f4ee4b9d55a6f539891524d646/wsc.fixed/validation-00000-of-00001.parquet"}}

  # TweetEval
  crossfit_tweet_eval_emoji:  # unconfirmed: train, test
    question: "[ tweet_eval-emoji ]"
    text: text
    label: label
    labels: {0: ❤, 1: 😍, 2: 😂, 3: 💕, 4: 🔥, 5: 😊, 6: 😎, 7: ✨, 8: 💙, 9: 😘, 10: 📷, 11: 🇺🇸, 12: ☀, 13: 💜, 14: 😉, 15: 💯, 16: 😁, 17: 🎄, 18: 📸, 19: 😜}
    train: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/emoji/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/emoji/validation-00000-of-00001.parquet"}}
  crossfit_tweet_eval_emotion:
    question: "[ tweet_eval-emotion ]"
    text: text
    label: label
    labels: {0: anger, 1: joy, 2: optimism, 3: sadness}
    train: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/emotion/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/emotion/validation-00000-of-00001.parquet"}}
  crossfit_tweet_eval_irony:  # unconfirmed: train
    question: "[ tweet_eval-irony ]"
    text: text
    label: label
    labels: {0: non-irony, 1: irony}
    train: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/irony/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/irony/validation-00000-of-00001.parquet"}}
  crossfit_tweet_eval_offensive:
    question: "[ tweet_eval-offensive ]"
    text: text
    label: label
    labels: {0: non-offensive, 1: offensive}
    train: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/offensive/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/offensive/validation-00000-of-00001.parquet"}}
  crossfit_tweet_eval_sentiment:
    question: "[ tweet_eval-sentiment ]"
    text: text
    label: label
    labels: {0: negative, 1: neutral, 2: positive}
    train: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/sentiment/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/sentiment/validation-00000-of-00001.parquet"}}
  crossfit_tweet_eval_stance_abortion:  # unconfirmed: train, test
    question: "[ tweet_eval-stance_abortion ]"
    text: text
    label: label
    labels: {0: none, 1: against, 2: favor}
    train: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/stance_abortion/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/stance_abortion/validation-00000-of-00001.parquet"}}
  crossfit_tweet_eval_stance_climate:
    question: "[ tweet_eval-stance_climate ]"
    text: text
    label: label
    labels: {0: none, 1: against, 2: favor}
    train: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/stance_climate/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/stance_climate/validation-00000-of-00001.parquet"}}
  crossfit_tweet_eval_stance_hillary:  # unconfirmed: train, test
    question: "[ tweet_eval-stance_hillary ]"
    text: text
    label: label
    labels: {0: none, 1: against, 2: favor}
    train: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/stance_hillary/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/cardiffnlp/tweet_eval@b3a375baf0f409c77e6bc7aa35102b7b3534f8be/stance_hillary/validation-00000-of-00001.parquet"}}

  # ETHOS: each label column is a fraction of the annotators
  crossfit_ethos_directed_vs_generalized:
    question: "[ ethos-directed_vs_generalized ]"
    text: comment
    label: directed_vs_generalized
    labels: {0: generalized, 1: directed}
    train: &ethos {source: "https://raw.githubusercontent.com/intelligence-csd-auth-gr/Ethos-Hate-Speech-Dataset/705258e118ce9611ebbd5ab2a4841b0066547293/ethos/ethos_data/Ethos_Dataset_Multi_Label.csv", threshold: 0.5}
    holdout: 0.2
  crossfit_ethos_disability:
    question: "[ ethos-disability ]"
    text: comment
    label: disability
    labels: {0: "false", 1: "true"}
    train: *ethos
    holdout: 0.2
  crossfit_ethos_gender:
    question: "[ ethos-gender ]"
    text: comment
    label: gender
    labels: {0: "false", 1: "true"}
    train: *ethos
    holdout: 0.2
  crossfit_ethos_race:
    question: "[ ethos-race ]"
    text: comment
    label: race
    labels: {0: "false", 1: "true"}
    train: *ethos
    holdout: 0.2
  crossfit_ethos_religion:
    question: "[ ethos-religion ]"
    text: comment
    label: religion
    labels: {0: "false", 1: "true"}
    train: *ethos
    holdout: 0.2
  crossfit_ethos_sexual_orientation:
    question: "[ ethos-sexual_orientation ]"
    text: comment
    label: sexual_orientation
    labels: {0: "false", 1: "true"}
    train: *ethos
    holdout: 0.2

  # Others
  crossfit_ade_corpus_v2_classification:
    question: "[ ade_corpus_v2-classification ]"
    text: text
    label: label
    labels: {0: not related, 1: related}
    train: {source: "hf://datasets/ade-benchmark-corpus/ade_corpus_v2@4ba01c71687dd7c996597042449448ea312126cf/Ade_corpus_v2_classification/train-00000-of-00001.parquet"}
    holdout: 0.2
  crossfit_anli:
    question: "[ anli ]"
    text: "format:premise: {premise} [SEP] hypothesis: {hypothesis}"
    label: label
    labels: {0: entailment, 1: neutral, 2: contradiction}
    train: {source: "hf://datasets/facebook/anli@8e4813d81f46d313dac7892e1c28076917cfcdf9/plain_text/train_r1-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/facebook/anli@8e4813d81f46d313dac7892e1c28076917cfcdf9/plain_text/dev_r1-00000-of-00001.parquet"}}
  crossfit_circa:
    question: "[ circa ]"
    text: "format:context: {context} [SEP] question X: {question-X} [SEP] answer Y: {answer-Y}"
    label: goldstandard2
    labels: {0: "yes", 1: "no", 2: "in the middle, neither yes nor no", 3: "yes, subject to some conditions", 4: other, -1: null}
    train: {source: "hf://datasets/google-research-datasets/circa@faa1b5a78dd926a899bcd4da289c2e3abe8061a9/data/train-00000-of-00001.parquet"}
    holdout: 0.2
  crossfit_dbpedia_14:
    question: "[ dbpedia_14 ]"
    text: content
    label: label
    labels: {0: Company, 1: EducationalInstitution, 2: Artist, 3: Athlete, 4: OfficeHolder, 5: MeanOfTransportation, 6: Building, 7: NaturalPlace, 8: Village, 9: Animal, 10: Plant, 11: Album, 12: Film, 13: WrittenWork}
    train: {source: "hf://datasets/fancyzhx/dbpedia_14@9abd46cf7fc8b4c64290f26993c540b92aa145ac/dbpedia_14/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/fancyzhx/dbpedia_14@9abd46cf7fc8b4c64290f26993c540b92aa145ac/dbpedia_14/test-00000-of-00001.parquet"}}
  crossfit_emo:  # unconfirmed: train
    question: "[ emo ]"
    text: text
    label: label
    labels: {0: others, 1: happy, 2: sad, 3: angry}
    train: {source: "hf://datasets/SemEvalWorkshop/emo@24bc90b7c8668db0c9171cef8c28e83275ff865b/emo2019/train/0000.parquet"}
    id: {test: {source: "hf://datasets/SemEvalWorkshop/emo@24bc90b7c8668db0c9171cef8c28e83275ff865b/emo2019/test/0000.parquet"}}
  crossfit_emotion:
    question: "[ emotion ]"
    text: text
    label: label
    labels: {0: sadness, 1: joy, 2: love, 3: anger, 4: fear, 5: surprise}
    train: {source: "hf://datasets/dair-ai/emotion@cab853a1dbdf4c42c2b3ef2173804746df8825fe/split/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/dair-ai/emotion@cab853a1dbdf4c42c2b3ef2173804746df8825fe/split/validation-00000-of-00001.parquet"}}
  crossfit_financial_phrasebank:
    question: "[ financial_phrasebank ]"
    text: sentence
    label: label
    labels: {0: negative, 1: neutral, 2: positive}
    train: {source: "hf://datasets/takala/financial_phrasebank@c8f1e786b9213a3b842f7586615da0efb287b2ea/sentences_allagree/train-00000-of-00001.parquet"}
    holdout: 0.2
  crossfit_google_wellformed_query:  # CrossFit omits the ratings from 0.4 to 0.6
    question: "[ google_wellformed_query ]"
    text: column_1
    label: column_2
    labels: {0: not well-formed, 1: well-formed}
    train: {source: "https://raw.githubusercontent.com/google-research-datasets/query-wellformedness/fb69c21416195cddc797277ea9e4d393226571d2/train.tsv", threshold: 0.8}
    id: {test: {source: "https://raw.githubusercontent.com/google-research-datasets/query-wellformedness/fb69c21416195cddc797277ea9e4d393226571d2/dev.tsv", threshold: 0.8}}
  crossfit_hate_speech_offensive:
    question: "[ hate_speech_offensive ]"
    text: tweet
    label: class
    labels: {0: hate speech, 1: offensive language, 2: neither}
    train: {source: "hf://datasets/tdavidson/hate_speech_offensive@adc5fb774614827695774f2dbe0ea8122f6a92b4/data/train-00000-of-00001.parquet"}
    holdout: 0.2
  crossfit_imdb:
    question: "[ imdb ]"
    text: text
    label: label
    labels: {0: negative, 1: positive}
    train: {source: "hf://datasets/stanfordnlp/imdb@e6281661ce1c48d982bc483cf8a173c1bbeb5d31/plain_text/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/stanfordnlp/imdb@e6281661ce1c48d982bc483cf8a173c1bbeb5d31/plain_text/test-00000-of-00001.parquet"}}
  crossfit_liar:  # a third party's copy
    question: "[ liar ]"
    text: "format:statement: {column_3} [SEP] speaker: {column_5} [SEP] context: {column_14}"
    label: column_2
    train: {source: "https://raw.githubusercontent.com/tfs4/liar_dataset/b21ecd815be78e704aa300ab88246e74fef79fe5/train.tsv"}
    id: {test: {source: "https://raw.githubusercontent.com/tfs4/liar_dataset/e8f430a2bca4e5bf4578ea2d0394e32cfb34e35d/valid.tsv"}}
  crossfit_paws:  # CrossFit's answers are 0 and 1
    question: "[ paws ]"
    text: "format:sentence 1: {sentence1} [SEP] sentence 2: {sentence2}"
    label: label
    train: {source: "hf://datasets/google-research-datasets/paws@161ece9501cf0a11f3e48bd356eaa82de46d6a09/labeled_final/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/google-research-datasets/paws@161ece9501cf0a11f3e48bd356eaa82de46d6a09/labeled_final/validation-00000-of-00001.parquet"}}
  crossfit_rotten_tomatoes:
    question: "[ rotten_tomatoes ]"
    text: text
    label: label
    labels: {0: negative, 1: positive}
    train: {source: "hf://datasets/cornell-movie-review-data/rotten_tomatoes@aa13bc287fa6fcab6daf52f0dfb9994269ffea28/train.parquet"}
    id: {test: {source: "hf://datasets/cornell-movie-review-data/rotten_tomatoes@aa13bc287fa6fcab6daf52f0dfb9994269ffea28/validation.parquet"}}
  crossfit_scitail:  # unconfirmed: test
    question: "[ scitail ]"
    text: "format:sentence 1: {sentence1} [SEP] sentence 2: {sentence2}"
    label: gold_label
    train: {source: "hf://datasets/allenai/scitail@0cc4353235b289165dfde1c7c5d1be983f99ce44/snli_format/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/allenai/scitail@0cc4353235b289165dfde1c7c5d1be983f99ce44/snli_format/validation-00000-of-00001.parquet"}}
  crossfit_sick:  # a third party's copy, without CrossFit's test file
    question: "[ sick ]"
    text: "format:sentence 1: {sentence_A} [SEP] sentence 2: {sentence_B}"
    label: entailment_judgment
    train: {source: "https://raw.githubusercontent.com/FTAsr/STS/4949362922263c87bf8ecd79c50da7a5d3fcb461/data/SICK/SICK_train.txt"}
    holdout: 0.2
  crossfit_sms_spam:
    question: "[ sms_spam ]"
    text: sms
    label: label
    labels: {0: ham, 1: spam}
    train: {source: "hf://datasets/ucirvine/sms_spam@cae486f927c250fe1d4a5b55f11357964ed1646c/plain_text/train-00000-of-00001.parquet"}
    holdout: 0.2
  crossfit_tab_fact:  # unconfirmed: train, test
    question: "[ tab_fact ]"
    text: "format:statement: {statement} [SEP] table_caption: {table_caption} [SEP] table_text: {table_text}"
    label: label
    labels: {0: refuted, 1: entailed}
    train: {source: "hf://datasets/wenhu/tab_fact@cecfbe87432b0e7fdcac4578f8ac6fc87d08db76/tab_fact/train/0000.parquet"}
    id: {test: {source: "hf://datasets/wenhu/tab_fact@cecfbe87432b0e7fdcac4578f8ac6fc87d08db76/tab_fact/validation/0000.parquet"}}
  crossfit_trec:
    question: "[ trec ]"
    text: text
    label: label_coarse_original
    train: &trec {source: "hf://datasets/SetFit/TREC-QC@0a34640b3cac3affef6f0abdfb81e3d0ecffcf92/train.jsonl"}
    holdout: 0.2
  crossfit_trec_finegrained:  # the file's own label names, not CrossFit's 47
    question: "[ trec-finegrained ]"
    text: text
    label: label_original
    train: *trec
    holdout: 0.2
  crossfit_wiki_qa:
    question: "[ wiki_qa ]"
    text: "format:question: {question} [SEP] answer: {answer}"
    label: label
    labels: {0: "false", 1: "true"}
    train: {source: "hf://datasets/microsoft/wiki_qa@3f104672b5de699878fe7907afc486f0de325eb5/data/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/microsoft/wiki_qa@3f104672b5de699878fe7907afc486f0de325eb5/data/validation-00000-of-00001.parquet"}}
  crossfit_yahoo_answers_topics:  # the first of two training shards
    question: "[ yahoo_answers_topics ]"
    text: "format:question_title: {question_title} [SEP] question_content: {question_content} [SEP] best_answer: {best_answer}"
    label: topic
    labels: {0: Society & Culture, 1: Science & Mathematics, 2: Health, 3: Education & Reference, 4: Computers & Internet, 5: Sports, 6: Business & Finance, 7: Entertainment & Music, 8: Family & Relationships, 9: Politics & Government}
    train: {source: "hf://datasets/community-datasets/yahoo_answers_topics@6652a1e7c94f7260a0bfd0c9092dd48e2d536ea1/yahoo_answers_topics/train-00000-of-00002.parquet"}
    id: {test: {source: "hf://datasets/community-datasets/yahoo_answers_topics@6652a1e7c94f7260a0bfd0c9092dd48e2d536ea1/yahoo_answers_topics/test-00000-of-00001.parquet"}}
  crossfit_yelp_polarity:  # unconfirmed: train
    question: "[ yelp_polarity ]"
    text: text
    label: label
    labels: {0: negative, 1: positive}
    train: {source: "hf://datasets/fancyzhx/yelp_polarity@bbf1c97a1f0cf005e5aded43839fd814654a1557/plain_text/train-00000-of-00001.parquet"}
    id: {test: {source: "hf://datasets/fancyzhx/yelp_polarity@bbf1c97a1f0cf005e5aded43839fd814654a1557/plain_text/test-00000-of-00001.parquet"}}

  # No pinned source was found. `train` and `id` can name the TSV files that CrossFit's scripts write.
  crossfit_discovery: {question: "[ discovery ]", text: column_1, label: column_2}
  crossfit_hatexplain: {question: "[ hatexplain ]", text: column_1, label: column_2}
  crossfit_health_fact: {question: "[ health_fact ]", text: column_1, label: column_2}
  crossfit_kilt_fever: {question: "[ kilt_fever ]", text: column_1, label: column_2}
  crossfit_onestop_english: {question: "[ onestop_english ]", text: column_1, label: column_2}
  crossfit_scicite: {question: "[ scicite ]", text: column_1, label: column_2}
  crossfit_wiki_auto: {question: "[ wiki_auto ]", text: column_1, label: column_2}
