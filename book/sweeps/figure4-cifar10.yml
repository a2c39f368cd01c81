# Risk against the budget M, for members of size M^ell, on CIFAR-10.
# The paper has P = 50,000; here 10,000 of those images are the test set.
notebook: scaling
figures: [4]
trials: 10
trials_per_job: 5
parameters:
  data: cifar10
  P: 40000
  M: {logspace: [2, 3, 15]}
  ell: {linspace: [0.1, 1, 10]}
  ridge: {logspace: [-4, 2, 50]}
  seed: 40
