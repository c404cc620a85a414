# A linear program over an abstract cone; the multiplier lies in the dual cone.
title: Conic linear program
sets:
  K: cone(m)
parameters:
  A: matrix(m, n)
  b: vector(m)
  c: vector(n)
variables:
  x: vector(n)
minimize: c' * x
subject_to:
  y: A*x - b in K
