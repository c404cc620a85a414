# The subproblem of Benders decomposition at a fixed choice of the complicating variables (Benders, 1962).
title: Benders subproblem
parameters:
  A: matrix(m, n)
  B: matrix(m, k)
  b: vector(m)
  c: vector(n)
  f: vector(k)
  ybar: vector(k)
variables:
  x: vector(n)
minimize: c' * x + f' * ybar
subject_to:
  u: A*x + B*ybar >= b
  s: x >= 0
