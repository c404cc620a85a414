# The group lasso with groups of different sizes, so the coefficients are ragged vectors (Yuan and Lin, 2006).
title: Group lasso
parameters:
  X[g in G]: matrix(n, J[g])
  y: vector(n)
  lambda: positive
variables:
  beta[g in G]: vector(J[g])
minimize: 1/2 * norm(y - sum(X[g] * beta[g] for g in G))^2 + lambda * sum(norm(beta[g]) for g in G)
