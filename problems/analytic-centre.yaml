# The point that maximises the product of its slacks in d linear inequalities.
title: Analytic centre of a polytope
parameters:
  a[i in d]: vector(n)
  b: vector(d)
variables:
  x: vector(n)
minimize: -sum(log(b[i] - a[i]' * x) for i in d)
subject_to:
  lambda: a[i]' * x - b[i] <= 0 for i in d
