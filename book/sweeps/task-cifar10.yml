# The task behind every theory line for CIFAR-10, averaged over three disjoint samples.
notebook: task
figures: [1, 2, 4, S1, S2, S5]
trials: 3
parameters:
  data: cifar10
  n: 5000
  seed: 91
