# Logistic regression with a squared penalty.
title: Logistic regression
parameters:
  x[i in n]: vector(p)
  y: sign vector(n)
  lambda: positive
variables:
  w: vector(p)
minimize: 1/n * sum(log(1 + exp(-y[i] * w' * x[i])) for i in n) + lambda/2 * norm(w)^2
