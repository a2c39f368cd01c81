"""From a task's four sums to the risk and its optimum."""
