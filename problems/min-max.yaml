# Nothing is known of the functions, so the answer is the min-max form with its infimum left standing.
title: The general problem in min-max form
parameters:
  a, b: scalar
functions:
  f: function(vector(n))
  g: function(vector(n))
  h: function(vector(n))
variables:
  x: vector(n)
minimize: f(x)
subject_to:
  lambda: g(x) <= a
  nu: h(x) == b
