# A linear cost over the nonnegative solutions of linear equations (Boyd and Vandenberghe, section 5.1.5).
title: Linear program in standard form
parameters:
  A: matrix(m, n)
  b: vector(m)
  c: vector(n)
variables:
  x: vector(n)
minimize: c' * x
subject_to:
  nu: A*x == b
  lambda: x >= 0
