# What every study can name, besides the strategies. A study file overrides any of it, key by key: see config/README.md.

methods:
  full: {learning_rate: 3.0e-5}
  adapter: {learning_rate: 1.0e-3, width: 48}
  lora: {learning_rate: 5.0e-4, rank: 16}
  adalora: {learning_rate: 2.0e-3, rank: 12}
  prefix: {learning_rate: 1.0e-2, tokens: 64}
  prompt: {learning_rate: 1.0e-2, tokens: 128}
  bitfit: {learning_rate: 1.0e-3}

backbones:
  bert_tiny:
    model: google/bert_uncased_L-2_H-128_A-2
    revision: 30b0a37ccaaa32f332884b96992754e246e48c5f
    million_parameters: 4.4
  minilm:  # unlike the all-MiniLM models, it was not trained on NLI or Quora pairs
    model: cross-encoder/ms-marco-MiniLM-L6-v2
    revision: 233902d25c440f23af6f7d6e94d2946bac0bee0a
    million_parameters: 23
  all_minilm:  # the better start for your own data; its training included NLI and Quora pairs
    model: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    million_parameters: 23
  bert:
    model: google-bert/bert-base-uncased
    revision: 86b5e0934494bd15c9632b12f734a8a67f723594
    million_parameters: 110
  smollm:
    model: HuggingFaceTB/SmolLM2-135M
    revision: 93efa2f097d58c2a74874c7e644dbc9b0cee75a2
    million_parameters: 135
  llama:
    model: meta-llama/Llama-3.2-1B
    revision: 4e20de362430cd3b72f300e6b0f18e50e7166e08
    million_parameters: 1236
  # For images
  cnn: {model: "built-in:cnn", million_parameters: 0.02}
  resnet18: {model: "built-in:resnet18", million_parameters: 11}
  # For continual studies
  bart:
    model: facebook/bart-base
    revision: aadd2ab0ae0c8268c7c9693540e9904811f36177
    million_parameters: 140
  t5_small:  # its pretraining included GLUE
    model: google-t5/t5-small
    revision: df1b051c49625cf57a3d0d8d3863ed4d13564fe4
    million_parameters: 61

