# The box of greatest volume, with a corner at the origin, inside a polyhedron with nonnegative normals.
title: Largest inscribed box
parameters:
  A: positive matrix(m, n)
  b: positive vector(m)
variables:
  x: vector(n)
maximize: geo_mean(x)
subject_to:
  lambda: A*x <= b
