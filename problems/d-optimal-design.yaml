# D-optimal experiment design (Boyd and Vandenberghe, section 7.5.2 and exercise 5.10).
title: D-optimal design
parameters:
  v[i in p]: vector(n)
variables:
  x: vector(p)
minimize: -log_det(sum(x[i] * v[i] * v[i]' for i in p))
subject_to:
  - x >= 0
  - sum(x) == 1
