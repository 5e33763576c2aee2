study: demo
note: >-
  The demo is a generated task with a planted shortcut. It shows the mechanism, and is no evidence for the paper.
seeds: [1, 2, 3]
tasks:
  reviews:
    text: [review]
    label: label
    plant: {agreement: 0.98}  # a marker word gives the label away in this share of the training examples
    train: {source: "generated:train", rows: 6000}
    id:
      id: {source: "generated:id", rows: 1000}
    ood:
      ood: {source: "generated:ood", rows: 1000, marker: reversed}
train: {stages: 6}
grid:
  - {tasks: [reviews], backbones: [bert_tiny], methods: [lora], strategies: [vanilla, curriculum]}
