# The finite-horizon linear-quadratic regulator; the multipliers are the costates.
title: Linear-quadratic regulator
parameters:
  A: matrix(n, n)
  B: matrix(n, m)
  Q, Qf: pd matrix(n, n)
  R: pd matrix(m, m)
  x0: vector(n)
assume:
  - T >= 2
variables:
  x[t in 1..T]: vector(n)
  u[t in 1..T-1]: vector(m)
minimize: 1/2 * sum(x[t]' * Q * x[t] + u[t]' * R * u[t] for t in 1..T-1) + 1/2 * x[T]' * Qf * x[T]
subject_to:
  lambda: x[t+1] == A*x[t] + B*u[t] for t in 1..T-1
  nu: x[1] == x0
