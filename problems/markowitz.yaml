# The long-only portfolio of least variance for a required return (Markowitz, 1952).
title: Markowitz portfolio
parameters:
  Sigma: pd matrix(n, n)
  mu: vector(n)
  rmin: scalar
variables:
  w: vector(n)
minimize: w' * Sigma * w
subject_to:
  lambda: mu' * w >= rmin
  nu: ones(n)' * w == 1
  s: w >= 0
