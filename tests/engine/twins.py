"""Random convex problems, each written twice: as a problem file, and directly in CVXPY with plain loops.

The data has zeros, singular matrices, empty ranges and sizes of 1. The point where every variable is 1 (a symmetric
one: the identity) meets Slater's condition, because shifts and right-hand sides are fitted to it. So the derived dual
must have the twin's value. `python tests/engine/twins.py FIRST LAST` judges a range of seeds.
"""

import itertools
import math
import random
import sys
import warnings
from collections import Counter, namedtuple

import cvxpy as cp
import numpy as np

import dualderive

Piece = namedtuple("Piece", "text twin")  # twin(world, at) builds it, with the indices as in `at`


def upto(first, last):
    return range(first, last + 1)


# Each clause: its indices, and their values.
CLAUSES = {
    "": ("", lambda w: [()]),
    "i in n": ("i", lambda w: zip(upto(1, w.n))),
    "i in 2..n": ("i", lambda w: zip(upto(2, w.n))),
    "i in 3..n": ("i", lambda w: zip(upto(3, w.n))),
    "i in S": ("i", lambda w: zip(w.S)),
    "k in m": ("k", lambda w: zip(upto(1, w.m))),
    "t in T": ("t", lambda w: zip(upto(1, w.T))),
    "t in 0..T": ("t", lambda w: zip(upto(0, w.T))),
    "t in 1..T-1": ("t", lambda w: zip(upto(1, w.T - 1))),
    "(i, j) in E": ("ij", lambda w: w.E),
    "k in m, i in n": ("ki", lambda w: itertools.product(upto(1, w.m), upto(1, w.n))),
    "k in 2..m, i in U[k]": ("ki", lambda w: [(k, i) for k in upto(2, w.m) for i in w.U[k - 2]]),
    "i in n, j in n": ("ij", lambda w: itertools.product(upto(1, w.n), repeat=2)),
    "i in n, j in n if i < j": ("ij", lambda w: itertools.combinations(upto(1, w.n), 2)),
}
NEVER_EMPTY = ("i in n", "k in m", "t in T", "t in 0..T", "k in m, i in n")
# Each variable: its key, its shape, and the clause that lists its entries.
VARIABLES = {
    "y": ("y", "scalar", ""),
    "z": ("z", "scalar", ""),
    "x": ("x", "vector(n)", "i in n"),
    "v": ("v", "vector(m)", "k in m"),
    "s": ("s[t in 0..T]", "scalar", "t in 0..T"),
    "r": ("r[i in 2..n]", "scalar", "i in 2..n"),
    "f": ("f[(i, j) in E]", "scalar", "(i, j) in E"),
    "M": ("M", "matrix(m, n)", "k in m, i in n"),
    "X": ("X", "matrix(n, n)", "i in n, j in n"),
}
# What can stand under each clause: the variable, the text, and the entries that it adds up.
ANYWHERE = [("y", "y", lambda w, a: [()]), ("z", "z", lambda w, a: [()])]
ENTRIES = {
    "": [
        ("x", "x[1]", lambda w, a: [(1,)]),
        ("x", "x[n]", lambda w, a: [(w.n,)]),
        ("x", "sum(x)", lambda w, a: zip(upto(1, w.n))),
        ("x", "sum(x[q] for q in S)", lambda w, a: zip(w.S)),
        ("x", "(x[2] if n >= 2)", lambda w, a: [(2,)] * (w.n >= 2)),
        ("v", "sum(v)", lambda w, a: zip(upto(1, w.m))),
        ("s", "s[0]", lambda w, a: [(0,)]),
        ("s", "s[T]", lambda w, a: [(w.T,)]),
        ("r", "sum(r[q] for q in 2..n)", lambda w, a: zip(upto(2, w.n))),
        ("X", "trace(X)", lambda w, a: [(i, i) for i in upto(1, w.n)]),
        ("X", "X[1, n]", lambda w, a: [(1, w.n)]),
    ],
    "i in n": [
        *[("x", "x[i]", lambda w, a: [(a["i"],)])] * 4,
        ("x", "(x[i-1] if i > 1)", lambda w, a: [(a["i"] - 1,)] * (a["i"] > 1)),
        ("x", "(x[i] if i in S)", lambda w, a: [(a["i"],)] * (a["i"] in w.S)),
        ("x", "sum(x[q] for q in 1..i-1)", lambda w, a: zip(upto(1, a["i"] - 1))),
        ("r", "(r[i] if i > 1)", lambda w, a: [(a["i"],)] * (a["i"] > 1)),
        ("f", "sum(f[i, q] for q in n if (i, q) in E)", lambda w, a: [e for e in w.E if e[0] == a["i"]]),
        ("f", "sum(f[q, i] for q in n if (q, i) in E)", lambda w, a: [e for e in w.E if e[1] == a["i"]]),
        ("M", "sum(M[:, i])", lambda w, a: [(k, a["i"]) for k in upto(1, w.m)]),
        ("X", "X[i, i]", lambda w, a: [(a["i"], a["i"])]),
    ],
    "i in 2..n": [
        ("x", "x[i]", lambda w, a: [(a["i"],)]),
        ("x", "x[i-1]", lambda w, a: [(a["i"] - 1,)]),
        *[("r", "r[i]", lambda w, a: [(a["i"],)])] * 2,
    ],
    "i in 3..n": [
        ("x", "x[i]", lambda w, a: [(a["i"],)]),
        ("x", "x[i-2]", lambda w, a: [(a["i"] - 2,)]),
        ("r", "r[i-1]", lambda w, a: [(a["i"] - 1,)]),
    ],
    "i in S": [("x", "x[i]", lambda w, a: [(a["i"],)])],
    "k in m": [
        *[("v", "v[k]", lambda w, a: [(a["k"],)])] * 2,
        ("M", "sum(M[k])", lambda w, a: [(a["k"], i) for i in upto(1, w.n)]),
        ("x", "(sum(x[q] for q in U[k]) if k > 1)", lambda w, a: zip(w.U[a["k"] - 2] if a["k"] > 1 else ())),
    ],
    "t in T": [("s", "s[t]", lambda w, a: [(a["t"],)]), ("s", "s[t-1]", lambda w, a: [(a["t"] - 1,)])],
    "t in 0..T": [("s", "s[t]", lambda w, a: [(a["t"],)])],
    "t in 1..T-1": [("s", "s[t]", lambda w, a: [(a["t"],)]), ("s", "s[t+1]", lambda w, a: [(a["t"] + 1,)])],
    "(i, j) in E": [
        *[("f", "f[i, j]", lambda w, a: [(a["i"], a["j"])])] * 2,
        ("x", "x[i]", lambda w, a: [(a["i"],)]),
        ("x", "x[j]", lambda w, a: [(a["j"],)]),
        ("X", "X[i, j]", lambda w, a: [(a["i"], a["j"])]),
    ],
    "k in m, i in n": [("M", "M[k, i]", lambda w, a: [(a["k"], a["i"])])] * 2,
    "k in 2..m, i in U[k]": [
        ("M", "M[k, i]", lambda w, a: [(a["k"], a["i"])]),
        ("x", "x[i]", lambda w, a: [(a["i"],)]),
        ("v", "v[k-1]", lambda w, a: [(a["k"] - 1,)]),
    ],
    "i in n, j in n": [("X", "X[i, j]", lambda w, a: [(a["i"], a["j"])])],
    "i in n, j in n if i < j": [
        ("x", "x[i]", lambda w, a: [(a["i"],)]),
        ("x", "x[j]", lambda w, a: [(a["j"],)]),
        ("X", "X[i, j]", lambda w, a: [(a["i"], a["j"])]),
    ],
}


