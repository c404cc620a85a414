# Named problems from optimisation, statistics, learning, control and operations research.
# Beside each problem: the variables of its dual, whether that is only a bound, or why there is no closed form.

basis-pursuit:
  parameters: {A: 'matrix(m, n)', b: vector(m)}
  variables: {x: vector(n)}
  minimize: norm(x, 1)
  subject_to:
  - A*x == b
  expect: {dual_variables: nu}

dantzig:
  parameters: {A: 'matrix(m, n)', b: vector(m), delta: positive}
  variables: {x: vector(n)}
  minimize: norm(x, 1)
  subject_to:
  - "norm(A' * (A*x - b), inf) <= delta"
  expect: {dual_variables: nu}

huber-reg:
  parameters: {A: 'matrix(m, n)', b: vector(m), M: positive, lambda: positive}
  variables: {x: vector(n)}
  minimize: sum(huber(A*x - b, M)) + lambda*norm(x, 1)
  expect: {dual_variables: nu}

quantile:
  parameters: {X: 'matrix(n, p)', y: vector(n), tau: positive}
  assume: [tau < 1]
  variables: {beta: vector(p)}
  where: {r: y - X*beta}
  minimize: sum(tau*pos(r) + (1 - tau)*pos(-r))
  expect: {dual_variables: nu}

quantile2:
  parameters: {X: 'matrix(n, p)', y: vector(n), tau: positive}
  assume: [tau < 1]
  variables: {beta: vector(p)}
  minimize: "sum(max(tau*(y[i] - X[i]'*beta), (tau - 1)*(y[i] - X[i]'*beta)) for i in n)"
  expect: {dual_variables: alpha}

ridge:
  parameters: {X: 'matrix(n, p)', y: vector(n), lambda: positive}
  variables: {w: vector(p)}
  minimize: 1/2*norm(X*w - y)^2 + lambda/2*norm(w)^2
  expect: {dual_variables: nu}

nnls:
  parameters: {A: 'matrix(m, n)', b: vector(m)}
  variables: {x: vector(n)}
  minimize: 1/2*norm(A*x - b)^2
  subject_to:
  - x >= 0
  expect: {dual_variables: nu}

gen-lasso:
  parameters: {D: 'matrix(m, n)', y: vector(n), lambda: positive}
  variables: {x: vector(n)}
  minimize: 1/2*norm(y - x)^2 + lambda*norm(D*x, 1)
  expect: {dual_variables: nu}

fused:
  parameters: {y: vector(n), 'l1, l2': positive}
  variables: {x: vector(n)}
  minimize: 1/2*sum_squares(y - x) + l1*norm(x, 1) + l2*sum(abs(x[i+1] - x[i]) for i in 1..n-1)
  expect: {dual_variables: nu eta}

trend:
  parameters: {y: vector(n), lambda: positive}
  assume: [n >= 3]
  variables: {x: vector(n)}
  minimize: 1/2*sum_squares(y - x) + lambda*sum(abs(x[t-1] - 2*x[t] + x[t+1]) for t in 2..n-1)
  expect: {dual_variables: nu}

tv-slices:
  parameters: {y: vector(n), lambda: positive}
  assume: [n >= 2]
  variables: {x: vector(n)}
  minimize: 1/2*sum_squares(y - x) + lambda*norm(x[2..n] - x[1..n-1], 1)
  expect: {dual_variables: nu}

tv2d:
  parameters: {Y: 'matrix(m, n)', lambda: positive}
  variables: {X: 'matrix(m, n)'}
  minimize: 1/2*norm(X - Y, fro)^2 + lambda*sum(norm([X[i+1, j] - X[i, j], X[i, j+1] - X[i, j]]) for i in 1..m-1, j in 1..n-1)
  expect: {dual_variables: nu1 nu2}

one-class:
  parameters: {'x[i in n]': vector(p), nu: positive}
  variables: {w: vector(p), xi: vector(n), rho: scalar}
  minimize: 1/2*norm(w)^2 + 1/(nu*n)*sum(xi) - rho
  subject_to:
  - "w'*x[i] >= rho - xi[i] for i in n"
  - xi >= 0
  expect: {dual_variables: lambda}

nu-svm:
  parameters: {'x[i in n]': vector(p), y: sign vector(n), nu: positive}
  variables: {w: vector(p), b: scalar, xi: vector(n), rho: scalar}
  minimize: 1/2*norm(w)^2 - nu*rho + 1/n*sum(xi)
  subject_to:
  - "y[i]*(w'*x[i] + b) >= rho - xi[i] for i in n"
  - xi >= 0
  - rho >= 0
  expect: {dual_variables: lambda}

svdd:
  parameters: {'x[i in n]': vector(p), C: positive}
  variables: {c: vector(p), R: scalar, xi: vector(n)}
  minimize: R + C*sum(xi)
  subject_to:
  - alpha: norm(x[i] - c)^2 <= R + xi[i] for i in n
  - xi >= 0
  expect: {dual_variables: alpha}

