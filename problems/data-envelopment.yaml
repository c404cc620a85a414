# Input-oriented data envelopment analysis with variable returns to scale (Banker, Charnes and Cooper, 1984).
title: Data envelopment analysis
parameters:
  X: positive matrix(m, n)
  Y: positive matrix(s, n)
  x0: positive vector(m)
  y0: positive vector(s)
variables:
  theta: scalar
  lambda: nonnegative vector(n)
minimize: theta
subject_to:
  v: X * lambda <= theta * x0
  u: Y * lambda >= y0
  u0: sum(lambda) == 1
