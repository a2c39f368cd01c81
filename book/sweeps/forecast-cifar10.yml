# Forecasts from the training rows alone, on CIFAR-10.
notebook: forecast
trials: 10
trials_per_job: 10
parameters:
  data: cifar10
  P: 1000
  n: 1000
  M: 1024
  K: [1, 2, 4, 8, 16]
  ridge: {logspace: [-4, 2, 49]}
  seed: 101