meb:
  parameters: {'x[i in n]': vector(p)}
  variables: {c: vector(p), R: scalar}
  minimize: R
  subject_to:
  - norm(x[i] - c)^2 <= R for i in n
  expect: {dual_variables: lambda}

meb2:
  parameters: {'x[i in n]': vector(p)}
  variables: {c: vector(p)}
  minimize: max(norm(x[i] - c) for i in n)
  expect: {dual_variables: nu}

ls-svm:
  parameters: {'x[i in n]': vector(p), y: sign vector(n), gamma: positive}
  variables: {w: vector(p), b: scalar, e: vector(n)}
  minimize: "1/2*w'*w + gamma/2*sum(e^2)"
  subject_to:
  - "y[i]*(w'*x[i] + b) == 1 - e[i] for i in n"
  expect: {dual_variables: nu}

lpboost:
  parameters: {H: 'matrix(m, n)', y: sign vector(m), D: positive}
  variables: {a: nonnegative vector(n), xi: nonnegative vector(m), rho: scalar}
  maximize: rho - D*sum(xi)
  subject_to:
  - "y[i]*(H[i]'*a) + xi[i] >= rho for i in m"
  - sum(a) == 1
  expect: {dual_variables: lambda nu}

adaboost:
  parameters: {M: 'matrix(m, n)'}
  variables: {w: nonnegative vector(n)}
  minimize: log(sum(exp(-M*w)))
  expect: {dual_variables: alpha}

exp-loss:
  parameters: {M: 'matrix(m, n)', T: positive}
  variables: {w: vector(n)}
  minimize: sum(exp(-M*w))
  subject_to:
  - norm(w, 1) <= T
  expect: {dual_variables: alpha}

l1-logistic:
  parameters: {X: 'matrix(n, p)', y: sign vector(n), lambda: positive}
  variables: {w: vector(p), b: scalar}
  minimize: "mean(log(1 + exp(-y[i]*(X[i]'*w + b))) for i in n) + lambda*norm(w, 1)"
  expect: {dual_variables: alpha}

crammer:
  parameters: {'x[i in n]': vector(p), 'y[i in n]': member(K), C: positive}
  variables: {'w[k in K]': vector(p), xi: vector(n)}
  minimize: 1/2*sum(norm(w[k])^2 for k in K) + C*sum(xi)
  subject_to:
  - "w[y[i]]'*x[i] - w[k]'*x[i] >= (1 if k != y[i]) - xi[i] for i in n, k in K"
  expect: {dual_variables: lambda}

weston:
  parameters: {'x[i in n]': vector(p), 'y[i in n]': member(K), C: positive}
  variables: {W: 'matrix(K, p)'}
  minimize: "1/2*norm(W, fro)^2 + C*sum(pos(1 + W[k]'*x[i] - W[y[i]]'*x[i]) for i in n, k in K if k != y[i])"
  expect: {dual_variables: alpha}

max-flow:
  sets: {E: 'subset(V, V)'}
  parameters: {'c[(u, v) in E]': nonnegative, 's, t': member(V)}
  assume: [s != t]
  variables: {'f[(u, v) in E]': nonnegative, F: scalar}
  maximize: F
  subject_to:
  - sum(f[u, v] for v in V if (u, v) in E) - sum(f[v, u] for v in V if (v, u) in E) == (F if u == s) - (F if u == t) for u in V
  - f[u, v] <= c[u, v] for (u, v) in E
  expect: {dual_variables: nu lambda}

max-flow2:
  sets: {E: 'subset(V, V)'}
  parameters: {'c[(u, v) in E]': nonnegative, 's, t': member(V)}
  assume: [s != t]
  variables: {'f[(u, v) in E]': scalar}
  maximize: sum(f[s, v] for v in V if (s, v) in E) - sum(f[v, s] for v in V if (v, s) in E)
  subject_to:
  - sum(f[u, v] for v in V if (u, v) in E) == sum(f[v, u] for v in V if (v, u) in E) for u in V if u != s and u != t
  - 0 <= f[u, v] <= c[u, v] for (u, v) in E
  expect: {dual_variables: nu lambda}

multicommodity:
  sets: {E: 'subset(V, V)'}
  parameters: {'c[(u, v) in E]': scalar, 'cap[(u, v) in E]': positive, b: 'matrix(K, V)'}
  variables: {'f[k in K, (u, v) in E]': nonnegative}
  minimize: sum(c[u, v]*f[k, u, v] for k in K, (u, v) in E)
  subject_to:
  - sum(f[k, u, v] for v in V if (u, v) in E) - sum(f[k, v, u] for v in V if (v, u) in E) == b[k, u] for k in K, u in V
  - sum(f[k, u, v] for k in K) <= cap[u, v] for (u, v) in E
  expect: {dual_variables: nu lambda}

set-cover:
  sets: {'S[j in m]': subset(n)}
  parameters: {c: nonnegative vector(m)}
  variables: {x: nonnegative vector(m)}
  minimize: "c'*x"
  subject_to:
  - sum(x[j] for j in m if i in S[j]) >= 1 for i in n
  expect: {dual_variables: lambda}

