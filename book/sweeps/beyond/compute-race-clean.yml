# The same easy power law without noise.
notebook: compute_race
trials: 6
trials_per_job: 6
parameters:
  data: null
  alpha: 1.5
  r: 1.2
  noise_var: 0
  modes: 2048
  P: [45, 64, 90, 128, 180, 256, 360, 512, 720]
  N: [128, 256, 512, 1024, 2048, 4096]
  K: [1, 2, 4]
  steps: [0, 6, 8, 12, 16, 24]
  ridge: [1e-6, 0.003, 0.03]
  examples: 1440
  M: 4096
  entries: 1048576
  held_out: 300
  seed: 147
