"""Builds the trees of terms for expressions in normal form."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from dualderive.analysis.occurrences import Occurrence, domains, occurrences
from dualderive.expr import Array, Call, Domain, Expr, Family, Symbol, unknowns
from dualderive.functions import CONVEX, function_of
from dualderive.functions.absolute import ABS
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.model import Derivation
from dualderive.numeric.evaluate import evaluate, value_of
from dualderive.numeric.firstorder.affine import Affine, Space, owners
from dualderive.numeric.firstorder.matrices import square_root
from dualderive.numeric.firstorder.polyhedron import is_bound
from dualderive.numeric.firstorder.refusal import Unsuited, function_name
from dualderive.numeric.firstorder.slacks import Link, Slacks
from dualderive.numeric.firstorder.slopes import OfLists, added, greatest, slopes_of
from dualderive.numeric.firstorder.terms import (
    Constant,
    Entrywise,
    Linear,
    Mapped,
    Priced,
    Sum,
    Terms,
    largest_of,
    lists,
    scaled,
    taken,
)
from dualderive.numeric.instance import Instance
from dualderive.prove import Facts


class Builder:
    """For expressions in the variables of one space."""

    def __init__(self, space: Space, facts: Facts) -> None:
        self.space, self.facts, self.instance = space, facts, space.instance

    def _leaf(self, affine: Affine) -> Terms:
        return Linear(affine.matrix, affine.offset)

    def _linear(self, family: Family) -> list[Terms]:
        if not family.body.unknown:
            return [self.family(family)] if family.body else []
        return [self._leaf(self.space.affine(family))]

    def family(self, family: Family) -> Terms:
        domain, count = family.domain, self.instance.count(family.domain)
        if not family.body.unknown:
            return Constant(evaluate(family, self.instance))
        calls, linear = occurrences(family.body, self.facts.given(domain.guards))
        parts = []
        for own in map(Occurrence.by_entries, calls):
            if own.weight.unknown:
                raise Unsuited("it has a product of variables")
            whole = domain * own.domain
            weighted = scaled(evaluate(Family(whole, own.weight), self.instance), self._call(whole, own.call))
            parts.append(lists(added, owners(domain, own.domain, self.instance), count, weighted))
        parts += self._linear(Family(domain, linear))
        return Sum(parts) if parts[1:] else parts[0]

    def _call(self, domain: Domain, call: Call) -> Terms:
        function = function_of(call)
        if call.scale is None and function.slots[0] == "list" and (terms := self._of_lists(domain, call)):
            return terms
        if call.scale is None and call.head is QUAD_FORM and not domain.indices:
            return self._form(*call.arguments)
        moving = sum(argument.unknown for argument in call.arguments[1:]) and not function.variadic
        if call.scale is not None or moving or (slopes := slopes_of(call)) is None:
            raise Unsuited(f"it has no rule for a subgradient of {function_name(call)}")
        arguments = [self.family(Family(domain, argument.scalar)) for argument in call.arguments]
        return Entrywise(function, function.curvature(call, self.facts.given(domain.guards)), slopes, arguments)

    def _of_lists(self, domain: Domain, call: Call) -> Terms | None:
        function, (axes, body), constants = function_of(call), call.arguments[0].open(), call.arguments[1:]
        runs = owners(domain, axes, self.instance), self.instance.count(domain)
        if function.signs:
            entries = self.family(Family(domain * axes, function.shape * (ABS(body) if function.even else body)))
            return scaled(np.full(runs[1], float(function.shape)), lists(greatest, *runs, entries))
        monotone = function.shape == CONVEX and (function.even or function.increasing > 0) and not function.domain(call)
        if not monotone or not function.has("subgradient") or any(c.free or c.unknown for c in constants):
            return None
        reducer = OfLists(function, [value_of(constant.scalar, self.instance) for constant in constants])
        return lists(reducer, *runs, self.family(Family(domain * axes, body)))

    def _form(self, vector: Array, matrix: Array) -> Terms:
        """As a sum of squares."""
        entries, count = Family(*vector.open()), self.instance.count(vector.open()[0])
        root = square_root(evaluate(Family(*matrix.open()), self.instance).reshape(count, count))
        slopes = slopes_of(Call(SQUARE, (Array.of(entries.body),)))
        assert slopes is not None
        squares = Entrywise(SQUARE, CONVEX, slopes, [Mapped(root.T, self.family(entries))])
        return lists(added, np.zeros(root.shape[1], int), 1, squares)


class Trees(Builder):
    """For a reformulated problem, in its free variables: a defined variable stands for the tree of its definition."""

    def __init__(self, derivation: Derivation, instance: Instance) -> None:
        self.slacks = Slacks(derivation, instance)
        super().__init__(Space(self.slacks.free, instance), derivation.reformulated.facts())
        self.multipliers = Space((own.symbol for own in derivation.multipliers), instance)
        # Where each constraint's multipliers are in a ledger.
        self.prices = {own.constraint: self.multipliers.spans[own.symbol] for own in derivation.multipliers}
        # The bounds that the objective's functions set on single entries.
        implied = domains(self.slacks.inlined(derivation.reformulated.objective))
        self.domains = [own for own in implied if is_bound(own) and set(unknowns(own)).issubset(self.space.variables)]
        self._defined: dict[Symbol, Terms] = {}

    def _linear(self, family: Family) -> list[Terms]:
        domain, rest, parts = family.domain, family.body, []
        for variable in self.slacks.defined:
            if held := Expr({term: c for term, c in rest.terms.items() if variable in term.symbols}):
                rest -= held
                entries = sp.coo_array(Space([variable], self.instance).affine(Family(domain, held)).matrix)
                inner = taken(self._variable(variable), entries.col, entries.shape[1])
                parts.append(lists(added, entries.row, entries.shape[0], scaled(entries.data, inner)))
        return parts + super()._linear(Family(domain, rest))

    def _variable(self, variable: Symbol) -> Terms:
        if variable not in self._defined:
            definition, count = self.slacks.defined[variable], self.instance.count(variable.domain)
            sign = definition.direction or 1
            bounds = [
                lists(greatest, link.places, count, scaled(-sign / link.slopes, self._rest(link)))
                for link in definition.links
            ]
            tightest = largest_of(bounds) if bounds[1:] else bounds[0]
            self._defined[variable] = scaled(np.full(count, float(sign)), tightest)
        return self._defined[variable]

    def _rest(self, link: Link) -> Terms:
        rest, span = self.family(link.rest), self.prices.get(link.constraint)
        return rest if span is None else Priced(np.arange(span.start, span.stop), rest)
