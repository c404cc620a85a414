# Nonconvex; the dual is a semidefinite bound (Boyd and Vandenberghe, section 5.1.5).
title: Two-way partitioning
parameters:
  W: symmetric matrix(n, n)
variables:
  x: vector(n)
minimize: x' * W * x
subject_to:
  nu: x[i]^2 == 1 for i in n