vertex-cover:
  sets: {E: 'subset(V, V)'}
  parameters: {w: nonnegative vector(V)}
  variables: {x: vector(V)}
  minimize: "w'*x"
  subject_to:
  - x[u] + x[v] >= 1 for (u, v) in E
  - x >= 0
  expect: {dual_variables: lambda}

mdp:
  parameters: {'P[s in S, a in A]': nonnegative vector(S), r: 'matrix(S, A)', gamma: positive, mu0: positive vector(S)}
  variables: {v: vector(S)}
  minimize: "mu0'*v"
  subject_to:
  - "v[s] >= r[s, a] + gamma*P[s, a]'*v for s in S, a in A"
  expect: {dual_variables: lambda}

sinkhorn:
  parameters: {C: 'matrix(m, n)', a: positive vector(m), b: positive vector(n), eps: positive}
  variables: {P: 'matrix(m, n)'}
  minimize: dot(C, P) + eps*sum(P[i, j]*(log(P[i, j]) - 1) for i in m, j in n)
  subject_to:
  - f: P*ones(n) == a
  - g: "P'*ones(m) == b"
  expect: {dual_variables: f g}

unbalanced:
  parameters: {C: 'matrix(m, n)', a: positive vector(m), b: positive vector(n), rho: positive}
  variables: {P: 'nonnegative matrix(m, n)'}
  minimize: "dot(C, P) + rho*sum(kl_div(P*ones(n), a)) + rho*sum(kl_div(P'*ones(m), b))"
  expect: {dual_variables: nu u}

barycentre:
  parameters: {C: 'matrix(n, n)', 'p[k in K]': positive vector(n), w: positive vector(K)}
  variables: {'P[k in K]': 'nonnegative matrix(n, n)', q: vector(n)}
  minimize: sum(w[k]*dot(C, P[k]) for k in K)
  subject_to:
  - P[k]*ones(n) == p[k] for k in K
  - "P[k]'*ones(n) == q for k in K"
  expect: {dual_variables: nu eta}

num:
  parameters: {R: 'nonnegative matrix(L, S)', c: positive vector(L), w: positive vector(S)}
  variables: {x: vector(S)}
  maximize: sum(w[s]*log(x[s]) for s in S)
  subject_to:
  - R*x <= c
  expect: {dual_variables: lambda}

alpha-fair:
  parameters: {R: 'nonnegative matrix(L, S)', c: positive vector(L), a: positive}
  assume: [a < 1]
  variables: {x: vector(S)}
  maximize: sum(x[s]^(1 - a)/(1 - a) for s in S)
  subject_to:
  - R*x <= c
  expect: {dual_variables: lambda}

alpha-fair2:
  parameters: {R: 'nonnegative matrix(L, S)', c: positive vector(L), a: positive}
  assume: [a > 1]
  variables: {x: vector(S)}
  maximize: sum(x[s]^(1 - a)/(1 - a) for s in S)
  subject_to:
  - R*x <= c
  expect: {dual_variables: lambda}

dispatch:
  parameters: {a: positive vector(n), 'b, lo, hi': vector(n), D: scalar}
  assume: [lo <= hi]
  variables: {p: vector(n)}
  minimize: sum(a[i]*p[i]^2 + b[i]*p[i] for i in n)
  subject_to:
  - sum(p) == D
  - lo <= p <= hi
  expect: {dual_variables: nu lambda mu}

dispatch-keep:
  parameters: {a: positive vector(n), 'b, lo, hi': vector(n), D: scalar}
  assume: [lo <= hi]
  variables: {p: vector(n)}
  minimize: sum(a[i]*p[i]^2 + b[i]*p[i] for i in n)
  subject_to:
  - lambda: sum(p) == D
  - box: lo <= p <= hi
  keep: [box]
  expect: {dual_variables: lambda nu}

lot-sizing:
  parameters: {'c, h': nonnegative vector(T), d: nonnegative vector(T), s0: nonnegative, cap: positive}
  variables: {'x[t in T]': nonnegative, 's[t in 0..T]': nonnegative}
  minimize: sum(c[t]*x[t] + h[t]*s[t] for t in T)
  subject_to:
  - s[t] == s[t-1] + x[t] - d[t] for t in T
  - s[0] == s0
  - x <= cap
  expect: {dual_variables: nu eta lambda}

battery:
  parameters: {price: vector(T), 'eta, E, P': positive}
  variables: {'c, d': vector(T), 's[t in 0..T]': scalar}
  maximize: "price'*(d - c)"
  subject_to:
  - s[t] == s[t-1] + eta*c[t] - d[t]/eta for t in 1..T
  - 0 <= s[t] <= E for t in 0..T
  - 0 <= c <= P
  - 0 <= d <= P
  - s[0] == s[T]
  expect: {dual_variables: nu lambda mu alpha theta}

