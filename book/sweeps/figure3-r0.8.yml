# Risk against the budget M, for members of size M^ell, on a power law. The best ridges lie from 0 to 0.2.
notebook: scaling_gaussian
figures: [3]
trials: 5
trials_per_job: 5
parameters:
  alpha: 1.5
  r: 0.8
  modes: 30000
  P: 15000
  M: {logspace: [2.5, 3.5, 6]}
  ell: {linspace: [0.2, 1, 9]}
  ridge: [0, {logspace: [-4, 1, 26]}]
  seed: 31
