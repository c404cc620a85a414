title: A Schur complement and a stacked norm
parameters:
  A: matrix(m, n)
  b: vector(m)
  c: vector(n)
variables:
  X: symmetric matrix(n, n)
  x: vector(n)
  t: scalar
minimize: trace(X) + c' * x + t
subject_to:
  Z: "[[X, x], [x', 1]] >> 0"
  lambda: norm([A*x - b, 1]) <= t
  nu: X[j, j] == 1 for j in n