# SHA-256 by URL. docs/tasks.md says where each is from.
checksums:
  hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qqp/train-00000-of-00001.parquet:
    4d6f02e643f7c36e9a4f7d4971a5ee9bd74063a319452fe6c87850c739774cd7
  hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qqp/validation-00000-of-00001.parquet:
    efd86a539c412d74874ee451573d7bd142f56c47fe36de033b9f367d8bb0fa71
  hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/sst2/train-00000-of-00001.parquet:
    66a253e67968acfabcbe49dbe9da964b42ac1c851c40ab760e8c8942efdb3229
  hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/sst2/validation-00000-of-00001.parquet:
    a1371f3b3a7b0bcefa8388799a9359dc3ce76c349cc0079507a7991364fd2a9b
  https://raw.githubusercontent.com/tommccoy1/hans/7299f6f657089ce06a0f98e7e81f8d0f5b7741ce/heuristics_evaluation_set.txt:
    c55b62feef9913070e88f38938dc2492018c945ac81f70139346472494124e79
  https://raw.githubusercontent.com/TalSchuster/FeverSymmetric/fa25d17e73ea0694edc78133ec654b9f32f6db73/symmetric_v0.1/fever_symmetric_generated.jsonl:
    83a4aac042192ebc159b4478dc5316f9e25094e41ddc97c3b1cea825ad2943eb
  https://raw.githubusercontent.com/TalSchuster/FeverSymmetric/fa25d17e73ea0694edc78133ec654b9f32f6db73/symmetric_v0.2/fever_symmetric_dev.jsonl:
    1d43d016da9264de2139cd10edd459ffbeac84f1fd85d60b70ab6ef63d283f81
  hf://datasets/google-research-datasets/paws@161ece9501cf0a11f3e48bd356eaa82de46d6a09/labeled_final/test-00000-of-00001.parquet:
    ae342ff12bb84b84b95f468abf5db6cb7c7bd578271299fe9c99be75b8132f4d
  https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/airline/airline_train_0_16.json:
    0bf16d6e7c9f4a6c996d096af4016d8c15705d4e3097287a6ce4ad7af5d1ecbf
  https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/scitail/scitail_train_0_16.json:
    e412a4330af2669f383906a6c9fedde36f36356cab3149b85ad7c3d6f8712642
  hf://datasets/ylecun/mnist@77f3279092a1c1579b2250db8eafed0ad422088c/mnist/train-00000-of-00001.parquet:
    f2c01285a9f89399335b00ee4e8d499dc4e46db5e39c74903ce5618d895eb3bf
  hf://datasets/ylecun/mnist@77f3279092a1c1579b2250db8eafed0ad422088c/mnist/test-00000-of-00001.parquet:
    d49fcf556ce25b002b302e318ce4a11098bbfe5d4499c3f35d7c72297c52374b
  hf://datasets/uoft-cs/cifar10@0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/train-00000-of-00001.parquet:
    8428b53a88a11ac374111006708df51469e315a22ac6d66470afd9c78d2ae883
  hf://datasets/uoft-cs/cifar10@0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/test-00000-of-00001.parquet:
    841389e6f2d64f28bf17310e430aebac20ec3ba611a3c5e231dc93c645ce84de
  https://raw.githubusercontent.com/t-davidson/hate-speech-and-offensive-language/cb50f7e9eb855a99abc51423bf40df0e26d6fe30/data/labeled_data.csv:
    fcb8bc7c68120ae4af04a5b9acd58585513ede11e1548ebf36a5c2040b6f6281
  https://raw.githubusercontent.com/paul-rottger/hatecheck-data/d84302298ceeb34f4b0dde2d8a1f4932c2caa612/test_suite_cases.csv:
    ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf
  https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/sentiment/orig/train.tsv:
    adccf2763b67ddbfbd4571b7ee96c9bb689e98c4295e779151148c014b2b1050
  https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/sentiment/orig/test.tsv:
    35e8fab251220685ae47f95ef86bad1fd7fa0017a6ce4afe803ab18a71ff61ff
  https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/sentiment/new/test.tsv:
    28d32ca405131d87ef095109cc1764d6e917a3df63584b2f16e9465020b7f29d
  https://raw.githubusercontent.com/allenai/contrast-sets/e2b87316ba7b30093bc9ffbc340e6550cab79f67/IMDb/data/test_contrast.tsv:
    3bcb3bd41218b6a5d7bef7fe020a243919f3df0f12f55291b25ef8bbdbe04173
  https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/NLI/original/dev.tsv:
    27ef042f87b7181c79609b56734caed8fb9c09ba2627d0fe876f7248141fdff7
  https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/NLI/revised_premise/dev.tsv:
    71574ca354961e571c6d7008cbe1eabcc1c1e955a926db6d11a1cb9657cf5033
  https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/NLI/revised_hypothesis/dev.tsv:
    9111cba776aa125900e8c2bae73db86540398d735cfcf7f9f15d49bb5ec20d31

