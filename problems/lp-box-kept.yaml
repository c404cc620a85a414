# A linear program whose box stays inside the inner minimisation (Boyd and Vandenberghe, section 5.7.3).
title: Linear program with a kept box
parameters:
  A: matrix(p, n)
  b: vector(p)
  c, l, u: vector(n)
assume:
  - l <= u
variables:
  x: vector(n)
minimize: c' * x
subject_to:
  nu: A*x == b
  box: l <= x <= u
keep: [box]
