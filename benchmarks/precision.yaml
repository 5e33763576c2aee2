# Does a lower precision cost accuracy? Run it once for each; docs/speed.md has the commands and the result.
study: precision
seeds: [1, 2, 3]
keep_weights: false
tasks:
  fever:
    id: {dev: {max_rows: 4000}}
train: {stages: 2, stage_size: 8000, curve_points: 1, curve_examples: 32, device: cpu}
grid:
  - {tasks: [fever], backbones: [minilm], methods: [lora], strategies: [vanilla]}
