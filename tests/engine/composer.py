"""Composes random convex problems that are strictly feasible and bounded, with data to match.

Every variable is 1/2 (a symmetric one: the identity) at a point that is strictly feasible: each constraint's right side
is set from its left side's value there, and each argument with a domain is shifted to be positive there.
"""

import numpy as np

from dualderive.numeric.evaluate import evaluate
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_problem, parse_value

# `{u}` is an affine argument, and `{p}` and `{q}` are positive at the planted point.
CONVEX_ENTRY = [
    "abs({u})", "pos({u})", "({u})^2", "({u})^4", "exp({u})", "logistic({u})", "log(1 + exp({u}))", "huber({u}, 0.7)",
    "max({u}, {v})", "max({u}, 1/3)", "abs({u})^1.5", "({p})^1.5", "1/({p})", "({p})^-2", "rel_entr({p}, {q})",
    "kl_div({p}, {q})", "max(0, {u})", "sqrt(1 + ({u})^2)", "kl_div({p}, 2)", "rel_entr(1/2, {p})", "pos({u})^2",
    "max({u}, {v}, 0)", "({p})^-0.5", "abs({u})^3", "exp(-({u}))", "rel_entr({p}, 3)",
]  # fmt: skip
CONCAVE_ENTRY = ["log({p})", "sqrt({p})", "entr({p})", "min({u}, {v})", "({p})^0.3", "min(0, {u})"]
CONVEX_SCALAR = [
    "({p}) * log({p})", "({u})^2 / ({p})", "({p}) * log(({p}) / ({q}))", "({p}) * exp(({u}) / ({p}))",
    "({p}) * (log({p}) - 1)", "({u}) * ({u})", "quad_over_lin({u}, {p})", "log(exp({u}) + exp({v}))",
    "norm([{u}, {v}])", "-geo_mean([{p}, {q}])", "({p}) * logistic(({u}) / ({p}))", "-({p}) * log(1 + ({q}) / ({p}))",
]  # fmt: skip
CONVEX_LIST = [
    "norm({u})", "norm({u}, 1)", "norm({u}, inf)", "norm({u}, 3)", "sum_squares({u})", "max({u})", "log_sum_exp({u})",
    "sum_largest({u}, 2)", "norm({u})^2", "log(sum(exp({u})))", "sqrt(sum(({u})^2))", "({u})' * ({u})",
    "norm({u}, 1.5)", "quad_over_lin({u}, {s})", "dot({u}, {u})", "max(abs({u}))",
]  # fmt: skip
CONCAVE_LIST = ["min({u})", "geo_mean({p})"]
NONNEGATIVE_ENTRY = ["abs({u})", "pos({u})", "({u})^2", "exp({u})", "huber({u}, 1)"]
RISING = ["pos({} - 1)", "exp(({}) / 4)", "logistic({})", "max({}, 1)"]
RISING_FROM_ZERO = ["({})^2", "({})^1.5", "huber({}, 1)"]


