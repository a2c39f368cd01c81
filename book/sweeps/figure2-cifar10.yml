# Risk against the number of members K, at a fixed budget, on CIFAR-10.
notebook: budget
figures: [2, S4, S6]
trials: 20
trials_per_job: 10
parameters:
  data: cifar10
  P: [128, 1024, 8192]
  M: 1024
  K: [1, 2, 4, 8, 16, 32, 64, 128]
  ridge: {logspace: [-4, 2, 50]}
  seed: 20
