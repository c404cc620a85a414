# Steering a linear system between two states in T steps with the least input energy.
title: Minimum-energy control
parameters:
  A: matrix(n, n)
  B: matrix(n, m)
  start, goal: vector(n)
variables:
  x[t in 0..T]: vector(n)
  u[t in 0..T-1]: vector(m)
minimize: 1/2 * sum(norm(u[t])^2 for t in 0..T-1)
subject_to:
  p: x[t+1] == A*x[t] + B*u[t] for t in 0..T-1
  nu: x[0] == start
  eta: x[T] == goal
