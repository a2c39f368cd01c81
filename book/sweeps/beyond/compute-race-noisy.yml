# An easy power law with noisy labels.
notebook: compute_race
trials: 8
trials_per_job: 8
parameters:
  data: null
  alpha: 1.5
  r: 1.2
  noise_var: 0.05
  modes: 512
  P: [128, 256, 512, 1024, 2048, 4096, 8192]
  N: [32, 64, 128, 256, 512, 1024, 2048, 4096]
  K: [1, 2, 4, 8, 16, 32, 64, 128]
  steps: [0, 2, 3, 4, 6, 8]
  ridge: [0.01, 0.3, 1, 3, 10, 30]
  examples: 32768
  M: 8192
  entries: 4194304
  held_out: 500
  seed: 146
