# Risk against the sample size P, at a fixed member size.
notebook: grid
figures: [1, S1, S3]
trials: 50
trials_per_job: 10
parameters:
  data: cifar10
  P: {logspace: [1, 4, 20]}
  N: 256
  K: [1, 2, 4, 8]
  ridge: {logspace: [-3, 1, 50]}
  seed: 10
