# Piecewise-linear minimisation (Boyd and Vandenberghe, exercise 5.7).
title: Piecewise-linear minimisation
parameters:
  a[i in m]: vector(n)
  b: vector(m)
variables:
  x: vector(n)
minimize: max(dot(a[i], x) + b[i] for i in m)
