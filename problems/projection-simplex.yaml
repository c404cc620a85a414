# Euclidean projection on the probability simplex.
title: Projection on the simplex
parameters:
  y: vector(n)
variables:
  x: vector(n)
minimize: 1/2 * sum((x[i] - y[i])^2 for i in n)
subject_to:
  nu: sum(x[i] for i in n) == 1
  lambda: x[i] >= 0 for i in n
