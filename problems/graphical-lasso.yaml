# A sparse inverse covariance matrix by penalised maximum likelihood.
title: Graphical lasso
parameters:
  S: psd matrix(n, n)
  lambda: positive
variables:
  Theta: symmetric matrix(n, n)
minimize: -log_det(Theta) + trace(S * Theta) + lambda * sum(abs(Theta))
