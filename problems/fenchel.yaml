# Two convex functions left abstract; the dual is written with their conjugates.
title: Fenchel duality
parameters:
  A: matrix(m, n)
functions:
  f: convex(vector(n))
  g: convex(vector(m))
variables:
  x: vector(n)
minimize: f(x) + g(A*x)
