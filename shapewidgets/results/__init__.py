"""What the solvers return, and what can be measured from it."""
