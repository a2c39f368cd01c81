# MNIST, reduced to its first 32 principal components.
notebook: networks
trials: 6
trials_per_job: 2
parameters:
  data: mnist
  D: 32
  P: [100, 400, 1600]
  M: 128
  N: [128, 32, 16, 8]
  pool: [1, 16]
  ridge: [0, 1, 2, 4, 8, 16]
  scale: [0.1, 0.01]
  steps: [4, 8, 16, 24, 32, 48, 64, 96, 128, 256, 512]
  held_out: 2000
  seed: 172
