# One weight vector a class and one slack an example; the true label y[i] is an index.
title: Multiclass SVM
parameters:
  x[i in n]: vector(p)
  y[i in n]: member(K)
  lambda: positive
variables:
  w[k in K]: vector(p)
  xi: vector(n)
minimize: lambda/2 * sum(norm(w[k])^2 for k in K) + 1/n * sum(xi)
subject_to:
  alpha: xi[i] >= (1 if k != y[i]) + w[k]' * x[i] - w[y[i]]' * x[i] for i in n, k in K
