# rfe.plan on public tables whose rows come in groups or in time, for chapter 10. book/reference/data.md says where they are.
notebook: plan_rows
trials: 10
trials_per_job: 5
parameters:
  tables:
    - Guns.csv violent groups state murder robbery
    - ChickWeight.csv weight groups Chick
    - RiceFarms.csv goutput groups id noutput
    - Contraception.csv use groups district
    - economics.csv unemploy time date
    - bikes.csv rides time date
    - Computers.csv price time trend
  budget: 256
  seed: 140
