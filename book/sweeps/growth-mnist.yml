# Forecasts as the sample outgrows the training set, on MNIST.
notebook: forecast
trials: 10
trials_per_job: 10
parameters:
  data: mnist
  P: 128
  n: [128, 256, 512, 1024, 2048]
  M: 1024
  K: 1
  ridge: {logspace: [-4, 2, 49]}
  seed: 110
