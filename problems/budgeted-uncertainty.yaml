# The worst case of one row under a budget of uncertainty (Bertsimas and Sim, The Price of Robustness, 2004).
title: Worst case under a budget of uncertainty
parameters:
  a, x: vector(n)
  ahat: nonnegative vector(n)
  Gamma: nonnegative
variables:
  z: vector(n)
maximize: a' * x + sum(ahat[j] * abs(x[j]) * z[j] for j in n)
subject_to:
  - sum(z[j] for j in n) <= Gamma
  - 0 <= z[j] <= 1 for j in n
