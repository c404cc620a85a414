"""Concrete functions, norms and cones in the place of abstract ones, each with its conjugate or dual.

None of the functions is even or 0 at 0, and most norms and cones are not their own duals, so that a wrong sign or a
missing star changes the optimum.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from dualderive.analysis import normal_form, normalise
from dualderive.analysis.curvature import problem_flaws
from dualderive.analysis.occurrences import unknown_degree
from dualderive.expr import ONE, ZERO, Array, Atom, Call, Constraint, Domain, Expr, Symbol, compare, grouped, total
from dualderive.expr.linear import atoms, inline_grouped
from dualderive.functions import function_of
from dualderive.functions.abstract import is_membership
from dualderive.functions.base import declared, scale_of
from dualderive.functions.calculus.stand_ins import CONVEX_PAIRS, NORM_PAIRS
from dualderive.model import Problem
from dualderive.prove import Facts

ROUNDS = 3
_COMMON = Fraction(3, 8)  # with every entry there, each convex stand-in is negative, and each affine family 0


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
        if is_membership(constraint) and isinstance(call := constraint.left.atom, Call):
            return [replace(self._inside(call), domain=constraint.domain, kept=constraint.kept)]
        constraint = constraint.map(self.expr)
        if constraint.cone is None:
            return [constraint]
        plain, choice = replace(constraint, cone=None, written=None), self._choice[constraint.cone.name]
        if choice == 0:
            return [replace(plain, relation=">=")]
        axis = constraint.domain.inner
        rest = Array.of(constraint.left, Domain(axis.indices, (*axis.guards, compare(axis.entries[0], ">", ONE))))
        size = NORM_PAIRS[choice - 1].of(rest, constraint.slack_cone.starred)
        first = constraint.left.substitute({axis.indices[0]: ONE})
        return [replace(plain, domain=constraint.domain.outer, left=size, relation="<=", right=first)]

    def expr(self, expr: Expr) -> Expr:
        if not self.abstract:
            return expr
        expr = _with_abbreviations_written_out(expr)
        # t·f(u/t) is read as a perspective while f is one call.
        products = expr.where(lambda term: unknown_degree(term) > 1 and any(s.role == "function" for s in term.symbols))
        expr += normal_form(products, Facts()) - products
        return expr.rewrite(lambda node: any(s.role == "function" for s in node.symbols), self._call)

    def values(self, values: Mapping[Symbol, Expr]) -> dict[Symbol, Expr]:
        return {symbol: self.expr(value) for symbol, value in values.items()}

    def _call(self, call: Atom) -> Expr | None:
        if not isinstance(call, Call) or call.symbol is None:
            return None
        argument, kind = call.arguments[0].map(self.expr), self._kinds[call.symbol.name]
        choice, starred = self._choice[call.symbol.name], function_of(call).starred
        (domain, entry), rank, scale = argument.open(), _rank_in_family(call), scale_of(call)
        if kind == "norm":
            return NORM_PAIRS[choice].of(argument, starred) * (1 + rank * rank) ** (-1 if starred else 1)
        if kind == "set":
            reach = (2 + rank * rank) * NORM_PAIRS[choice].dual(argument)
            return grouped(domain.sum(entry) / 2 + reach) if starred else ZERO
        if kind == "affine":
            offset = domain.sum(_slope(domain, rank)) * _COMMON * scale if call.arguments[1:] else scale
            return offset if starred else grouped(domain.sum(_slope(domain, rank) * entry) - offset)
        pair, sign = CONVEX_PAIRS[choice], -1 if kind == "concave" else 1
        if starred:
            value = pair.conjugate(sign * entry - rank * scale, call.scale) + rank * _COMMON * scale
        else:
            value = pair.function(entry, call.scale) + rank * (entry - _COMMON * scale)
        return grouped(sign * domain.sum(value))

    def _inside(self, indicator: Call) -> Constraint:
        """The set is a ball about a point other than 0."""
        rank, scale = _rank_in_family(indicator), scale_of(indicator)
        offset = indicator.arguments[0].map(lambda entry: self.expr(entry) - scale / 2)
        length = NORM_PAIRS[self._choice[declared(indicator).name]].norm(offset)
        return Constraint(Domain(), length, "<=", (2 + rank * rank) * scale)

    def _domains(self, problem: Problem) -> Iterator[Constraint]:
        """An affine function's conjugate is finite only at its slope, and an indicator only on its set."""
        stated = ((c.excess, c.domain) for c in problem.constraints if not is_membership(c))
        for expr, domain in ((problem.objective, Domain()), *stated):
            normal = normal_form(expr, problem.facts().given(domain.guards))  # which shows a perspective's scale
            for call, around in atoms(normal, domain.with_rank(0)):
                if not isinstance(call, Call) or call.symbol is None:
                    continue
                kind, starred = self._kinds[call.symbol.name], function_of(call).starred
                if kind == "set" and not starred:
                    yield replace(self._inside(call), kept=True).within(around)
                elif kind == "affine" and starred:
                    axes, entry = call.arguments[0].map(self.expr).open()
                    slope = _slope(axes, _rank_in_family(call))
                    yield Constraint(axes, entry - slope * scale_of(call), "==", ZERO).within(around)

    def _text(self, symbol: Symbol) -> str:
        choice, kind = self._choice[symbol.name], self._kinds[symbol.name]
        if symbol.role == "cone":
            return _CONES[choice]
        texts = {
            "norm": NORM_PAIRS[choice].text,
            "affine": "sum((i + 1)*u[i]) - 1",
            "concave": f"-{CONVEX_PAIRS[choice].text}",
        }
        texts["set"] = f"{NORM_PAIRS[choice].text.replace('u', 'u - 1/2')} <= 2"
        return texts.get(kind, CONVEX_PAIRS[choice].text) + ", varied by member" * bool(symbol.domain.outer.indices)


def _rank_in_family(call: Call) -> Expr:
    """A number that tells the members of a family apart, and is 0 where there is no family."""
    return total(index.scalar / (k + 1) for k, index in enumerate(call.arguments[1:], 1))


def _slope(domain: Domain, rank: Expr) -> Expr:
    return sum(domain.entries, start=ONE) + rank * total(entry * entry for entry in domain.entries)


def _is_abstract(symbol: Symbol) -> bool:
    inside = () if symbol.definition is None else symbol.definition.symbols
    return any(other.role == "function" or _is_abstract(other) for other in inside)


def _with_abbreviations_written_out(expr: Expr) -> Expr:
    return inline_grouped(expr, _is_abstract)