ufl:
  parameters: {f: nonnegative vector(m), c: 'nonnegative matrix(m, n)'}
  variables: {x: 'nonnegative matrix(m, n)', y: nonnegative vector(m)}
  minimize: "f'*y + sum(c[i, j]*x[i, j] for i in m, j in n)"
  subject_to:
  - v: sum(x[i, j] for i in m) == 1 for j in n
  - w: x[i, j] <= y[i] for i in m, j in n
  expect: {dual_variables: v w}

ufl-lagr:
  parameters: {f: nonnegative vector(m), c: 'nonnegative matrix(m, n)'}
  variables: {x: 'binary matrix(m, n)', y: binary vector(m)}
  minimize: "f'*y + sum(c[i, j]*x[i, j] for i in m, j in n)"
  subject_to:
  - v: sum(x[i, j] for i in m) == 1 for j in n
  - w: x[i, j] <= y[i] for i in m, j in n
  keep: [w]
  expect: {dual_variables: v, bound: true}

gap:
  parameters: {c: 'matrix(m, n)', a: 'nonnegative matrix(m, n)', b: positive vector(m)}
  variables: {x: 'binary matrix(m, n)'}
  minimize: dot(c, x)
  subject_to:
  - one: sum(x[i, j] for i in m) == 1 for j in n
  - mu: sum(a[i, j]*x[i, j] for j in n) <= b[i] for i in m
  keep: [one]
  expect: {dual_variables: mu, bound: true}

cvar:
  parameters: {R: 'matrix(S, n)', beta: positive, mu: vector(n), r: scalar}
  assume: [beta < 1]
  variables: {x: vector(n), t: scalar}
  minimize: t + 1/((1 - beta)*S)*sum(pos(-R*x - t))
  subject_to:
  - "mu'*x >= r"
  - sum(x) == 1
  - x >= 0
  expect: {dual_variables: lambda nu gamma}

mean-var:
  parameters: {mu: vector(n), Sigma: 'pd matrix(n, n)', gamma: positive}
  variables: {x: vector(n)}
  maximize: "mu'*x - gamma/2*x'*Sigma*x"
  subject_to:
  - sum(x) == 1
  - x >= 0
  expect: {dual_variables: nu lambda}

mean-std:
  parameters: {mu: vector(n), Sigma: 'psd matrix(n, n)', k: positive}
  variables: {x: nonnegative vector(n)}
  maximize: "mu'*x - k*sqrt(x'*Sigma*x)"
  subject_to:
  - sum(x) == 1
  expect: {dual_variables: nu z}

impact:
  parameters: {'mu, x0': vector(n), Sigma: 'pd matrix(n, n)', k: positive vector(n)}
  variables: {x: vector(n)}
  maximize: "mu'*x - x'*Sigma*x - sum(k[i]*abs(x[i] - x0[i])^1.5 for i in n)"
  subject_to:
  - sum(x) == 1
  expect: {dual_variables: nu u}

risk-parity:
  parameters: {Sigma: 'pd matrix(n, n)', b: positive vector(n)}
  variables: {x: vector(n)}
  minimize: "1/2*x'*Sigma*x - b'*log(x)"
  expect: {dual_variables: mu}

robust-lp:
  parameters: {c: vector(n), 'a[i in m]': vector(n), 'P[i in m]': 'matrix(n, k)', b: vector(m)}
  variables: {x: vector(n)}
  minimize: "c'*x"
  subject_to:
  - "a[i]'*x + norm(P[i]'*x) <= b[i] for i in m"
  expect: {dual_variables: lambda nu}

two-stage:
  parameters: {c: vector(n), p: positive vector(S), 'q[s in S]': vector(k), A: 'matrix(m, n)', b: vector(m), 'T[s in S]': 'matrix(r, n)', W: 'matrix(r, k)', 'h[s in S]': vector(r)}
  variables: {x: nonnegative vector(n), 'y[s in S]': nonnegative vector(k)}
  minimize: "c'*x + sum(p[s]*q[s]'*y[s] for s in S)"
  subject_to:
  - A*x == b
  - T[s]*x + W*y[s] == h[s] for s in S
  expect: {dual_variables: nu eta}

newsvendor:
  parameters: {'c, r': positive, d: nonnegative vector(S), p: nonnegative vector(S)}
  variables: {q: nonnegative}
  maximize: -c*q + r*sum(p[s]*min(q, d[s]) for s in S)
  expect: {dual_variables: mu}

trust-region:
  parameters: {A: 'symmetric matrix(n, n)', b: vector(n)}
  variables: {x: vector(n)}
  minimize: "x'*A*x + 2*b'*x"
  subject_to:
  - "x'*x <= 1"
  expect: {dual_variables: lambda, bound: true}

trust-norm:
  parameters: {A: 'symmetric matrix(n, n)', b: vector(n), Delta: positive}
  variables: {x: vector(n)}
  minimize: "1/2*x'*A*x + b'*x"
  subject_to:
  - norm(x) <= Delta
  expect: {stuck: 'it stands in several nonlinear terms at once, or in a product of unknowns'}

