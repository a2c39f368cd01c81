# Forecasts from the training rows alone, with Fourier features of CIFAR-10.
notebook: forecast
trials: 10
trials_per_job: 10
parameters:
  data: cifar10
  features: fourier
  P: 1000
  n: 1000
  M: 1024
  K: [1, 4, 16]
  ridge: {logspace: [-5, 1, 25]}
  seed: 122