# `local` is a split's path under data_dir. Never change an `identity`, or a `source` that has none, unless the rows
# change: stored studies would retrain. To move a file, make its former URL the `identity`.
# `question` is for continual studies.
tasks:
  mnli:
    question: Is the second text an entailment of the first, a contradiction, or neutral?
    text: [premise, hypothesis]
    label: label
    labels: {0: entailment, 1: neutral, 2: contradiction}
    shortcut: {rule: overlap, label: entailment}
    train:
      source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/mnli/train-00000-of-00001.parquet
      rows: 392702
      local: mnli/train
    id:
      dev_matched:
        source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/mnli/validation_matched-00000-of-00001.parquet
        rows: 9815
        local: mnli/dev_matched
    ood:
      hans:
        source: https://raw.githubusercontent.com/tommccoy1/hans/7299f6f657089ce06a0f98e7e81f8d0f5b7741ce/heuristics_evaluation_set.txt
        rows: 30000
        local: hans/test
        text: [sentence1, sentence2]
        label: gold_label
        group: heuristic
        merge: {non-entailment: [neutral, contradiction]}

  fever:
    question: Is it true that the evidence supports the claim, or refutes it?
    text: [evidence, claim]
    label: gold_label
    shortcut: {rule: bigrams}
    train:
      identity: &fever_train https://www.dropbox.com/s/v1a0depfg7jp90f/fever.train.jsonl?dl=1
      source:
        - <<: &parallel {separator: "|||", columns: [evidence, claim], labels: {NOT-ENOUGH-INFO: NOT ENOUGH INFO}}
          source: https://raw.githubusercontent.com/technion-cs-nlp/Generative-NLI/8ad699b32b68c4c435781c7871d5444eb85c38c8/data/fever/fever_train_source_file
          label_source: https://raw.githubusercontent.com/technion-cs-nlp/Generative-NLI/8ad699b32b68c4c435781c7871d5444eb85c38c8/data/fever/fever_train_lbl_file
        - *fever_train
      rows: 242911
      local: fever/train
    id:
      dev:
        identity: &fever_dev https://www.dropbox.com/s/bdwf46sa2gcuf6j/fever.dev.jsonl?dl=1
        source:
          - <<: *parallel
            source: https://raw.githubusercontent.com/technion-cs-nlp/Generative-NLI/8ad699b32b68c4c435781c7871d5444eb85c38c8/data/fever/fever_val_source_file
            label_source: https://raw.githubusercontent.com/technion-cs-nlp/Generative-NLI/8ad699b32b68c4c435781c7871d5444eb85c38c8/data/fever/fever_val_lbl_file
          - *fever_dev
        rows: 16664
        local: fever/dev
    ood:
      symmetric_v0.1:
        source: https://raw.githubusercontent.com/TalSchuster/FeverSymmetric/fa25d17e73ea0694edc78133ec654b9f32f6db73/symmetric_v0.1/fever_symmetric_generated.jsonl
        rows: 717
        local: fever/symmetric_v0.1_generated
        text: [evidence_sentence, claim]
        label: label
      symmetric_v0.2_dev:
        source: https://raw.githubusercontent.com/TalSchuster/FeverSymmetric/fa25d17e73ea0694edc78133ec654b9f32f6db73/symmetric_v0.2/fever_symmetric_dev.jsonl
        rows: 708
        local: fever/symmetric_v0.2_dev
        label: label
      symmetric_v0.2_test:
        source: https://raw.githubusercontent.com/TalSchuster/FeverSymmetric/fa25d17e73ea0694edc78133ec654b9f32f6db73/symmetric_v0.2/fever_symmetric_test.jsonl
        rows: 712
        local: fever/symmetric_v0.2_test
        label: label
        optional: true

  qqp: &qqp
    question: Is one question a duplicate of the other?
    text: [question1, question2]
    label: label
    labels: {0: not_duplicate, 1: duplicate}
    shortcut: {rule: overlap, label: duplicate}
    train:
      source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qqp/train-00000-of-00001.parquet
      rows: 363846
      local: qqp/train
    id:
      dev:
        source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qqp/validation-00000-of-00001.parquet
        rows: 40430
        local: qqp/dev
    ood:
      paws_qqp: &paws_qqp  # may not be redistributed: docs/tasks.md says how to supply it
        local: paws_qqp/dev_and_test
        text: [sentence1, sentence2]
        bytes_literals: true
        optional: true
      paws_wiki: &paws_wiki
        source: hf://datasets/google-research-datasets/paws@161ece9501cf0a11f3e48bd356eaa82de46d6a09/labeled_final/test-00000-of-00001.parquet
        rows: 8000
        local: paws_wiki/test
        text: [sentence1, sentence2]
        optional: true

  qqp_paws:  # a task of its own, since another split would retrain the stored runs of qqp
    <<: *qqp
    ood:
      paws_qqp: *paws_qqp
      paws_wiki: *paws_wiki
      paws_wiki_dev:
        <<: *paws_wiki
        source: hf://datasets/google-research-datasets/paws@161ece9501cf0a11f3e48bd356eaa82de46d6a09/labeled_final/validation-00000-of-00001.parquet
        local: paws_wiki/dev

  snli:
    text: [premise, hypothesis]
    label: label
    labels: {0: entailment, 1: neutral, 2: contradiction}
    train:
      source: hf://datasets/stanfordnlp/snli@cdb5c3d5eed6ead6e5a341c8e56e669bb666725b/plain_text/train-00000-of-00001.parquet
      rows: 550152
      local: snli/train
    id:
      dev:
        source: hf://datasets/stanfordnlp/snli@cdb5c3d5eed6ead6e5a341c8e56e669bb666725b/plain_text/validation-00000-of-00001.parquet
        rows: 10000
        local: snli/dev
      original_dev:  # the pairs that the revised splits edit
        <<: &snli_columns {text: [sentence1, sentence2], label: gold_label}
        source: https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/NLI/original/dev.tsv
        rows: 200
        local: cad_snli/dev
    ood:
      hard:
        <<: *snli_columns
        source: https://nlp.stanford.edu/projects/snli/snli_1.0_test_hard.jsonl
        rows: 3261
        local: snli/test_hard
      revised_premise:
        <<: *snli_columns
        source: https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/NLI/revised_premise/dev.tsv
        rows: 400
        local: cad_snli/revised_premise_dev
      revised_hypothesis:
        <<: *snli_columns
        source: https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/NLI/revised_hypothesis/dev.tsv
        rows: 400
        local: cad_snli/revised_hypothesis_dev

  davidson:
    text: [tweet]
    label: class
    labels: {0: hate, 1: offensive, 2: neither}
    train:
      source: https://raw.githubusercontent.com/t-davidson/hate-speech-and-offensive-language/cb50f7e9eb855a99abc51423bf40df0e26d6fe30/data/labeled_data.csv
      rows: 24783
      local: davidson/train
    holdout: 0.15
    ood:
      hatecheck:
        <<: &hatecheck
          source: https://raw.githubusercontent.com/paul-rottger/hatecheck-data/d84302298ceeb34f4b0dde2d8a1f4932c2caa612/test_suite_cases.csv
          rows: 3728
          local: hatecheck/test
          text: [test_case]
          label: label_gold
          labels: {hateful: hate, non-hateful: not_hate}
          group: functionality
        merge: {not_hate: [offensive, neither]}

  dynahate:  # one file holds the publisher's three splits
    text: [text]
    label: label
    labels: {nothate: not_hate}
    train:
      source: https://raw.githubusercontent.com/bvidgen/Dynamically-Generated-Hate-Speech-Dataset/dcc7603e13172221a964eaf3f93d9d5460dc4e08/Dynamically%20Generated%20Hate%20Dataset%20v0.2.3.csv
      rows: 41144
      local: dynahate/train
    holdout: 0.1
    ood: {hatecheck: *hatecheck}

  cad_imdb:
    text: [Text]
    label: Sentiment
    train:
      source: https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/sentiment/orig/train.tsv
      rows: 1707
      local: cad_imdb/train
    id:
      test:
        source: https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/sentiment/orig/test.tsv
        rows: 488
        local: cad_imdb/test
    ood:
      revised:
        source: https://raw.githubusercontent.com/acmi-lab/counterfactually-augmented-data/6f232a1d2a11462a30ce08fb4825b734ab30828e/sentiment/new/test.tsv
        rows: 488
        local: cad_imdb/revised_test
      contrast:
        source: https://raw.githubusercontent.com/allenai/contrast-sets/e2b87316ba7b30093bc9ffbc340e6550cab79f67/IMDb/data/test_contrast.tsv
        rows: 488
        local: imdb_contrast/contrast_test

  sst2:
    question: Is this review positive or negative?
    text: [sentence]
    label: label
    labels: {0: negative, 1: positive}
    train:
      source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/sst2/train-00000-of-00001.parquet
      rows: 67349
      local: sst2/train
    id:
      dev:
        source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/sst2/validation-00000-of-00001.parquet
        rows: 872
        local: sst2/dev

  cola:
    question: Is this sentence acceptable or unacceptable?
    text: [sentence]
    label: label
    labels: {0: unacceptable, 1: acceptable}
    train:
      source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/cola/train-00000-of-00001.parquet
      rows: 8551
      local: cola/train
    id:
      dev:
        source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/cola/validation-00000-of-00001.parquet
        rows: 1043
        local: cola/dev

  mrpc:
    question: Are these sentences equivalent?
    text: [sentence1, sentence2]
    label: label
    labels: {0: not_equivalent, 1: equivalent}
    train:
      source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/mrpc/train-00000-of-00001.parquet
      rows: 3668
      local: mrpc/train
    id:
      dev:
        source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/mrpc/validation-00000-of-00001.parquet
        rows: 408
        local: mrpc/dev

  stsb:
    question: Are these sentences similar?
    text: [sentence1, sentence2]
    label: label
    labels: {0: not_similar, 1: similar}
    train:
      source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/stsb/train-00000-of-00001.parquet
      rows: 5749
      local: stsb/train
      threshold: 2.5
    id:
      dev:
        source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/stsb/validation-00000-of-00001.parquet
        rows: 1500
        local: stsb/dev
        threshold: 2.5

  qnli:
    question: Is the answer to the question an entailment of the sentence?
    text: [question, sentence]
    label: label
    labels: {0: entailment, 1: not_entailment}
    train:
      source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qnli/train-00000-of-00001.parquet
      rows: 104743
      local: qnli/train
    id:
      dev:
        source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/qnli/validation-00000-of-00001.parquet
        rows: 5463
        local: qnli/dev

  wnli:
    question: Is the second sentence an entailment of the first?
    text: [sentence1, sentence2]
    label: label
    labels: {0: not_entailment, 1: entailment}
    train:
      source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/wnli/train-00000-of-00001.parquet
      rows: 635
      local: wnli/train
    id:
      dev:
        source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/wnli/validation-00000-of-00001.parquet
        rows: 71
        local: wnli/dev

  rte:
    question: Is the second text an entailment of the first?
    text: [sentence1, sentence2]
    label: label
    labels: {0: entailment, 1: not_entailment}
    train:
      source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/rte/train-00000-of-00001.parquet
      rows: 2490
      local: rte/train
    id:
      dev:
        source: hf://datasets/nyu-mll/glue@bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c/rte/validation-00000-of-00001.parquet
        rows: 277
        local: rte/dev

  trec:
    text: [text]
    label: label_coarse_original
    train:
      source: hf://datasets/SetFit/TREC-QC@0a34640b3cac3affef6f0abdfb81e3d0ecffcf92/train.jsonl
      identity: hf://datasets/SetFit/TREC-QC/train.jsonl
      rows: 5452
      local: trec/train
    holdout: 0.25

  subj:
    text: [text]
    label: label_text
    train:
      source: hf://datasets/SetFit/subj/train.jsonl
      rows: 8000
      local: subj/train
    id:
      test:
        source: hf://datasets/SetFit/subj/test.jsonl
        rows: 2000
        local: subj/test

  # LEOPARD's few-shot tasks (Bansal, Jha and McCallum 2020), with five draws of 16 examples a class
  airline: &leopard
    question: Is this tweet positive, neutral or negative?
    text: [sentence1]
    label: label
    train:
      source: https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/{task}/{task}_train_{draw}_16.json
      local: leopard/{task}/train_{draw}_16
    id:
      eval:
        source: https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/{task}/{task}_eval.json
        local: leopard/{task}/eval
  conll:
    question: What kind of entity is the second text?
    text: [sentence1, sentence2]
    label: label
    train:
      source: https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/conll/conll_c_train_{draw}_16.json
      local: leopard/conll/train_{draw}_16
    id:
      eval: &conll_eval
        source: https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/conll/conll_c_eval.json
        local: leopard/conll/eval
  disaster: {<<: *leopard, question: "Is this tweet relevant to a disaster?", first_draw: 1}  # draw 0 is empty
  emotion: {<<: *leopard, question: "Which emotion does this tweet show?"}
  political_audience: {<<: *leopard, question: "Is the audience national, or a constituency?"}
  political_bias: {<<: *leopard, question: "Is this message partisan or neutral?"}
  political_message: {<<: *leopard, question: "What kind of message is this?"}
  restaurant: {<<: *leopard, text: [sentence1, sentence2], question: "What does the second text name?"}
  scitail: {<<: *leopard, text: [sentence1, sentence2], question: "Is it true that the first text entails the second, or is it neutral?"}
  rating_books: &rating {<<: *leopard, question: "How many stars does this review give?"}
  rating_dvd: *rating
  rating_electronics: *rating
  rating_kitchen: *rating
  sentiment_books: &sentiment {<<: *leopard, question: "Is this review positive or negative?"}
  sentiment_dvd: *sentiment
  sentiment_electronics: *sentiment
  sentiment_kitchen: *sentiment
  # Five of their evaluation files, as tasks of ordinary size
  disaster_tweets: &tweets
    text: [sentence1]
    label: label
    train:
      source: https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/disaster/disaster_eval.json
      local: leopard/disaster/eval
    holdout: 0.25
  airline_tweets:
    <<: *tweets
    train:
      source: https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/airline/airline_eval.json
      local: leopard/airline/eval
  conll_entities: &pairs
    <<: *tweets
    text: [sentence1, sentence2]
    train: *conll_eval
  restaurant_slots:
    <<: *pairs
    train:
      source: https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/restaurant/restaurant_eval.json
      local: leopard/restaurant/eval
  scitail_pairs:
    <<: *pairs
    train:
      source: https://raw.githubusercontent.com/iesl/leopard/024ee5fdd7c1117720336516f0b6047cec6ee8a5/data/json/scitail/scitail_eval.json
      local: leopard/scitail/eval

  # Images, with the recipes of Toneva et al. (2019)
  mnist:
    image: image
    label: label
    training: &mnist
      <<: &plain {stages: 200, warmup: 0, decay: 0, max_grad_norm: 1.0e+6}
      batch_size: 64
      optimizer: sgd
      momentum: 0.5
      weight_decay: 0
    train:
      source: hf://datasets/ylecun/mnist@77f3279092a1c1579b2250db8eafed0ad422088c/mnist/train-00000-of-00001.parquet
      rows: 60000
      local: mnist/train-images-idx3-ubyte.gz
    id:
      test: &mnist_test
        source: hf://datasets/ylecun/mnist@77f3279092a1c1579b2250db8eafed0ad422088c/mnist/test-00000-of-00001.parquet
        rows: 10000
        local: mnist/t10k-images-idx3-ubyte.gz
  mnist_10k: {image: image, label: label, training: *mnist, train: *mnist_test, holdout: 0.2}
  cifar10:
    image: img
    label: label
    training: {<<: *plain, batch_size: 128, optimizer: nesterov, weight_decay: 5.0e-4, drops: [0.3, 0.6, 0.8]}
    train:
      source: hf://datasets/uoft-cs/cifar10@0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/train-00000-of-00001.parquet
      identity: hf://datasets/uoft-cs/cifar10/plain_text/train-00000-of-00001.parquet
      rows: 50000
      local: cifar10/cifar10_jpeg_subset.tar.gz
      local_folder: train
    id:
      test:
        source: hf://datasets/uoft-cs/cifar10@0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/test-00000-of-00001.parquet
        identity: hf://datasets/uoft-cs/cifar10/plain_text/test-00000-of-00001.parquet
        rows: 10000
        local: cifar10/cifar10_jpeg_subset.tar.gz
        local_folder: test
