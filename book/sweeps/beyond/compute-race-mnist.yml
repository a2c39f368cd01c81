# MNIST, with ReLU features.
notebook: compute_race
trials: 4
trials_per_job: 4
parameters:
  data: mnist
  P: [256, 512, 1024, 2048, 4096, 8192]
  N: [128, 256, 512, 1024, 2048, 4096]
  K: [1, 2, 4, 8]
  steps: [0, 8, 12, 16, 24, 32, 48]
  ridge: [0.01, 0.1, 0.3, 1, 3]
  examples: 16384
  M: 4096
  entries: 4194304
  held_out: 3000
  seed: 149
