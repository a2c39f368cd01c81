# rfe.plan beside held-out error on 21 public tables, for chapter 10. book/reference/data.md says where they are.
notebook: plan_folds
trials: 8
trials_per_job: 1
parameters:
  tables:
    - penguins.csv species classes
    - titanic.csv survived classes
    - mpg.csv mpg
    - taxis.csv tip
    - diamonds.csv price
    - tips.csv tip
    - iris.csv species classes
    - concrete.csv strength
    - wisc_bc_data.csv diagnosis classes
    - letterdata.csv letter classes
    - mushrooms.csv type classes
    - Advertising.csv sales
    - College.csv Apps
    - Hitters.csv Salary
    - spam.csv type classes
    - adult-test.csv 15 classes no-header
    - auto_imports.csv 26 no-header
    - ecoli.data 9 classes no-header
    - glass.csv 10 classes no-header
    - pima-indians-diabetes.csv 9 classes no-header
    - pollution.csv pm2.5
  budget: 1024
  sample_size: 2000
  folds: 5
  most_rows: 4000
  seed: 130