rayleigh:
  parameters: {A: 'symmetric matrix(n, n)', B: 'pd matrix(n, n)'}
  variables: {x: vector(n)}
  maximize: "x'*A*x"
  subject_to:
  - "x'*B*x == 1"
  expect: {dual_variables: nu, bound: true}

sphere-ls:
  parameters: {A: 'matrix(m, n)', b: vector(m)}
  variables: {x: vector(n)}
  minimize: norm(A*x - b)^2
  subject_to:
  - norm(x)^2 == 1
  expect: {dual_variables: nu, bound: true}

boolean-ls:
  parameters: {A: 'matrix(m, n)', b: vector(m)}
  variables: {x: vector(n)}
  minimize: norm(A*x - b)^2
  subject_to:
  - x[i]^2 == 1 for i in n
  expect: {dual_variables: nu, bound: true}

maxcut:
  sets: {E: 'subset(n, n)'}
  parameters: {'w[(i, j) in E]': nonnegative}
  variables: {x: vector(n)}
  maximize: 1/2*sum(w[i, j]*(1 - x[i]*x[j]) for (i, j) in E)
  subject_to:
  - x[i]^2 == 1 for i in n
  expect: {dual_variables: nu, bound: true}

maxcut-sign:
  parameters: {L: 'symmetric matrix(n, n)'}
  variables: {x: sign vector(n)}
  maximize: "1/4*x'*L*x"
  expect: {stuck: 'a nonlinear term couples its entries, so the best vertex has no formula'}

maxcut-sdp:
  parameters: {L: 'symmetric matrix(n, n)'}
  variables: {X: 'psd matrix(n, n)'}
  maximize: 1/4*trace(L*X)
  subject_to:
  - diag(X) == 1
  expect: {dual_variables: nu}

stiefel:
  parameters: {A: 'symmetric matrix(n, n)'}
  variables: {X: 'matrix(n, k)'}
  minimize: "trace(X'*A*X)"
  subject_to:
  - "X'*X == eye(k)"
  expect: {stuck: its quadratic terms couple its entries along more than one index}

qcqp-convex:
  parameters: {P0: 'pd matrix(n, n)', q0: vector(n), 'P[i in m]': 'psd matrix(n, n)', 'q[i in m]': vector(n), r: vector(m)}
  variables: {x: vector(n)}
  minimize: "1/2*x'*P0*x + q0'*x"
  subject_to:
  - "1/2*x'*P[i]*x + q[i]'*x + r[i] <= 0 for i in m"
  expect: {dual_variables: lambda}

glasso-off:
  parameters: {S: 'psd matrix(n, n)', rho: positive}
  variables: {X: 'symmetric matrix(n, n)'}
  minimize: -log_det(X) + trace(S*X) + rho*sum(abs(X[i, j]) for i in n, j in n if i != j)
  expect: {dual_variables: nu}

covsel:
  sets: {E: 'subset(n, n)'}
  parameters: {S: 'pd matrix(n, n)'}
  variables: {X: 'pd matrix(n, n)'}
  maximize: log(det(X)) - trace(S*X)
  subject_to:
  - X[i, j] == 0 for (i, j) in E
  expect: {dual_variables: nu}

rpca:
  parameters: {M: 'matrix(m, n)', lambda: positive}
  variables: {'L, S': 'matrix(m, n)'}
  minimize: norm(L, nuc) + lambda*sum(abs(S))
  subject_to:
  - L + S == M
  expect: {dual_variables: Z}

svt:
  parameters: {Y: 'matrix(m, n)', tau: positive}
  variables: {X: 'matrix(m, n)'}
  minimize: 1/2*norm(X - Y, fro)^2 + tau*norm(X, nuc)
  expect: {dual_variables: Z}

spectral-min:
  parameters: {A0: 'matrix(p, q)', 'A[i in n]': 'matrix(p, q)'}
  variables: {x: vector(n)}
  minimize: norm(A0 + sum(x[i]*A[i] for i in n), 2)
  expect: {dual_variables: Z}

spectral-lmi:
  parameters: {A0: 'matrix(p, q)', 'A[i in n]': 'matrix(p, q)'}
  variables: {x: vector(n), t: scalar}
  where: {M: 'A0 + sum(x[i]*A[i] for i in n)'}
  minimize: t
  subject_to:
  - "[[t*eye(p), M], [M', t*eye(q)]] >> 0"
  expect: {dual_variables: Z11 Z12 Z22}

lmi:
  parameters: {c: vector(n), G: 'symmetric matrix(k, k)', 'F[i in n]': 'symmetric matrix(k, k)'}
  variables: {x: vector(n)}
  minimize: "c'*x"
  subject_to:
  - sum(x[i]*F[i] for i in n) + G << 0
  expect: {dual_variables: Z}

e-design:
  parameters: {'v[i in p]': vector(n)}
  variables: {x: vector(p)}
  maximize: "lambda_min(sum(x[i]*v[i]*v[i]' for i in p))"
  subject_to:
  - x >= 0
  - sum(x) == 1
  expect: {dual_variables: nu Z}

