# Forecasts from the training rows alone, on MNIST.
notebook: forecast
trials: 10
trials_per_job: 10
parameters:
  data: mnist
  P: 1000
  n: 1000
  M: 1024
  K: [1, 2, 4, 8, 16]
  ridge: {logspace: [-4, 2, 49]}
  seed: 100
