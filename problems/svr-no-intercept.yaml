# Regression with the epsilon-insensitive loss and no intercept; the dual's feasible set is a box.
title: Support vector regression without an intercept
parameters:
  x[i in n]: vector(p)
  y: vector(n)
  C: positive
  epsilon: nonnegative
variables:
  w: vector(p)
  xi, zeta: nonnegative vector(n)
minimize: 1/2 * norm(w)^2 + C * sum(xi + zeta)
subject_to:
  alpha: y[i] - w' * x[i] <= epsilon + xi[i] for i in n
  beta: w' * x[i] - y[i] <= epsilon + zeta[i] for i in n
