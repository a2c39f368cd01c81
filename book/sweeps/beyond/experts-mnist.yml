# Routed experts against the plain and the fair dense model, forecast from the training rows and then trained.
notebook: experts
trials: 10
trials_per_job: 5
parameters:
  data: mnist
  P: 2000
  M: [256, 1024]
  K: [4, 16]
  gamma: [0.1, 0.4]
  ridge: {logspace: [-2, 3, 16]}
  test_rows: 4000
  seed: 151
