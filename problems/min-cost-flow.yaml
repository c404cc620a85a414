# Minimum-cost flow with capacities.
title: Minimum-cost flow
sets:
  E: subset(V, V)
parameters:
  c[(u, v) in E]: scalar
  cap[(u, v) in E]: positive
  s: vector(V)
assume:
  - sum(s) == 0
variables:
  f[(u, v) in E]: nonnegative
minimize: sum(c[u, v] * f[u, v] for (u, v) in E)
subject_to:
  pi: sum(f[v, w] for w in V if (v, w) in E) - sum(f[u, v] for u in V if (u, v) in E) == s[v] for v in V
  mu: f[u, v] <= cap[u, v] for (u, v) in E
