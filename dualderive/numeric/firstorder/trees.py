"""Builds the trees of terms for expressions in normal form."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from dualderive.analysis.occurrences import domains, occurrences
from dualderive.expr import Array, Call, Domain, Expr, Family, Symbol
from dualderive.functions import CONVEX, function_of
from dualderive.functions.absolute import ABS
from dualderive.functions.extremes import MAX, MAXIMUM
from dualderive.functions.norms import NORM1, NORM_INF
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.model import Derivation
from dualderive.numeric.evaluate import evaluate
from dualderive.numeric.firstorder.affine import Affine, Space, owners, square_root
from dualderive.numeric.firstorder.polyhedron import is_bound
from dualderive.numeric.firstorder.refusal import Unsuited, function_name, unknowns
from dualderive.numeric.firstorder.slacks import Link, Slacks
from dualderive.numeric.firstorder.slopes import REDUCERS, added, greatest, slopes_of
from dualderive.numeric.firstorder.terms import (
    Constant,
    Entrywise,
    Linear,
    Mapped,
    Priced,
    Sum,
    Terms,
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
        for own in calls:
            if own.weight.unknown:
                raise Unsuited("it has a product of variables")
            whole = domain * own.domain
            weighted = scaled(evaluate(Family(whole, own.weight), self.instance), self._call(whole, own.call))
            parts.append(lists(added, owners(domain, own.domain, self.instance), count, weighted))
        parts += self._linear(Family(domain, linear))
        return Sum(parts) if parts[1:] else parts[0]

    def _call(self, domain: Domain, call: Call) -> Terms:
        if call.scale is None and call.head in (*REDUCERS, NORM1, NORM_INF):
            axes, body = call.arguments[0].open()
            if call.head in (NORM1, NORM_INF):
                body = ABS(body)
            reducer = added if call.head is NORM1 else REDUCERS[MAX if call.head is NORM_INF else call.head]
            entries = self.family(Family(domain * axes, body))
            return lists(reducer, owners(domain, axes, self.instance), self.instance.count(domain), entries)
        if call.scale is None and call.head is QUAD_FORM and not domain.indices:
            return self._form(*call.arguments)
        moving = sum(argument.unknown for argument in call.arguments[1:]) and not function_of(call).variadic
        if call.scale is not None or moving or (slopes := slopes_of(call)) is None:
            raise Unsuited(f"it has no rule for a subgradient of {function_name(call)}")
        function = function_of(call)
        arguments = [self.family(Family(domain, argument.scalar)) for argument in call.arguments]
        return Entrywise(function, function.curvature(call, self.facts.given(domain.guards)), slopes, arguments)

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
        self.domains = [own for own in implied if is_bound(own) and unknowns(own).issubset(self.space.variables)]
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
            slopes = slopes_of(Call(MAXIMUM, ()))
            assert slopes is not None
            tightest = Entrywise(MAXIMUM, CONVEX, slopes, bounds) if bounds[1:] else bounds[0]
            self._defined[variable] = scaled(np.full(count, float(sign)), tightest)
        return self._defined[variable]

    def _rest(self, link: Link) -> Terms:
        rest, span = self.family(link.rest), self.prices.get(link.constraint)
        return rest if span is None else Priced(np.arange(span.start, span.stop), rest)
