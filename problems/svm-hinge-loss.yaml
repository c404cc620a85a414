# The SVM as regularised hinge loss, with the dual used by dual coordinate ascent (Shalev-Shwartz and Zhang, 2013).
title: SVM as regularised hinge loss
parameters:
  x[i in n]: vector(d)
  y[i in n]: sign
  lambda: positive
variables:
  w: vector(d)
minimize: mean(max(0, 1 - y[i] * dot(w, x[i])) for i in n) + lambda/2 * sum_squares(w)
