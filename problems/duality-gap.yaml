# Convex, but Slater's condition fails: p* = 1 and d* = 0 (Boyd and Vandenberghe, exercise 5.21).
title: A convex problem with a duality gap
variables:
  x, y: scalar
minimize: exp(-x)
subject_to:
  lambda: x^2 / y <= 0
