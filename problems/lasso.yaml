# Least squares with a 1-norm penalty; the dual is a projection on a polyhedron.
title: Lasso
parameters:
  A: matrix(m, n)
  b: vector(m)
  lambda: positive
variables:
  x: vector(n)
minimize: 1/2 * norm(A*x - b)^2 + lambda * norm(x, 1)