c-design:
  parameters: {'v[i in p]': vector(n), c: vector(n)}
  variables: {x: nonnegative vector(p)}
  minimize: "matrix_frac(c, sum(x[i]*v[i]*v[i]' for i in p))"
  subject_to:
  - sum(x) == 1
  expect: {dual_variables: nu Z alpha}

sparse-pca:
  parameters: {S: 'psd matrix(n, n)', rho: positive}
  variables: {X: 'psd matrix(n, n)'}
  maximize: trace(S*X) - rho*sum(abs(X))
  subject_to:
  - trace(X) == 1
  expect: {dual_variables: nu Z}

fmmc:
  sets: {E: 'subset(n, n)'}
  variables: {P: 'symmetric matrix(n, n)'}
  minimize: norm(P - ones(n, n)/n, 2)
  subject_to:
  - P*ones(n) == 1
  - P >= 0
  - P[i, j] == 0 for i in n, j in n if (i, j) not in E and i != j
  expect: {dual_variables: nu Z eta}

mvu:
  sets: {E: 'subset(n, n)'}
  parameters: {'d[(i, j) in E]': positive}
  variables: {K: 'psd matrix(n, n)'}
  maximize: trace(K)
  subject_to:
  - K[i, i] - 2*K[i, j] + K[j, j] <= d[i, j] for (i, j) in E
  - sum(K) == 0
  expect: {dual_variables: lambda nu}

psd-proj:
  parameters: {C: 'symmetric matrix(n, n)'}
  variables: {X: 'symmetric matrix(n, n)'}
  minimize: 1/2*norm(X - C, fro)^2
  subject_to:
  - X >> 0
  expect: {dual_variables: Z}

psd-proj2:
  parameters: {C: 'symmetric matrix(n, n)', 'A[i in m]': 'symmetric matrix(n, n)', b: vector(m)}
  variables: {X: 'psd matrix(n, n)'}
  minimize: 1/2*norm(X - C, fro)^2
  subject_to:
  - trace(A[i]*X) == b[i] for i in m
  expect: {dual_variables: nu Z}

kmeans-sdp:
  parameters: {D: 'symmetric matrix(n, n)', k: positive}
  variables: {X: 'psd nonnegative matrix(n, n)'}
  minimize: dot(D, X)
  subject_to:
  - X*ones(n) == 1
  - trace(X) == k
  expect: {dual_variables: nu eta Z}

mimo:
  parameters: {H: 'matrix(m, n)', P: positive}
  variables: {Q: 'psd matrix(n, n)'}
  maximize: "log_det(eye(m) + H*Q*H')"
  subject_to:
  - trace(Q) <= P
  expect: {dual_variables: lambda Z}

mpc:
  parameters: {A: 'matrix(n, n)', B: 'matrix(n, m)', Q: 'pd matrix(n, n)', R: 'pd matrix(m, m)', x0: vector(n), umax: positive}
  variables: {'x[t in 0..T]': vector(n), 'u[t in 0..T-1]': vector(m)}
  minimize: "sum(x[t]'*Q*x[t] + u[t]'*R*u[t] for t in 0..T-1) + x[T]'*Q*x[T]"
  subject_to:
  - x[t+1] == A*x[t] + B*u[t] for t in 0..T-1
  - x[0] == x0
  - norm(u[t], inf) <= umax for t in 0..T-1
  expect: {dual_variables: nu eta phi}

lqr-qf:
  parameters: {A: 'matrix(n, n)', B: 'matrix(n, m)', 'Q, Qf': 'pd matrix(n, n)', R: 'pd matrix(m, m)', x0: vector(n)}
  variables: {'x[t in 0..T]': vector(n), 'u[t in 0..T-1]': vector(m)}
  minimize: "1/2*sum(x[t]'*Q*x[t] + u[t]'*R*u[t] for t in 0..T-1) + 1/2*x[T]'*Qf*x[T]"
  subject_to:
  - x[t+1] == A*x[t] + B*u[t] for t in 0..T-1
  - x[0] == x0
  expect: {dual_variables: nu eta}

kalman:
  parameters: {A: 'matrix(n, n)', C: 'matrix(p, n)', 'y[t in T]': vector(p), tau: positive}
  variables: {'x[t in T]': vector(n)}
  minimize: sum(norm(y[t] - C*x[t])^2 for t in T) + tau*sum(norm(x[t+1] - A*x[t])^2 for t in 1..T-1)
  expect: {dual_variables: nu eta}

consensus:
  parameters: {'A[i in N]': 'matrix(m, n)', 'b[i in N]': vector(m)}
  variables: {'x[i in N]': vector(n), z: vector(n)}
  minimize: sum(1/2*norm(A[i]*x[i] - b[i])^2 for i in N)
  subject_to:
  - x[i] == z for i in N
  expect: {dual_variables: u}

convex-clust:
  parameters: {'a[i in n]': vector(p), gamma: positive}
  variables: {'x[i in n]': vector(p)}
  minimize: 1/2*sum(norm(x[i] - a[i])^2 for i in n) + gamma*sum(norm(x[i] - x[j]) for i in n, j in n if i < j)
  expect: {dual_variables: nu}

