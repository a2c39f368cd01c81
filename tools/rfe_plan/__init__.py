"""The table planner and the estimators. Their public names are in `rfe_utils`, and all here is private."""

BUDGET = 1_024  # by default; it is here so that `rfe --help` need not load pandas