def power(base, exponent):
    return cp.power(base, exponent, approx=False)


# Convex in `u` and `v`, which are affine, and in `p` and `q`, which are also positive at the planted point.
SMOOTH_OR_NOT = {
    "({u})^2": cp.square,
    "abs({u})": cp.abs,
    "pos({u})": cp.pos,
    "exp({u})": cp.exp,
    "huber({u}, 1/2)": lambda u: cp.huber(u, 0.5),
    "max({u}, {v})": cp.maximum,
    "({u})^4": lambda u: power(cp.abs(u), 4),
    "abs({u})^1.5": lambda u: power(cp.abs(u), 1.5),
    "log(1 + exp({u}))": cp.logistic,
    "sqrt(1 + ({u})^2)": lambda u: cp.norm(cp.hstack([1, u])),
    "log(exp({u}) + exp({v}))": lambda u, v: cp.log_sum_exp(cp.hstack([u, v])),
    "-log({p})": lambda p: -cp.log(p),
    "-sqrt({p})": lambda p: -cp.sqrt(p),
    "({p}) * log({p})": lambda p: -cp.entr(p),
    "1/({p})": cp.inv_pos,
    "({p})^1.5": lambda p: power(p, 1.5),
    "-({p})^(1/3)": lambda p: -power(p, 1 / 3),
    "rel_entr({p}, {q})": cp.rel_entr,
    "kl_div({p}, {q})": cp.kl_div,
    "quad_over_lin({u}, {p})": lambda u, p: cp.quad_over_lin(u, p),
    "-geo_mean([{p}, {q}])": lambda p, q: -cp.geo_mean(cp.hstack([p, q])),
}
OFTEN = ["({u})^2"] * 8 + ["abs({u})", "pos({u})"] * 3
NONNEGATIVE = ["abs({u})", "pos({u})", "({u})^2", "exp({u})"]
RISING = {
    "({})^2": lambda e: cp.square(cp.pos(e)),
    "pos({} - 1)": lambda e: cp.pos(e - 1),
    "max({}, 1)": lambda e: cp.maximum(e, 1),
}
# Of a list, which is 0 where it is empty; then those that need an entry.
OF_ANY_LIST = {
    "norm({})": cp.norm,
    "norm([{}], 1)": cp.norm1,
    "norm([{}], inf)": cp.norm_inf,
    "sum_squares({})": cp.sum_squares,
}
OF_A_LIST = {"max({})": cp.max, "log_sum_exp({})": cp.log_sum_exp, "mean({})": cp.mean}
OF_A_MATRIX = {
    "lambda_max(X)": cp.lambda_max,
    "-log_det(X)": lambda X: -cp.log_det(X),
    "trace(inv(X))": cp.tr_inv,
    "norm(X, nuc)": cp.normNuc,
    "norm(X, fro)^2": cp.sum_squares,
}


