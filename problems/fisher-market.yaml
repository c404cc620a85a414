# The Eisenberg-Gale program for a Fisher market with linear utilities; the multipliers are equilibrium prices.
title: Fisher market
parameters:
  B[i in n]: positive
  v[i in n, j in m]: nonnegative
variables:
  x[i in n, j in m]: nonnegative
where:
  u[i in n]: sum(v[i, j] * x[i, j] for j in m)
maximize: sum(B[i] * log(u[i]) for i in n)
subject_to:
  p: sum(x[i, j] for i in n) <= 1 for j in m