multitask:
  parameters: {X: 'matrix(n, p)', Y: 'matrix(n, k)', lambda: positive}
  variables: {W: 'matrix(p, k)'}
  minimize: 1/2*norm(X*W - Y, fro)^2 + lambda*sum(norm(W[j]) for j in p)
  expect: {dual_variables: Z}

poly-dist:
  parameters: {A1: 'matrix(m, n)', b1: vector(m), A2: 'matrix(k, n)', b2: vector(k)}
  variables: {'x, y': vector(n)}
  minimize: norm(x - y)
  subject_to:
  - A1*x <= b1
  - A2*y <= b2
  expect: {dual_variables: lambda mu}

pnorm:
  parameters: {A: 'matrix(m, n)', b: vector(m), p: scalar}
  assume: [p > 1]
  variables: {x: vector(n)}
  minimize: 1/p*norm(x, p)^p
  subject_to:
  - A*x == b
  expect: {dual_variables: nu}

norm1sq:
  parameters: {A: 'matrix(m, n)', b: vector(m)}
  variables: {x: vector(n)}
  minimize: 1/2*norm(x, 1)^2
  subject_to:
  - A*x == b
  expect: {dual_variables: nu}

cubic-reg:
  parameters: {g: vector(n), H: 'psd matrix(n, n)', M: positive}
  variables: {s: vector(n)}
  minimize: "g'*s + 1/2*s'*H*s + M/6*norm(s)^3"
  expect: {dual_variables: z}

delay:
  parameters: {A: 'matrix(n, m)', s: vector(n), c: positive vector(m)}
  variables: {x: nonnegative vector(m)}
  minimize: sum(x[j]/(c[j] - x[j]) for j in m)
  subject_to:
  - A*x == s
  expect: {dual_variables: nu mu}

neyman:
  parameters: {'c, a': positive vector(n), B: positive}
  variables: {x: positive vector(n)}
  minimize: sum(c[i]/x[i] for i in n)
  subject_to:
  - "a'*x <= B"
  expect: {dual_variables: lambda}

cobb:
  parameters: {'a, p': positive vector(n), w: positive}
  variables: {x: vector(n)}
  maximize: geo_mean(x)
  subject_to:
  - "p'*x <= w"
  expect: {dual_variables: lambda}

cobb2:
  parameters: {'p, q, w': positive}
  variables: {'x, y': nonnegative}
  maximize: x^(1/3)*y^(2/3)
  subject_to:
  - p*x + q*y <= w
  expect: {dual_variables: lambda}

sqrtxy:
  variables: {'x, y': nonnegative}
  maximize: sqrt(x)*sqrt(y)
  subject_to:
  - x + 2*y <= 4
  expect: {dual_variables: lambda}

search:
  parameters: {'p, a': positive vector(n), T: positive}
  variables: {x: nonnegative vector(n)}
  maximize: sum(p[i]*(1 - exp(-a[i]*x[i])) for i in n)
  subject_to:
  - sum(x) <= T
  expect: {dual_variables: lambda alpha}

bandwidth:
  parameters: {g: positive vector(n), 'P, W': positive}
  variables: {'p, w': nonnegative vector(n)}
  maximize: sum(w[i]*log(1 + g[i]*p[i]/w[i]) for i in n)
  subject_to:
  - sum(p) <= P
  - sum(w) <= W
  expect: {dual_variables: lambda mu eta}

emp-lik:
  parameters: {'g[i in n]': vector(k)}
  variables: {w: vector(n)}
  maximize: sum(log(n*w))
  subject_to:
  - sum(w) == 1
  - sum(w[i]*g[i] for i in n) == 0
  expect: {dual_variables: nu eta}

wasserstein-dro:
  parameters: {l: vector(m), d: 'nonnegative matrix(n, m)', eps: positive}
  variables: {P: 'nonnegative matrix(n, m)'}
  maximize: sum(P[i, j]*l[j] for i in n, j in m)
  subject_to:
  - sum(P[i]) == 1/n for i in n
  - dot(d, P) <= eps
  expect: {dual_variables: nu lambda}

tv-dro:
  parameters: {l: vector(n), q: positive vector(n), eps: positive}
  variables: {p: nonnegative vector(n)}
  maximize: "l'*p"
  subject_to:
  - sum(p) == 1
  - 1/2*norm(p - q, 1) <= eps
  expect: {dual_variables: nu u}

hellinger:
  parameters: {l: vector(n), q: positive vector(n), eps: positive}
  variables: {p: nonnegative vector(n)}
  maximize: "l'*p"
  subject_to:
  - sum(p) == 1
  - sum((sqrt(p[i]) - sqrt(q[i]))^2 for i in n) <= eps
  expect: {dual_variables: nu lambda}

burg:
  parameters: {l: vector(n), q: positive vector(n), eps: positive}
  variables: {p: vector(n)}
  maximize: "l'*p"
  subject_to:
  - sum(p) == 1
  - sum(q[i]*log(q[i]/p[i]) for i in n) <= eps
  expect: {dual_variables: nu lambda}