class Composer:
    def __init__(self, seed, wide):
        self.rng, self.wide = np.random.default_rng(seed), wide
        self.data = {"n": 3, "m": 4, "k": 2, "T": 5, "E": [[1, 2], [2, 3], [3, 1], [1, 3]], "Y": [2, 3, 1, 2]}
        self.parameters, self.constraints = {}, []
        self.variables = {"x": self.pick(["", "", "nonnegative "]) + "vector(n)"}
        extras = [("z", "vector(k)"), ("t", "scalar"), ("u[i in m]", "vector(k)")]
        if wide:
            extras += [("s[r in 0..T]", "scalar"), ("f[(a, b) in E]", "scalar"), ("X", "symmetric matrix(k, k)")]
            extras += [("M", "matrix(m, k)"), ("g[i in m, y in Y[i]]", "scalar")]
        for key, shape in extras:
            if self.rng.random() < 0.35:
                self.variables[key] = self.pick(["", "", "nonnegative "] + ["psd "] * (key == "X")) + shape
        self.names = [key.split("[")[0] for key in self.variables]

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def parameter(self, declaration, shape, family="", positive=False, value=None):
        name = f"p{len(self.parameters)}"
        self.parameters[name + family] = declaration
        drawn = self.rng.uniform(0.3, 1.5, shape) if positive else self.rng.normal(0, 0.6, shape)
        self.data[name] = np.round(drawn, 2).tolist() if value is None else value
        return name

    def matrix(self, rows, columns):
        return self.parameter(f"matrix({rows}, {columns})", (self.data[rows], self.data[columns]))

    def vector(self, size):
        return self.parameter(f"vector({size})", self.data[size])

    def weight(self):
        return self.pick(["1 * ", "2 * ", "1/2 * ", "1/m * ", "", ""]) or (
            f"{self.parameter(self.pick(['positive', 'nonnegative']), (), positive=True)} * "
        )

    def linear(self, place):
        """Linear in some variables: a vector of size m or n, one entry under a clause, or a scalar."""
        rng = self.rng
        options = {
            "m": {"x": lambda: f"{self.matrix('m', 'n')} * x", "z": lambda: f"{self.matrix('m', 'k')} * z",
                  "t": lambda: f"t * {self.vector('m')}",
                  "M": lambda: self.pick([f"M * {self.vector('k')}", "M[:, 1]"])},
            "n": {"x": lambda: self.pick(["x", "x", "2*x", f"{self.vector('n')} .* x"]),
                  "z": lambda: f"{self.matrix('k', 'n')}' * z"},
            "i in m": {"x": lambda: f"{self.parameter('vector(n)', (4, 3), '[i in m]')}[i]' * x", "t": lambda: "t",
                       "u": lambda: f"{self.vector('k')}' * u[i]", "z": lambda: f"dot({self.matrix('m', 'k')}[i], z)",
                       "M": lambda: "sum(M[i])", "g": lambda: "sum(g[i, y] for y in Y[i])"},
            "i in m, y in Y[i]": {"g": lambda: "g[i, y]", "x": lambda: "x[label[i]] * y", "t": lambda: "t"},
            "i in m, c in k": {"M": lambda: "M[i, c]", "u": lambda: "u[i][c]", "z": lambda: "z[c]",
                               "x": lambda: "x[1] * i/4"},
            "j in n, c in n if j < c": {"x": lambda: "x[j] - x[c]/2"},
            "j in n": {"x": lambda: "x[j]", "t": lambda: "t/2",
                       "f": lambda: "sum(f[j, b] for b in n if (j, b) in E) - sum(f[a, j] for a in n if (a, j) in E)"},
            "": {"x": lambda: self.pick([f"{self.vector('n')}' * x", "sum(x)", "x[1]"]), "t": lambda: "t",
                 "z": lambda: "mean(z)", "s": lambda: "s[T] - 2*s[0]",
                 "X": lambda: f"trace({self.matrix('k', 'k')} * X)", "M": lambda: f"dot({self.matrix('m', 'k')}, M)"},
            "r in 1..T": {"s": lambda: self.pick(["s[r] - s[r-1]/2", "s[r-1]"]), "x": lambda: "x[1] * r/5"},
            "(a, b) in E": {"f": lambda: "f[a, b]", "x": lambda: "x[a] - x[b]/2"},
            "j in 2..n": {"x": lambda: "x[j] - x[j-1]/3"},
        }[place]  # fmt: skip
        present = [name for name in options if name in self.names]
        chosen = [name for name in present if rng.random() < 0.6] or [self.pick(present)]
        return " + ".join(options[name]() for name in chosen)

    def planted(self, text):
        problem = parse_problem(self.text("0"))
        instance = Instance(problem, self.data)
        point = {
            v: np.eye(2) + 0.25 if v.symmetric else np.full(instance.count(v.domain), 0.5) for v in problem.variables
        }
        return evaluate(parse_value(text, problem), instance, point)

    def argument(self, place, positive):
        linear = self.linear(place)
        if positive:
            lowest = self.planted(f"min({linear} for {place})" if " in " in place else linear).min()
            return linear if lowest > 0.2 else f"{linear} + {round(0.5 - lowest, 1)}"
        shift = {
            "m": lambda: self.vector("m"),
            "n": lambda: self.vector("n"),
            "i in m": lambda: f"{self.vector('m')}[i]",
        }
        return self.pick([linear, f"{linear} - {shift.get(place, lambda: '0.4')()}"])

    def filled(self, template, place):
        names = [name for name in "uvpq" if f"{{{name}}}" in template]
        values = {name: self.argument(place, name in "pq") for name in names}
        return template.format(**values, s=self.argument("", True) if "{s}" in template else "")

    def place(self):
        places = ["m", "n", "i in m", "j in n", ""]
        wider = [
            "r in 1..T",
            "(a, b) in E",
            "j in 2..n",
            "i in m, y in Y[i]",
            "i in m, c in k",
            "j in n, c in n if j < c",
        ]
        return self.pick(places * 2 + wider * self.wide)

    def entrywise(self, place):
        """Convex in each entry."""
        if self.wide and self.rng.random() < 0.25:
            if self.rng.random() < 0.5:
                return self.pick(RISING_FROM_ZERO).format(self.filled(self.pick(NONNEGATIVE_ENTRY), place))
            return self.pick(RISING).format(self.filled(self.pick(CONVEX_ENTRY), place))
        scalars = CONVEX_SCALAR * (place not in ("m", "n"))
        return self.filled(self.pick(CONVEX_ENTRY + scalars + ["-" + own for own in CONCAVE_ENTRY]), place)

    def term(self):
        place, draw = self.place(), self.rng.random()
        if "X" in self.names and draw < 0.3:
            forms = [
                "lambda_max(X)",
                "-log_det(X)",
                "norm(X, fro)",
                "norm(X, nuc)",
                "trace(inv(X))",
                "sum(abs(X))",
                "-lambda_min(X)",
                "norm(X, 2)",
                f"matrix_frac({self.vector('k')}, X)",
                f"norm(X - {self.matrix('k', 'k')}, fro)^2",
            ]
            return self.pick(forms)
        if "M" in self.names and draw < 0.2:
            argument = self.pick(["M", f"M - {self.matrix('m', 'k')}", f"{self.matrix('n', 'm')} * M"])
            return self.pick(["norm({}, nuc)", "norm({}, 2)", "norm({}, fro)", "sum(abs({}))"]).format(argument)
        if "u" in self.names and draw < 0.15:
            return f"sum(norm(u[i] - {self.vector('k')}, {self.pick([1, 2])}) for i in m)"
        if draw > 0.9:
            root = self.rng.normal(size=(3, self.pick([2, 5])))
            name = self.parameter(
                "pd matrix(n, n)" if root.shape[1] > 3 else "psd matrix(n, n)", (), value=(root @ root.T / 3).tolist()
            )
            return self.pick(
                [f"x' * {name} * x", f"quad_form({self.argument('n', False)}, {name})", f"sqrt(x' * {name} * x)"]
            )
        if draw < 0.55 or not place:
            body = self.entrywise(place)
            if place == "i in m" and self.rng.random() < 0.5:
                declared = self.pick(["positive", "nonnegative"]) + " vector(m)"
                body = f"{self.parameter(declared, 4, positive=True)}[i] * ({body})"
            outer = self.pick(["sum", "sum", "mean"]) if place in ("m", "n", "i in m", "j in n") else "sum"
            return f"{outer}({body}{f' for {place}' * (' in ' in place)})"
        if " in " in place:
            inner = self.entrywise(place) if self.wide and self.rng.random() < 0.3 else self.argument(place, False)
            return f"{self.pick(['max', 'log_sum_exp'])}({inner} for {place})"
        body = self.filled(self.pick(CONVEX_LIST + ["-" + own for own in CONCAVE_LIST]), place)
        return f"({body})^2" if self.wide and body.startswith("norm") and self.rng.random() < 0.3 else body

    def constrain(self):
        place, draw = self.place(), self.rng.random()
        clause = f" for {place}" * (" in " in place)
        if draw < 0.15:
            left = self.linear("")
            self.constraints.append(f"{left} == {self.parameter('scalar', (), value=float(self.planted(left)[0]))}")
            return
        if "X" in self.names and draw < 0.35:
            self.constraints.append(self.pick(["X >> 0", "X << 3 * eye(k)"]))
            return
        if draw < 0.6:
            left = self.linear(place) if draw < 0.45 else self.entrywise(place)
        else:
            left, clause = " + ".join(f"{self.weight()}({self.term()})" for _ in range(self.pick([1, 1, 2]))), ""
        limit = round(self.planted(f"max({left}{clause})")[0] + self.rng.uniform(0.2, 0.6), 2)
        self.constraints.append(
            self.pick([f"{left} <= {limit}{clause}", f"{limit} >= {left}{clause}", f"-({left}) >= {-limit}{clause}"])
        )

    def bound(self, name):
        """A term or a constraint that keeps a variable finite."""
        entry, clause = {
            "u": ("u[i]", " for i in m"),
            "s": ("s[r]", " for r in 0..T"),
            "f": ("f[a, b]", " for (a, b) in E"),
            "g": ("g[i, y]", " for i in m, y in Y[i]"),
        }.get(name, (name, ""))
        if self.rng.random() < 0.4:
            self.constraints.append(f"-3 <= {entry} <= 3{clause}")
            return []
        return [f"{self.weight()}sum(sum_squares({entry}){clause})"]

    def text(self, objective, sense="minimize"):
        lines = [
            "sets:",
            "  E: subset(n, n)",
            "assume:",
            "  - n >= 2",
            "parameters:",
            "  sized[i in m, r in 0..T]: vector(k)",
            "  label[i in m]: member(n)",
            "  ragged[i in m, y in Y[i]]: scalar",
        ]
        self.data["sized"], self.data["label"] = np.zeros((4, 6, 2)).tolist(), [1, 3, 3, 2]
        self.data["ragged"] = [[0] * count for count in self.data["Y"]]
        lines += [f"  {key}: {shape}" for key, shape in self.parameters.items()]
        lines += [
            "variables:",
            *(f"  {key}: {shape}" for key, shape in self.variables.items()),
            f'{sense}: "{objective}"',
        ]
        if self.constraints:
            named = (f"  - {f'c{k}: ' * (len(own) % 3 == 0)}" + f'"{own}"' for k, own in enumerate(self.constraints))
            lines += ["subject_to:", *named]
        return "\n".join(lines) + "\n"


def composed(seed, wide=True):
    """A problem file's text and its data. `wide` adds nested functions, subsets, shifts and symmetric variables."""
    composer = Composer(seed, wide)
    terms = [f"{composer.weight()}({composer.term()})" for _ in range(composer.pick([1, 2, 2, 3]))] + [
        composer.linear("")
    ]
    for _ in range(composer.pick([0, 1, 2, 2])):
        composer.constrain()
    objective = " + ".join(terms + [term for name in composer.names for term in composer.bound(name)])
    maximise = composer.rng.random() < 0.3
    text = composer.text(f"-({objective})", "maximize") if maximise else composer.text(objective)
    return text, composer.data
