# Risk against the budget M, for members of size M^ell, on MNIST.
notebook: scaling
figures: [4]
trials: 10
trials_per_job: 5
parameters:
  data: mnist
  P: 50000
  M: {logspace: [2, 3, 15]}
  ell: {linspace: [0.1, 1, 10]}
  ridge: {logspace: [-4, 2, 50]}
  seed: 41
