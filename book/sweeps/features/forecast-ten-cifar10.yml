# Forecasts from the training rows alone, on the ten classes of CIFAR-10.
notebook: forecast
trials: 10
trials_per_job: 10
parameters:
  data: cifar10
  classes: 10
  P: 1000
  n: 1000
  M: 1024
  K: [1, 4, 16]
  ridge: {logspace: [-5, 1, 25]}
  seed: 123
