"""Random problems whose answers are planted, with each row, each column and the objective in a unit of its own.

A point and multipliers are drawn first, and the data is built so that they meet the KKT conditions. No solver is asked.
"""

import functools

import numpy as np

import dualderive

WIDEST = 9  # a unit is up to this many powers of ten from 1, either way

_COMMON = {"c": "vector(n)", "A": "matrix(m, n)", "b": "vector(m)", "G": "matrix(k, n)", "h": "vector(k)"}
_FUNCTION = {"F": "matrix(r, n)", "f": "vector(r)", "w": "positive vector(r)"}
# The objective's curved part, a further constraint, and their parameters.
_FORMS = {
    "LP": ("", None, {}),
    "QP": (" + x' * P * x / 2", None, {"P": "psd matrix(n, n)"}),
    "second-order cone": ("", "norm(F * x + f) <= d' * x + e", _FUNCTION | {"d": "vector(n)", "e": "scalar"}),
    "quadratic constraint": ("", "x' * P * x <= e", {"P": "pd matrix(n, n)", "e": "scalar"}),
    "exponential": (" + sum(w .* exp(F * x + f))", None, _FUNCTION),
    "logarithm": (" - sum(w .* log(F * x + f))", None, _FUNCTION),
    "power": (" + sum(w .* abs(F * x + f) .^ 3)", None, _FUNCTION),
    "semidefinite": (
        "",
        "S + sum(x[j] * M[j] for j in n) >> 0",
        dict.fromkeys(("S", "M[j in n]"), "symmetric matrix(r, r)"),
    ),
}
KINDS = [*_FORMS, "infeasible LP", "unbounded LP", "infeasible QP", "unbounded QP"]


@functools.cache
def sides(form):
    term, constraint, parameters = _FORMS[form]
    constraints = ["A * x == b", "G * x <= h", *[constraint] * bool(constraint)]
    stated = {"parameters": _COMMON | parameters, "variables": {"x": "vector(n)"}, "minimize": f"c' * x{term}"}
    derivation = dualderive.derive(stated | {"subject_to": constraints})
    return derivation.primal, derivation.dual


def planted(kind, seed):
    """The data, the status and the optimal value."""
    random = np.random.default_rng(seed)
    n = random.integers(2, 13)
    m, k, r = random.integers(1, n), random.integers(1, 2 * n), random.integers(2, 5)

    def matrix(rows):
        return random.normal(size=(rows, n)) * (random.random((rows, n)) < random.choice([0.4, 1]))

    def units(*shape):
        return 10 ** random.uniform(-WIDEST, WIDEST, shape)

    a, g, p = matrix(m), matrix(k), matrix(random.integers(1, n + 1))
    x, active = random.normal(size=n) * (random.random(n) < 0.8), random.random(k) < 0.5
    prices = active * random.random(k) * (random.random(k) < 0.9)
    status = kind.split()[0] if kind.startswith(("infeasible", "unbounded")) else "optimal"
    if status == "unbounded":
        ray = random.uniform(0.5, 2, n) * random.choice([-1, 1], n)
        a, p = (own - np.outer(own @ ray, ray) / (ray @ ray) for own in (a, p))
        g *= -np.sign(g @ ray)[:, None]
    b, h = a @ x, g @ x + ~active * random.random(k)
    gradient, value = a.T @ random.normal(size=m) + g.T @ prices, 0.0
    column, cost, more = units(n), units(), {}
    f_matrix, w, u = random.normal(size=(r, n)), random.uniform(0.5, 2, r), random.uniform(0.5, 2, r)
    f, unit = u - f_matrix @ x, units(r)
    if kind.endswith("QP"):
        gradient, value = gradient + p.T @ p @ x, (p @ x) @ (p @ x) / 2
        more = {"P": cost * p.T @ p * np.outer(column, column)}
    elif kind == "second-order cone":
        d, length = random.normal(size=n), np.linalg.norm(u)
        gradient = gradient + f_matrix.T @ u / length - d
        more = {"F": unit[0] * f_matrix * column, "f": unit[0] * f, "w": w}
        more |= {"d": unit[0] * d * column, "e": unit[0] * (length - d @ x)}
    elif kind == "quadratic constraint":
        p = p.T @ p + np.eye(n)
        gradient = gradient + x.any() * p @ x
        more = {"P": unit[0] * p * np.outer(column, column), "e": unit[0] * (x @ p @ x or 1)}
    elif kind == "exponential":
        gradient, value = gradient + f_matrix.T @ (w * np.exp(u)), w @ np.exp(u)
        more = {"F": f_matrix * column, "f": f + np.log(unit), "w": cost * w / unit}
    elif kind == "logarithm":
        gradient, value = gradient - f_matrix.T @ (w / u), -w @ np.log(unit * u)
        more = {"F": unit[:, None] * f_matrix * column, "f": unit * f, "w": cost * w}
    elif kind == "power":
        gradient, value = gradient + f_matrix.T @ (3 * w * u**2), w @ u**3
        more = {"F": unit[:, None] * f_matrix * column, "f": unit * f, "w": cost * w / unit**3}
    elif kind == "semidefinite":
        basis, slices = np.linalg.qr(random.normal(size=(r, r)))[0], random.normal(size=(n, r, r))
        slices, first, both = slices + slices.mT, np.arange(r) == 0, np.outer(unit, unit) ** 0.5
        slack, price = (basis * u * ~first) @ basis.T, (basis * w * first) @ basis.T
        gradient = gradient - (slices * price).sum(axis=(1, 2))
        constant = (slack + slack.T) / 2 - np.tensordot(x, slices, 1)
        more = {"S": both * constant, "M": both * slices * column[:, None, None]}
    c = -gradient
    if status == "unbounded":
        c = c - ray * (c @ ray + 1) / (ray @ ray)
    if status == "infeasible":
        weights = random.uniform(0.5, 2, k)
        g, h = np.vstack([g, -weights @ g]), np.append(h, -weights @ h - 1)
    rows, others = units(m), units(len(h))
    data = {"c": cost * c * column, "A": rows[:, None] * a * column, "b": rows * b}
    data |= {"G": others[:, None] * g * column, "h": others * h, **more}
    return data, status, cost * (c @ x + value), cost


def verdicts(kind, seed):
    """`right`, `failed` or `wrong`, for the primal and for the derived dual."""
    data, status, value, cost = planted(kind, seed)
    opposite = {"infeasible": "unbounded", "unbounded": "infeasible"}.get(status, status)
    for side, wanted in zip(sides(kind if status == "optimal" else kind.split()[1]), (status, opposite), strict=True):
        solution = dualderive.solve(side, data)
        close = solution.value is None or abs(solution.value - value) <= 1e-5 * abs(value) + 1e-9 * cost
        yield "failed" if solution.status == "failed" else "right" if solution.status == wanted and close else "wrong"
