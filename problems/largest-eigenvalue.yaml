# Minimising the largest eigenvalue of an affine family of symmetric matrices.
title: Largest eigenvalue
parameters:
  A0: symmetric matrix(m, m)
  A[i in n]: symmetric matrix(m, m)
variables:
  x: vector(n)
where:
  M: A0 + sum(x[i] * A[i] for i in n)
minimize: lambda_max(M)
