# The mix of experiments that makes the total variance of the estimates least.
title: A-optimal design
parameters:
  v[i in p]: vector(n)
variables:
  x: vector(p)
minimize: trace(inv(sum(x[i] * v[i] * v[i]' for i in p)))
subject_to:
  lambda: x >= 0
  nu: sum(x) == 1
