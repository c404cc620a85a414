# The structured SVM without constraints; Fenchel duality leads to the same dual.
title: Structured SVM, hinge form
parameters:
  lambda: positive
  loss[i in n, y in Y[i]]: nonnegative
  psi[i in n, y in Y[i]]: vector(p)
variables:
  w: vector(p)
where:
  H[i in n]: max(loss[i, y] - w' * psi[i, y] for y in Y[i])
minimize: lambda/2 * norm(w)^2 + 1/n * sum(H[i] for i in n)
