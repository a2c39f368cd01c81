# The task behind every theory line for MNIST, averaged over three disjoint samples.
notebook: task
figures: [2, 4, S4, S5]
trials: 3
parameters:
  data: mnist
  n: 5000
  seed: 90
