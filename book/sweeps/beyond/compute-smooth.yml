# Single models of many widths, and ensembles with the K N² of one model of 512.
notebook: compute
trials: 5
trials_per_job: 5
parameters:
  data: null
  P: 16000
  N: [128, 256, 1024, 2048, 512, 362, 256, 128]
  K: [1, 1, 1, 1, 1, 2, 4, 16]
  ridge: {logspace: [-6, 2, 17]}
  seed: 145
