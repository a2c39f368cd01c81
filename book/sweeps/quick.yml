# A small figure 2 on scikit-learn's 8 × 8 digits. It needs no download.
notebook: budget
trials: 8
trials_per_job: 4
parameters:
  data: digits
  P: [64, 256, 1024]
  M: 256
  K: [1, 2, 4, 8, 16]
  ridge: {logspace: [-3, 2, 21]}
  seed: 0