chi-mod:
  parameters: {l: vector(n), q: positive vector(n), eps: positive}
  variables: {p: vector(n)}
  maximize: "l'*p"
  subject_to:
  - sum(p) == 1
  - sum((p[i] - q[i])^2/p[i] for i in n) <= eps
  expect: {dual_variables: nu lambda u}

fermi:
  parameters: {A: 'matrix(m, n)', b: vector(m)}
  variables: {x: vector(n)}
  minimize: sum(x[i]*log(x[i]) + (1 - x[i])*log(1 - x[i]) for i in n)
  subject_to:
  - A*x == b
  expect: {dual_variables: nu}

farkas:
  parameters: {A: 'matrix(m, n)', b: vector(m)}
  variables: {x: vector(n)}
  minimize: '0'
  subject_to:
  - A*x == b
  - x >= 0
  expect: {dual_variables: nu}

barrier:
  parameters: {A: 'matrix(m, n)', b: vector(m), c: vector(n), mu: positive}
  variables: {x: vector(n)}
  minimize: "c'*x - mu*sum(log(x))"
  subject_to:
  - A*x == b
  expect: {dual_variables: nu}

aug-lagr:
  parameters: {A: 'matrix(m, n)', b: vector(m), c: vector(n), rho: positive}
  variables: {x: nonnegative vector(n)}
  minimize: "c'*x + rho/2*norm(A*x - b)^2"
  subject_to:
  - A*x == b
  expect: {dual_variables: nu u}

bundle:
  parameters: {'g[i in m]': vector(n), f: vector(m), xk: vector(n), t: positive}
  variables: {x: vector(n)}
  minimize: "max(f[i] + g[i]'*(x - xk) for i in m) + 1/(2*t)*norm(x - xk)^2"
  expect: {dual_variables: alpha}

mirror:
  parameters: {g: vector(n), q: positive vector(n), eta: positive}
  variables: {x: vector(n)}
  minimize: "eta*g'*x + sum(x[i]*log(x[i]/q[i]) for i in n)"
  subject_to:
  - sum(x) == 1
  expect: {dual_variables: nu}

l1ball:
  parameters: {v: vector(n), z: positive}
  variables: {w: vector(n)}
  minimize: 1/2*norm(w - v)^2
  subject_to:
  - norm(w, 1) <= z
  expect: {dual_variables: nu}

soc-proj:
  parameters: {v: vector(n), s: scalar}
  variables: {x: vector(n), t: scalar}
  minimize: 1/2*norm(x - v)^2 + 1/2*(t - s)^2
  subject_to:
  - norm(x) <= t
  expect: {dual_variables: lambda nu}

corr-eq:
  parameters: {'U, W': 'matrix(m, n)'}
  variables: {p: 'nonnegative matrix(m, n)'}
  maximize: dot(U + W, p)
  subject_to:
  - sum(p) == 1
  - sum(p[i, j]*(U[i, j] - U[k, j]) for j in n) >= 0 for i in m, k in m if i != k
  - sum(p[i, j]*(W[i, j] - W[i, l]) for i in m) >= 0 for j in n, l in n if l != j
  expect: {dual_variables: nu lambda mu}

mkl:
  parameters: {'x[k in K, i in n]': vector(p), y: sign vector(n), C: positive}
  variables: {'w[k in K]': vector(p), b: scalar, xi: nonnegative vector(n)}
  minimize: 1/2*sum(norm(w[k]) for k in K)^2 + C*sum(xi)
  subject_to:
  - "y[i]*(sum(w[k]'*x[k, i] for k in K) + b) >= 1 - xi[i] for i in n"
  expect: {dual_variables: lambda}

cumsum:
  parameters: {c: vector(T), d: nonnegative vector(T)}
  variables: {x: nonnegative vector(T)}
  minimize: "c'*x"
  subject_to:
  - sum(x[s] for s in 1..t) >= sum(d[s] for s in 1..t) for t in T
  expect: {dual_variables: lambda}

staffing:
  parameters: {d: nonnegative vector(T), L: positive integer}
  variables: {x: nonnegative vector(T)}
  minimize: sum(x)
  subject_to:
  - sum(x[s] for s in T if s <= t and s > t - L) >= d[t] for t in T
  expect: {dual_variables: lambda}

ramsey:
  parameters: {beta: positive vector(T), 'R, a0': positive}
  variables: {'c[t in T]': scalar, 'a[t in 1..T+1]': scalar}
  maximize: sum(beta[t]*log(c[t]) for t in T)
  subject_to:
  - a[t+1] == R*(a[t] - c[t]) for t in T
  - a[1] == a0
  - a[T+1] >= 0
  expect: {dual_variables: nu}

discount:
  parameters: {'beta, w': positive}
  variables: {'c[t in T]': scalar}
  maximize: sum(beta^t*sqrt(c[t]) for t in T)
  subject_to:
  - sum(c) <= w
  expect: {dual_variables: lambda}
