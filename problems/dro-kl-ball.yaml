# The worst expected loss over the distributions within a Kullback-Leibler ball.
title: Worst case over a KL ball
parameters:
  loss: vector(n)
  q: positive vector(n)
  rho: positive
assume:
  - sum(q) == 1
variables:
  p: nonnegative vector(n)
maximize: sum(p[i] * loss[i] for i in n)
subject_to:
  lambda: sum(p[i] * log(p[i] / q[i]) for i in n) <= rho
  eta: sum(p) == 1
