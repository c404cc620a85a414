# The assignment problem as a linear program; the dual variables are the Hungarian method's potentials.
title: Assignment problem
parameters:
  c[i in n, j in n]: real
variables:
  x[i in n, j in n]: nonnegative
minimize: sum(sum(c[i, j] * x[i, j] for j in n) for i in n)
subject_to:
  - sum(x[i, j] for j in n) == 1 for i in n
  - sum(x[i, j] for i in n) == 1 for j in n
