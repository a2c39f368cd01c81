# Single models of four widths, and ensembles with the K N² of one of 512 or of 1,024.
notebook: compute
trials: 4
trials_per_job: 4
parameters:
  data: cifar10
  P: 8000
  N: [256, 512, 1024, 2048, 256, 128, 512]
  K: [1, 1, 1, 1, 4, 16, 4]
  ridge: {logspace: [-6, 2, 17]}
  seed: 144