class World:
    """One instance. Data is drawn, or fitted, when the twin first asks for it."""

    def __init__(self, rng, attributes):
        self.rng, self.zeros = rng, rng.choice([0, 0.25, 0.25, 0.6])
        self.n, self.m, self.T = (rng.choice([1, 1, 2, 3]) for _ in range(3))
        self.S = self.some(upto(1, self.n))
        self.E = self.some(itertools.product(upto(1, self.n), repeat=2))[:4]
        self.U = [self.some(upto(1, self.n)) for _ in upto(2, self.m)]
        self.drawn, self.constraints, self.entries = {}, [], {}
        # Keeps every term a CVXPY expression, also where its sums are empty.
        self.anchor = cp.Variable(value=0.0)
        self.constraints.append(self.anchor == 0)
        for name, attribute in attributes.items():
            self.declare(name, attribute)

    def some(self, members):
        share = self.rng.choice([0, 0.5, 1])
        return [member for member in members if self.rng.random() < share]

    def declare(self, name, attribute):
        places = [tuple(at.values()) for at in self.members(VARIABLES[name][2])]
        if name == "X":
            self.X = cp.Variable((self.n, self.n), symmetric=True, value=np.eye(self.n))
            self.entries[name] = {(i, j): self.X[i - 1, j - 1] for i, j in places}
            self.constraints += [self.X >> 0] * (attribute == "psd")
        else:
            self.entries[name] = {place: cp.Variable(value=1.0) for place in places}
            self.constraints += [entry >= 0 for entry in self.entries[name].values() if attribute]

    def members(self, clause):
        indices, values = CLAUSES[clause]
        return [dict(zip(indices, place, strict=True)) for place in values(self)]

    def number(self, attribute):
        if attribute != "positive" and self.rng.random() < self.zeros:
            return 0
        return self.rng.choice([0.5, 1, 1.5, 2]) * (1 if attribute != "scalar" else self.rng.choice([1, -1]))

    def datum(self, name, at, make):
        values = self.drawn.setdefault(name, {})
        if (place := tuple(at.values())) not in values:
            values[place] = make()
        return values[place]

    def total(self, parts):
        return sum(parts, start=self.anchor)

    def inside(self, argument):
        """A function keeps its closed domain, even under a weight of 0."""
        self.constraints.append(argument >= 0)
        return argument


