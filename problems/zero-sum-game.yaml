# The value of a matrix game; its dual is the other player's problem (von Neumann's minimax theorem).
title: Zero-sum game
parameters:
  P: matrix(m, n)
variables:
  x: vector(m)
minimize: max(P' * x)
subject_to:
  - x >= 0
  - sum(x) == 1
