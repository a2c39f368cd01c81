# How often the range of rfe.plan holds the error on new groups, for chapter 10. It needs no data.
notebook: plan_ranges
trials: 40
trials_per_job: 40
parameters:
  groups: [3, 5, 10, 30]
  offsets: [0.0, 0.4, 1.0]
  P: 300
  budget: 64
  seed: 150
