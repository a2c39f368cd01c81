# A target of three directions, with every setting of the single network tuned.
notebook: networks
trials: 10
trials_per_job: 2
parameters:
  P: [400]
  M: 128
  N: [128, 64, 32, 16, 12, 8, 4]
  pool: [2, 32]
  ridge: [0, 0.1, 0.3, 0.6, 1, 2, 4, 10]
  scale: [0.1, 0.001, 0.01, 1]
  steps: [4, 8, 16, 24, 32, 40, 48, 64, 96, 128, 256, 512, 1024]
  held_out: 2000
  seed: 17
