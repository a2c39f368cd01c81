# The figures of rfe.plan beside held-out error, for every split. It needs the tables in RFE_DATA/tables.
notebook: plan_check
trials: 20
trials_per_job: 10
parameters:
  tables: [abalone, phoneme, winequality-white, digits]
  P: 1000
  budget: 1024
  seed: 100
