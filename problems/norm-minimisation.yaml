# The least-norm solution of linear equations in any norm; the dual norm appears (Boyd and Vandenberghe, section 5.1.6).
title: Norm minimisation
parameters:
  A: matrix(m, n)
  b: vector(m)
functions:
  N: norm(vector(n))
variables:
  x: vector(n)
minimize: N(x)
subject_to:
  nu: A*x == b
