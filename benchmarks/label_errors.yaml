# An easy task and a hard one with a tenth of their labels flipped; label_errors.py says how to use it.
study: label_errors
seeds: [1]
tasks:
  sst2: {flip: 0.1}
  mnli: {flip: 0.1, train: {max_rows: 8000}, ood: null}
grid:
  - {tasks: [sst2, mnli], backbones: [bert_tiny], methods: [lora], strategies: [vanilla]}
