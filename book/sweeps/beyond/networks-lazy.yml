# The rows of networks.yml, and more trials, with networks that barely move from a large start.
notebook: networks
trials: 20
trials_per_job: 10
parameters:
  P: [400]
  M: 128
  N: [128, 64, 32, 16, 8, 4]
  pool: [2, 32]
  ridge: [0.01, 0.1, 0.3, 1, 2, 4, 10]
  scale: [30]
  steps: [4, 128, 256]
  lazy: true
  held_out: 2000
  seed: 17
