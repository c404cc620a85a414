# The square-root lasso (Belloni, Chernozhukov and Wang, 2011).
title: Square-root lasso
parameters:
  X: matrix(n, p)
  y: vector(n)
  lambda: positive
variables:
  beta: vector(p)
minimize: norm(y - X*beta) / sqrt(n) + lambda/n * sum(abs(beta[j]) for j in p)
