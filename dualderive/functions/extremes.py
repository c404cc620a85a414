"""Maxima and minima, of several arguments and of one list, and the sum of the largest entries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from dualderive.expr import ONE, Array, Call, Constraint, Expr, constant, total
from dualderive.expr.arrays import count
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import each, entries_sum, holds, negated, positive_factor
from dualderive.functions.formats import CvxpyReader, Notation, Site
from dualderive.functions.function import CONCAVE, CONVEX, Conjugate, Function, Tilt
from dualderive.functions.libraries import helper, np
from dualderive.prove import Facts
from dualderive.syntax import Tree
from dualderive.trees import call as applied
from dualderive.trees import number

_ESCAPE = "{} can run off, one entry alone or all entries together"

_MOST_TO_COMPARE = 8


class _Extreme(Function):
    reading = "a weight is positive only on an entry that attains the extreme"
    notation = Notation("extreme")
    increasing, signs = 1, (1,)

    def __init__(self, name: str, shape: int) -> None:
        self.shape, self.written = shape, "max" if shape == CONVEX else "min"
        super().__init__(name)

    def conjugate(self, tilt: Tilt) -> Conjugate:
        weights = [slope.map(lambda entry: self.shape * entry) for slope in tilt.slopes.values()]
        conditions = (*(each(own, ">=") for own in weights), holds(total(map(entries_sum, weights)), "==", tilt.weight))
        return Conjugate(conditions=conditions, escape=_ESCAPE)

    def sign(self, call: Call, facts: Facts) -> str:
        signs = [facts.entry_sign(argument) for argument in call.arguments]
        sign = self.shape if self.shape in signs else -self.shape if set(signs) == {-self.shape} else 0
        return {1: "nonnegative", -1: "nonpositive", 0: ""}[sign]

    def pieces(self, call: Call) -> Sequence[Array]:
        return call.arguments if self.shape == CONVEX else ()


class OfSeveral(_Extreme):
    slots = ("entry", "entry")
    variadic = jointly_homogeneous = True

    def __init__(self, name: str, shape: int) -> None:
        super().__init__(name, shape)
        self.summary = f"the {'largest' if shape == CONVEX else 'smallest'} argument, entry by entry"
        self.usages = (f"{self.written}(t, r)",)
        self.sympy_class = self.written.capitalize()
        self.numpy, self.cvxpy = f"np.{name}({{0}}, {{1}})", f"cp.{name}({{all}})"
        self.spellings = (
            ("-min(-{0}, -{1})", "{0} + pos({1} - {0})")
            if shape == CONVEX
            else ("-max(-{0}, -{1})", "{0} - pos({0} - {1})")
        )

    def subgradient(self, *arguments: Any) -> Sequence[Any]:
        hits = np.equal(arguments, getattr(np, self.written)(arguments, axis=0))
        return list(hits / hits.sum(axis=0))

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        first, *others = reader.operands(atom)
        is_positive_part = self.shape == CONVEX and others == [number(0)]
        return applied(POS.written, first) if is_positive_part else applied(self.written, first, *others)

    def moving(self, call: Call, facts: Facts) -> tuple[int, ...]:
        return tuple(range(len(call.arguments)))

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        values = list(dict.fromkeys(argument.scalar for argument in call.arguments))
        moving = {value: value.where(lambda term: term.unknown) for value in values}
        for value in values:
            plain = not any(isinstance(atom, Call) and atom.unknown for term in value.terms for atom in term.factors)
            # Among many, it is compared only with those that have its unknown terms.
            rivals = values if len(values) <= _MOST_TO_COMPARE else [v for v in values if moving[v] == moving[value]]
            if plain and any(other != value and facts.nonnegative(self.shape * (other - value)) for other in rivals):
                values.remove(value)
                break
        if len(values) < len(call.arguments):
            return values[0] if len(values) == 1 else self(*values)
        if self.shape == CONVEX and len(values) == 2 and not all(values):
            return POS(total(values))
        return None

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        first, last, *more = (argument.scalar for argument in call.arguments)
        return None if more else (first + last + self.shape * ABS(first - last)) / 2


class OfList(_Extreme):
    slots = ("list",)
    homogeneous = True

    def __init__(self, name: str, shape: int) -> None:
        super().__init__(name, shape)
        self.summary = f"the {'largest' if shape == CONVEX else 'smallest'} entry"
        self.usages = (f"{name}(x)",)
        self.spellings = ("-min(-{0})" if shape == CONVEX else "-max(-{0})",)
        self.numpy = f"np.{name}(np.float64({{0}}), initial={'-' * (shape == CONVEX)}np.inf{{axis}})"
        self.cvxpy = f"cp.{name}({{0}}{{axis}})"

    def epigraph(self, call: Call, site: Site) -> Expr:
        bound = site.scalar()
        site.require(each(call.arguments[0], "<=" if self.shape == CONVEX else ">=", bound))
        return bound

    def sign(self, call: Call, facts: Facts) -> str:
        return super().sign(call, facts) if facts.nonempty(call.arguments[0].open()[0]) else ""

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        axes, body = call.arguments[0].open()
        if body.free.isdisjoint(axes.indices) and facts.nonempty(axes):
            return body
        found = positive_factor(call.arguments[0], facts)
        return None if found is None else found[0] * self(found[1])

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        return None if self.shape == CONVEX else -MAX(negated(call.arguments[0]))


@helper
def shares_of_largest(x: Any, k: Any) -> Any:
    """1 for each of the k largest entries; a fraction of k goes to the next."""
    return np.clip(np.expand_dims(k, -1) - np.argsort(np.argsort(-x, axis=-1), axis=-1), 0, 1)


class SumLargest(Function):
    written = "sum_largest"
    slots = ("list", "constant")
    summary = "the sum of the k largest entries"
    usages = ("sum_largest(x, k)",)
    numpy, cvxpy = "np.vecdot({0}, shares_of_largest({0}, {1}))", "cp.sum_largest({0}, {1})"
    increasing = 1
    homogeneous = True

    def subgradient(self, *arguments: Any) -> Sequence[Any]:
        return [shares_of_largest(*arguments), None]

    def epigraph(self, call: Call, site: Site) -> Expr:
        level = site.scalar()
        return call.arguments[1].scalar * level + entries_sum(call.arguments[0].map(lambda entry: POS(entry - level)))

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        reader.require_lengths()
        if atom.k >= atom.args[0].size // atom.size:
            return reader.reduced(atom, lambda vector: applied("sum", vector))
        return reader.reduced(atom, lambda vector: applied(self.written, vector, reader.literal(atom.k)))

    def sign(self, call: Call, facts: Facts) -> str:
        return {1: "nonnegative", -1: "nonpositive", 0: ""}[facts.entry_sign(call.arguments[0])]

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        wanted = call.arguments[1].scalar
        return holds(wanted, ">", constant(0)), holds(wanted, "<=", count(call.arguments[0]))

    def conjugate(self, tilt: Tilt) -> Conjugate:
        slopes, weight = tilt.slopes[0], tilt.weight
        balance = holds(entries_sum(slopes), "==", tilt.fixed(1) * weight)
        return Conjugate(conditions=(each(slopes, ">="), each(slopes, "<=", weight), balance), escape=_ESCAPE)

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        return MAX(call.arguments[0]) if call.arguments[1].scalar == ONE else None


MAXIMUM = OfSeveral("maximum", CONVEX)
MINIMUM = OfSeveral("minimum", CONCAVE)
MAX = OfList("max", CONVEX)
MIN = OfList("min", CONCAVE)
SUM_LARGEST = SumLargest("sum_largest")
