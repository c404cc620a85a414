# The theta number of a graph (Lovász, On the Shannon Capacity of a Graph, 1979).
title: Lovász theta number
sets:
  E: subset(n, n)
variables:
  X: symmetric matrix(n, n)
maximize: sum(X[i, j] for i in n, j in n)
subject_to:
  t: trace(X) == 1
  y: X[i, j] == 0 for (i, j) in E
  Z: X >> 0
