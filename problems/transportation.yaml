# Shipping from plants to markets at the least cost; the multipliers are prices at both ends.
title: Transportation problem
parameters:
  c[i in m, j in n]: nonnegative
  supply: nonnegative vector(m)
  demand: nonnegative vector(n)
variables:
  x[i in m, j in n]: nonnegative
minimize: sum(c[i, j] * x[i, j] for i in m, j in n)
subject_to:
  u: sum(x[i, j] for j in n) <= supply[i] for i in m
  v: sum(x[i, j] for i in m) >= demand[j] for j in n
