"""Concrete functions, norms and cones in the place of abstract ones, each with its conjugate or dual.

None of the functions is even or 0 at 0, and most norms and cones are not their own duals, so that a wrong sign or a
missing star changes the optimum.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from dualderive.analysis import normalise
from dualderive.analysis.curvature import problem_flaws
from dualderive.check.variants import inlined
from dualderive.expr import ONE, ZERO, Array, Atom, Call, Constraint, Domain, Expr, Symbol, compare, constant, grouped
from dualderive.expr.linear import atoms
from dualderive.functions.abstract import CONJUGATE, DUAL_NORM
from dualderive.functions.exponential import ENTR, EXP, REL_ENTR
from dualderive.functions.norms import NORM1, NORM2, NORM_INF, NORM_P
from dualderive.functions.power import ABS_POWER, SQUARE
from dualderive.model import Problem

ROUNDS = 3


@dataclass(frozen=True, slots=True)
class _Pair:
    """A function of one entry u and its conjugate, as perspectives in t (None for 1)."""

    text: str
    function: Callable[[Expr, Expr | None], Expr]
    conjugate: Callable[[Expr, Expr | None], Expr]


def _one(scale: Expr | None) -> Expr:
    return ONE if scale is None else scale


_CONVEX = (
    _Pair(
        "sum((u - 1)^2 - 1/2)",
        lambda u, t: SQUARE(u - _one(t), scale=t) - _one(t) / 2,
        lambda v, t: SQUARE(v, scale=t) / 4 + v + _one(t) / 2,
    ),
    _Pair(
        "sum(exp(u) - 2*u - 2)",
        lambda u, t: EXP(u, scale=t) - 2 * u - 2 * _one(t),
        lambda v, t: (-ENTR(v + 2) if t is None else REL_ENTR(v + 2 * t, t)) - v,
    ),
    _Pair(
        "sum(abs(u + 1)^3/3 - 1)",
        lambda u, t: ABS_POWER(u + _one(t), constant(3), scale=t) / 3 - _one(t),
        lambda v, t: ABS_POWER(v, constant(Fraction(3, 2)), scale=t) * Fraction(2, 3) - v + _one(t),
    ),
)


@dataclass(frozen=True, slots=True)
class _Norm:
    text: str
    norm: Callable[[Array], Expr]
    dual: Callable[[Array], Expr]

    def of(self, array: Array, dual: bool) -> Expr:
        return self.dual(array) if dual else self.norm(array)


_NORMS = (
    _Norm("norm(u, 1)", NORM1, NORM_INF),
    _Norm("2*norm(u)", lambda u: 2 * NORM2(u), lambda v: NORM2(v) / 2),
    _Norm("norm(u, 3)", lambda u: NORM_P(u, constant(3)), lambda v: NORM_P(v, constant(Fraction(3, 2)))),
)
_CONES = ("u >= 0", "norm(u[2..], 1) <= u[1]", "2*norm(u[2..]) <= u[1]")


class StandIns:
    """One round's choice. Symbols are told apart by name, so it serves a primal and a dual that was read back."""

    def __init__(self, primal: Problem, round_: int) -> None:
        self.abstract = [symbol for symbol in primal.given if symbol.role in ("function", "cone")]
        self._choice = {symbol.name: (round_ + k) % ROUNDS for k, symbol in enumerate(self.abstract)}
        self._kinds = {s.name: s.kind.mapping.replace("function", "affine") for s in self.abstract}
        # A function of no declared curvature takes one that keeps the problem convex, so that d* can be found.
        for symbol in self.abstract:
            for kind in ("convex", "concave", "affine") if symbol.kind.mapping == "function" else ():
                self._kinds[symbol.name] = kind
                if not any(problem_flaws(normalise(self.problem(primal)))):
                    break

    @property
    def described(self) -> dict[str, str]:
        return {symbol.name: self._text(symbol) for symbol in self.abstract}

    def problem(self, problem: Problem) -> Problem:
        if not self.abstract:
            return problem
        written_out = problem.map(_with_abbreviations_written_out)
        constraints = [own for constraint in written_out.constraints for own in self.constraints(constraint)]
        return replace(
            written_out,
            objective=self.expr(written_out.objective),
            constraints=(*constraints, *self._domains(written_out)),
            given=tuple(symbol for symbol in problem.given if symbol.role not in ("function", "cone")),
            abbreviations=tuple(symbol for symbol in problem.abbreviations if not _is_abstract(symbol)),
            vanished=tuple(replace(family, body=self.expr(family.body)) for family in problem.vanished),
            written=None,
        )

    def constraints(self, constraint: Constraint) -> list[Constraint]:
        constraint = constraint.map(self.expr)
        if constraint.cone is None:
            return [constraint]
        plain, choice = replace(constraint, cone=None, written=None), self._choice[constraint.cone.name]
        if choice == 0:
            return [replace(plain, relation=">=")]
        axis = constraint.domain.inner
        rest = Array.of(constraint.left, Domain(axis.indices, (*axis.guards, compare(axis.entries[0], ">", ONE))))
        size = _NORMS[choice - 1].of(rest, constraint.relation == "in dual")
        first = constraint.left.substitute({axis.indices[0]: ONE})
        return [replace(plain, domain=constraint.domain.outer, left=size, relation="<=", right=first)]

    def expr(self, expr: Expr) -> Expr:
        if not self.abstract:
            return expr
        expr = _with_abbreviations_written_out(expr)
        return expr.rewrite(lambda node: any(s.role == "function" for s in node.symbols), self._call)

    def values(self, values: Mapping[Symbol, Expr]) -> dict[Symbol, Expr]:
        return {symbol: self.expr(value) for symbol, value in values.items()}

    def _call(self, call: Atom) -> Expr | None:
        if not isinstance(call, Call) or call.symbol is None:
            return None
        argument, kind = call.arguments[0].map(self.expr), self._kinds[call.symbol.name]
        choice, starred = self._choice[call.symbol.name], call.head in (CONJUGATE, DUAL_NORM)
        if kind == "norm":
            return _NORMS[choice].of(argument, starred)
        domain, entry = argument.open()
        if kind == "affine":
            return _one(call.scale) if starred else grouped(domain.sum(_slope(domain) * entry) - _one(call.scale))
        pair, sign = _CONVEX[choice], -1 if kind == "concave" else 1
        value = pair.conjugate(sign * entry, call.scale) if starred else pair.function(entry, call.scale)
        return grouped(sign * domain.sum(value))

    def _domains(self, problem: Problem) -> Iterator[Constraint]:
        """An affine function's conjugate is finite only at its slope."""
        for expr, domain in ((problem.objective, Domain()), *((c.excess, c.domain) for c in problem.constraints)):
            for call, around in atoms(expr, domain.with_rank(0)):
                if (
                    isinstance(call, Call)
                    and call.head is CONJUGATE
                    and call.symbol
                    and self._kinds[call.symbol.name] == "affine"
                ):
                    axes, entry = call.arguments[0].map(self.expr).open()
                    yield Constraint(axes, entry - _slope(axes) * _one(call.scale), "==", ZERO).within(around)

    def _text(self, symbol: Symbol) -> str:
        choice, kind = self._choice[symbol.name], self._kinds[symbol.name]
        if symbol.role == "cone":
            return _CONES[choice]
        texts = {"norm": _NORMS[choice].text, "affine": "sum((i + 1)*u[i]) - 1", "concave": f"-{_CONVEX[choice].text}"}
        return texts.get(kind, _CONVEX[choice].text)


def _slope(domain: Domain) -> Expr:
    return sum(domain.entries, start=ONE)


def _is_abstract(symbol: Symbol) -> bool:
    inside = () if symbol.definition is None else symbol.definition.symbols
    return any(other.role == "function" or _is_abstract(other) for other in inside)


def _with_abbreviations_written_out(expr: Expr) -> Expr:
    return inlined(expr, _is_abstract)
