# One unit of flow from node s to node t at the least length; the multipliers are distances.
title: Shortest path
sets:
  E: subset(V, V)
parameters:
  length[(u, v) in E]: positive
  s, t: member(V)
assume:
  - s != t
variables:
  f[(u, v) in E]: nonnegative
minimize: sum(length[u, v] * f[u, v] for (u, v) in E)
subject_to:
  pi: >
    sum(f[v, w] for w in V if (v, w) in E) - sum(f[u, v] for u in V if (u, v) in E)
    == (1 if v == s) - (1 if v == t) for v in V
