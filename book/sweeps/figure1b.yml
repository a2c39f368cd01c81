# Risk against the member size N, at a fixed sample size. A trial projects on 80,000 features, so it is
# scored on a fresh 2,000 of the 10,000 test images, where the paper uses them all.
notebook: grid
figures: [1, S1, S3]
trials: 50
trials_per_job: 5
parameters:
  data: cifar10
  P: 256
  N: {logspace: [1, 4, 20]}
  K: [1, 2, 4, 8]
  ridge: {logspace: [-3, 1, 10]}
  test_rows: 2000
  seed: 11