class Composer:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.parameters, self.families = {}, {}
        names = ["y", "z"][: rng.choice([1, 2, 2])] if rng.random() < 0.35 else rng.sample("xxxyvsrfMX", 2)
        names += ["y"] * (set(names) == {"f", "M"})
        self.attributes = {
            name: rng.choice(["symmetric", "psd"] if name == "X" else ["", "", "nonnegative"]) for name in names
        }
        self.clauses = [clause for clause in ENTRIES if self.options(clause, ENTRIES)] + ["", "", "i in 2..n"]
        self.clauses = [clause for clause in self.clauses if self.options(clause)]
        self.terms = [self.weighted(self.convex_scalar(), "") for _ in range(rng.choice([0, 1, 1, 2]))]
        self.terms += [self.summed(self.linear, rng.choice(self.clauses)) for _ in range(rng.choice([0, 1, 1]))]
        self.constraints = [self.constraint() for _ in range(rng.choice([0, 1, 1, 2]))]
        for name in self.attributes:
            self.hold(name)
        self.maximise, self.named = rng.random() < 0.25, [rng.random() < 0.3 for _ in self.constraints]
        self.kept = [k for k, named in enumerate(self.named) if named and rng.random() < 0.3]

    def options(self, clause, table=None):
        listed = ENTRIES[clause] + (ANYWHERE if table is None else [])
        return [option for option in listed if option[0] in self.attributes]

    def parameter(self, attribute, clause, fitted=None):
        """A scalar that may be in use already, or a family over the clause. `fitted` gives its values."""
        alike = [name for name, declared in self.parameters.items() if declared == attribute and name[0] == "a"]
        clause = clause if fitted or self.rng.random() < 0.6 else ""
        reuse = alike and not clause and not fitted and self.rng.random() < 0.4
        name = self.rng.choice(alike) if reuse else f"{'b' if clause or fitted else 'a'}{len(self.parameters)}"
        self.parameters[name], self.families[name] = attribute, clause

        def twin(w, at):
            return w.datum(name, at if clause else {}, lambda: fitted(w, at) if fitted else w.number(attribute))

        return Piece(f"{name}[{', '.join(CLAUSES[clause][0])}]" if clause else name, twin)

    def product(self, factor, piece):
        def twin(w, at):
            number, value = factor.twin(w, at), piece.twin(w, at)
            return number * value if number else w.anchor

        return Piece(f"{factor.text} * ({piece.text})", twin)

    def weighted(self, piece, clause):
        if self.rng.random() < 0.5:
            return piece
        return self.product(self.parameter(self.rng.choice(["nonnegative", "nonnegative", "positive"]), clause), piece)

    def entry(self, option):
        name, text, places = option
        return Piece(text, lambda w, at: w.total(w.entries[name][tuple(place)] for place in places(w, at)))

    def linear(self, clause):
        parts = []
        for _ in range(self.rng.choice([1, 1, 2, 2, 3])):
            piece, number = self.entry(self.rng.choice(self.options(clause))), self.rng.choice([1, 1, -1, 2, 0, 0, 0])
            kind = self.rng.choice(["scalar", "scalar", "nonnegative", "positive"])
            factor = (
                Piece(f"({number})", lambda w, at, number=number: number) if number else self.parameter(kind, clause)
            )
            parts.append(piece if number == 1 else self.product(factor, piece))
        return self.added(parts)

    def added(self, parts):
        return Piece(" + ".join(p.text for p in parts) or "0", lambda w, at: w.total(p.twin(w, at) for p in parts))

    def affine(self, clause):
        return self.added([self.linear(clause)] + [self.parameter("scalar", clause)] * self.rng.choice([0, 1]))

    def positive(self, clause):
        plain = [o for o in self.options(clause) if o[0] != "X" and o[1][0] == o[0] and o[1][:3] != "sum"]
        if plain and self.rng.random() < 0.5:
            piece = self.entry(self.rng.choice(plain))
        else:
            linear = self.linear(clause)
            shift = self.parameter("scalar", clause, lambda w, at: 1 - float(linear.twin(w, at).value))
            piece = self.added([linear, shift])
        return Piece(piece.text, lambda w, at: w.inside(piece.twin(w, at)))

    def call(self, template, clause):
        names = [name for name in "uvpq" if f"{{{name}}}" in template]
        arguments = [self.positive(clause) if name in "pq" else self.affine(clause) for name in names]
        text = template.format(**{name: piece.text for name, piece in zip(names, arguments, strict=True)})
        return Piece(text, lambda w, at: SMOOTH_OR_NOT[template](*(piece.twin(w, at) for piece in arguments)))

    def convex_entry(self, clause):
        draw = self.rng.random()
        if draw < 0.1:
            inner, outer = self.call(self.rng.choice(NONNEGATIVE), clause), self.rng.choice(list(RISING))
            inner = self.weighted(inner, clause)
            return Piece(outer.format(inner.text), lambda w, at: RISING[outer](inner.twin(w, at)))
        if draw < 0.16:
            return self.with_data_inside(clause)
        return self.call(self.rng.choice([*SMOOTH_OR_NOT, *OFTEN]), clause)

    def with_data_inside(self, clause):
        """Functions whose form depends on data that may be 0."""
        a, form = self.parameter("nonnegative", clause), self.rng.randrange(4)
        p = self.affine(clause) if form == 3 else self.positive(clause)

        def twin(w, at):
            number = a.twin(w, at)
            if form == 0 and not number:
                return w.anchor  # the domain a·p >= 0 says nothing of p
            value = p.twin(w, at)
            forms = [-cp.entr(number * value), number * cp.inv_pos(value), cp.rel_entr(number, value)]
            return cp.huber(value, number) if form == 3 else forms[form] if number else w.anchor

        texts = ["{a} * ({p}) * log({a} * ({p}))", "{a} / ({p})", "rel_entr({a}, {p})", "huber({p}, {a})"]
        return Piece(texts[form].format(a=a.text, p=p.text), twin)

    def summed(self, make, clause):
        piece = make(clause)
        text = f"sum({piece.text} for {clause})" if clause else piece.text
        return Piece(text, lambda w, _: w.total([piece.twin(w, at) for at in w.members(clause)]))

    def convex_scalar(self):
        clause, draw = self.rng.choice(self.clauses), self.rng.random()
        if "X" in self.attributes and draw < 0.3:
            text = self.rng.choice(list(OF_A_MATRIX))

            def of_matrix(w, _):
                w.constraints += [w.X >> 0] * ("det" in text or "inv" in text)
                return OF_A_MATRIX[text](w.X)

            return Piece(text, of_matrix)
        if "x" in self.attributes and draw < 0.25:
            return self.of_the_vector()
        if clause and draw > 0.7:
            table = OF_ANY_LIST | (OF_A_LIST if clause in NEVER_EMPTY else {})
            template = self.rng.choice([t for t in table if "[" not in t or clause in NEVER_EMPTY[:3]])
            piece = self.affine(clause)

            def of_list(w, _):
                entries = [piece.twin(w, at) for at in w.members(clause)]
                return table[template](cp.hstack(entries)) if entries else w.anchor

            return Piece(template.format(f"{piece.text} for {clause}"), of_list)
        if clause and draw > 0.65:
            first, piece = self.affine(""), self.affine(clause)
            return Piece(
                f"sqrt(({first.text})^2 + sum(({piece.text})^2 for {clause}))",
                lambda w, _: cp.norm(cp.hstack([first.twin(w, {}), *(piece.twin(w, a) for a in w.members(clause))])),
            )
        return self.summed(lambda clause: self.weighted(self.convex_entry(clause), clause), clause)

    def of_the_vector(self):
        name, form = f"P{len(self.parameters)}", self.rng.randrange(6)
        order = self.rng.choice([1, 2, "inf"])
        declared = ["psd matrix(n, n)", "pd matrix(n, n)", "psd matrix(n, n)", "matrix(m, n)", "matrix(m, n)", ""][form]
        self.parameters |= {name: declared} if declared else {}

        def twin(w, _):
            x = cp.hstack(list(w.entries["x"].values()))
            if form == 5:
                return cp.norm(x[1:] - x[:-1], order) if w.n > 1 else w.anchor
            root = np.array([[w.number("scalar") for _ in range(w.n)] for _ in range(w.m)], float)
            root = np.vstack([root, np.eye(w.n)]) if form == 1 else root
            w.drawn[name] = {(): (root.T @ root if form < 3 else root).tolist()}
            return cp.sum_squares(root @ x) if form in (0, 1, 3) else cp.norm(root @ x, 2 if form == 2 else order)

        forms = [f"x' * {name} * x"] * 2 + [f"sqrt(x' * {name} * x)", f"norm({name} * x)^2"]
        return Piece([*forms, f"norm({name} * x, {order})", f"norm(x[2..n] - x[1..n-1], {order})"][form], twin)

    def constraint(self):
        """Its text, and a function that adds it to a world."""
        draw, clause = self.rng.random(), self.rng.choice(self.clauses)
        relation = self.rng.choice(["<=", ">=", "=="]) if draw < 0.6 else "<="
        if draw > 0.8:
            clause, left = "", self.weighted(self.convex_scalar(), "")
        else:
            left = self.linear(clause) if draw < 0.6 else self.weighted(self.convex_entry(clause), clause)
        room = {"<=": 1, ">=": -1, "==": 0}[relation] * (self.rng.choice([0, 0.5]) if draw < 0.6 else 0.5)
        sides = {}
        right = self.parameter("scalar", clause, lambda w, at: float(np.sum(sides[id(w)].value)) + room)

        def impose(w):
            for at in w.members(clause):
                side = sides[id(w)] = left.twin(w, at)
                gap = side - right.twin(w, at)
                w.constraints.append(gap == 0 if relation == "==" else gap <= 0 if relation == "<=" else gap >= 0)

        return Piece(f"{left.text} {relation} {right.text}" + f" for {clause}" * bool(clause), impose)

    def hold(self, name):
        """Mostly, a square or a box keeps a variable finite."""
        clause, draw = VARIABLES[name][2], self.rng.random()
        text = f"{name}[{', '.join(CLAUSES[clause][0])}]" if clause else name
        if draw < 0.45:
            square = Piece(f"{text}^2", lambda w, at: cp.square(w.entries[name][tuple(at.values())]))
            self.terms.append(self.summed(lambda clause: self.weighted(square, clause), clause))
        elif draw < 0.8:

            def impose(w):
                w.constraints += [side for e in w.entries[name].values() for side in (e >= -2, e <= 3)]

            self.constraints.append(Piece(f"-2 <= {text} <= 3" + f" for {clause}" * bool(clause), impose))

    def text(self):
        objective = self.added(self.terms).text
        lines = ["sets:", "  S: subset(n)", "  E: subset(n, n)", "parameters:"]
        if "U[" in objective + "".join(piece.text for piece in self.constraints):
            lines.insert(1, "  U[k in 2..m]: subset(n)")
        lines.append("  sized[t in T, k in m]: scalar")
        for name, declared in self.parameters.items():
            lines.append(f"  {name}{f'[{clause}]' if (clause := self.families.get(name)) else ''}: {declared}")
        lines.append("variables:")
        lines += [f"  {VARIABLES[name][0]}: {a} {VARIABLES[name][1]}" for name, a in self.attributes.items()]
        lines.append(f'maximize: "-({objective})"' if self.maximise else f'minimize: "{objective}"')
        lines += ["subject_to:"] * bool(self.constraints)
        lines += [f'  - {f"c{k}: " * self.named[k]}"{piece.text}"' for k, piece in enumerate(self.constraints)]
        lines += [f"keep: [{', '.join(f'c{k}' for k in self.kept)}]"] * bool(self.kept)
        return "\n".join(lines) + "\n"

    def instance(self):
        """Its data, and the twin's optimal value: infinite if it is unbounded, None if CVXPY is not sure."""
        w = World(self.rng, self.attributes)
        objective = self.added(self.terms).twin(w, {})
        for constraint in self.constraints:
            constraint.twin(w)
        data = {"n": w.n, "m": w.m, "T": w.T, "S": w.S, "E": [list(arc) for arc in w.E], "U": w.U}
        for name, declared in self.parameters.items():
            if "matrix" in declared:
                data[name] = w.drawn[name][()]
                continue
            places = (tuple(at.values()) for at in w.members(self.families[name]))
            values = [w.drawn.get(name, {}).get(place, 1) for place in places]
            data[name] = values if self.families[name] else values[0]
            if self.families[name] in ("k in m, i in n", "i in n, j in n"):
                data[name] = np.reshape(values, (-1, w.n)).tolist()
        value = optimum(cp.Problem(cp.Minimize(objective), w.constraints))
        return data, value and (-value if self.maximise else value)


