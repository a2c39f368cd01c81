# CIFAR-10, with ReLU features.
notebook: compute_race
trials: 4
trials_per_job: 4
parameters:
  data: cifar10
  P: [256, 512, 1024, 2048, 4096, 8192]
  N: [64, 128, 256, 512, 1024, 2048]
  K: [1, 2, 4, 8, 16]
  steps: [0, 4, 6, 8, 12, 16]
  ridge: [0.1, 0.3, 1, 3, 10]
  examples: 16384
  M: 2048
  entries: 2097152
  held_out: 3000
  seed: 150
