"""From a table to an artifact: the objective, the solvers, inference and evaluation."""
