# Who wins, over the number of examples and the target's number of directions.
notebook: networks
trials: 6
parameters:
  directions: [1, 3, 12]
  P: [100, 400, 1600]
  M: 128
  N: [128, 32, 16, 8, 4]
  pool: [1, 16]
  ridge: [0, 0.3, 1, 3, 10]
  scale: [0.1, 0.01]
  steps: [4, 8, 16, 24, 32, 48, 64, 96, 128, 256, 512]
  held_out: 2000
  seed: 171