def optimum(problem):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            problem.solve(solver="CLARABEL")
        except cp.SolverError:
            return None
    if problem.status == "unbounded":
        return -math.inf
    # Far out, a solver cannot tell an optimum from a slow descent.
    near = problem.status == "optimal" and all(np.max(np.abs(v.value)) < 100 for v in problem.variables())
    return problem.solution.opt_val if near else None


def judged(seed, instances=2):
    """`agrees`, `no dual`, `unsolved`, `no oracle` or `wrong` for each instance, with what to show."""
    composer = Composer(seed)
    text = composer.text()
    derivation = dualderive.derive(text, signs=composer.rng.choice(["standard"] * 3 + ["shadow-price"]))
    if derivation.obstacle:
        yield "no dual", f"{text}{derivation.obstacle.message}"
        return
    printed = derivation.yaml()
    for _ in range(instances):
        data, wanted = composer.instance()
        shown = f"{text}--- dual\n{printed[printed.find('variables:') :]}--- {data}\nshould be {wanted}"
        if wanted is None:
            yield "no oracle", shown
            continue
        try:
            dual = dualderive.solve(dualderive.loads(printed), data)
        except Exception as error:
            yield "wrong", f"{shown}, but {error!r}"
            continue
        if math.isinf(wanted):
            right = dual.status == "infeasible"
        else:
            right = dual.status == "optimal" and abs(dual.value - wanted) <= 2e-4 * (1 + abs(wanted))
        verdict = "agrees" if right else "unsolved" if dual.status == "failed" else "wrong"
        yield verdict, f"{shown}, is {dual.status} {dual.value}"


if __name__ == "__main__":
    counts = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        try:
            results = list(judged(seed))
        except Exception as error:
            results = [("crash", f"{Composer(seed).text()}{error!r}")]
        counts.update(verdict for verdict, _ in results)
        for verdict, shown in [result for result in results if result[0] not in ("agrees", "no oracle")][:1]:
            print(f"=== {verdict} {seed}\n{shown}", flush=True)
    print(dict(counts))
