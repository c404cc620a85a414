# As it stands this has a dual without variables (try --no-new-variables); a variable for A*x - b gives another.
title: Ridge regression, with two duals
parameters:
  A: matrix(m, n)
  b: vector(m)
  lambda: positive
variables:
  x: vector(n)
minimize: 1/2 * norm(A*x - b)^2 + lambda/2 * norm(x)^2
