# The soft-margin support vector machine (Cortes and Vapnik, 1995).
title: Soft-margin SVM
parameters:
  x[i in n]: vector(p)
  y: sign vector(n)
  C: positive
variables:
  w: vector(p)
  b: scalar
  xi: vector(n)
minimize: 1/2 * norm(w)^2 + C * sum(xi)
subject_to:
  alpha: y[i] * (w' * x[i] + b) >= 1 - xi[i] for i in n
  mu: xi >= 0
