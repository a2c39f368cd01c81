# A hard power law with noisy labels.
notebook: compute_race
trials: 6
trials_per_job: 6
parameters:
  data: null
  alpha: 1.5
  r: 0.3
  noise_var: 0.05
  modes: 1024
  P: [128, 256, 512, 1024, 2048, 4096]
  N: [64, 128, 256, 512, 1024, 2048]
  K: [1, 2, 4, 8, 16, 32]
  steps: [0, 6, 8, 12, 16, 24]
  ridge: [0.003, 0.03, 0.1, 0.3, 1]
  examples: 16384
  M: 4096
  entries: 2097152
  held_out: 500
  seed: 148
