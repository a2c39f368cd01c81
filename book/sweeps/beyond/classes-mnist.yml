# Row-by-row forecasts of the ten-class error rate, from the training rows alone.
notebook: classes
trials: 10
trials_per_job: 10
parameters:
  data: mnist
  P: 1000
  M: 1024
  K: [1, 4, 16, 64]
  ridge: {logspace: [-3, 1, 9]}
  seed: 131
