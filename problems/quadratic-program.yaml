# A strictly convex quadratic program.
title: Quadratic program
parameters:
  P: pd matrix(n, n)
  q: vector(n)
  A: matrix(m, n)
  b: vector(m)
variables:
  x: vector(n)
minimize: 1/2 * x' * P * x + q' * x
subject_to:
  lambda: A*x <= b
