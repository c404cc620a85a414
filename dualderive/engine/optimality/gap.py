"""The duality gap as a sum of nonnegative terms."""

from __future__ import annotations

from collections.abc import Iterator

from dualderive.engine.dualise import Dualisation
from dualderive.engine.eliminate.arguments import Linear
from dualderive.engine.eliminate.outcome import Outcome
from dualderive.engine.optimality.terms import Vocabulary
from dualderive.expr import ONE, Domain, Expr, Family, Symbol, grouped, total
from dualderive.expr.linear import bracketed, common_factor, replace_symbols
from dualderive.expr.ranges import interval
from dualderive.functions import simplified
from dualderive.immutable import immutable


@immutable
class _Part:
    """Nonnegative at each member of the domain."""

    domain: Domain
    body: Expr
    outcome: Outcome | None = None  # whose excess over its best value this is


@immutable
class Shares:
    """The gap block by block, with some variables recovered, and those that only bound others at their bounds."""

    recovered: tuple[Symbol, ...]
    share: Family


@immutable
class Gap:
    families: tuple[Family, ...]
    terms: tuple[Expr, ...]  # the same, each summed and in the shape that shows its sign
    shares: Shares | None


def gap_terms(run: Dualisation, words: Vocabulary, tight: dict[Symbol, Expr]) -> Gap | None:
    parts = [part for part in _parts(run, words) if part.body] if run.dual else []
    if not parts or not all(words.has_values(part.body) for part in parts):
        return None
    terms = tuple(part.domain.sum(_shown(part, run, words)) for part in parts)
    return Gap(tuple(map(_by_block, parts)), terms, _shares(parts, run, tight))


def _parts(run: Dualisation, words: Vocabulary) -> Iterator[_Part]:
    for own in run.multipliers:
        constraint, domain = own.constraint, own.constraint.domain
        if not constraint.is_equation and not constraint.defines:
            price = words.in_dual_variables(own.orientation * own.symbol.entry, domain)
            body = bracketed(price.conj()) * bracketed(words.restated(-constraint.excess, domain))
            yield _Part(domain, body) if constraint.entrywise else _Part(domain.outer, domain.inner.sum(body))
    for outcome in run.inner.outcomes:
        linear = outcome.argument if isinstance(outcome.argument, Linear) else None
        if linear and (half_line := linear.region.half_line):
            side, bound = half_line
            price = words.in_dual_variables(side * linear.cost, outcome.family)
            yield _Part(outcome.family, bracketed(price) * bracketed(side * (linear.region.variable.entry - bound)))
        elif not (linear and outcome.conditions and outcome.conditions[0].is_equation):
            excess = outcome.terms - outcome.value if outcome.distance is None else outcome.distance
            yield _Part(outcome.family, words.in_dual_variables(excess, outcome.family), outcome)


def _shown(part: _Part, run: Dualisation, words: Vocabulary) -> Expr:
    """As one factor, so that each term of the display is nonnegative; with w(α) where the dual has that name."""
    body, outcome = part.body, part.outcome
    if outcome is None or run.dual is None:
        return body
    variable = outcome.variables[0]
    named = next((symbol for symbol in run.dual.problem.abbreviations if symbol.name == variable.name), None)
    if outcome.distance is not None and named is not None and variable in outcome.minimiser:
        best = words.in_dual_variables(outcome.minimiser[variable], variable.domain)
        moved = variable.entry + best - named.at(*variable.domain.entries)
        return simplified(replace_symbols(body, {variable: moved}), run.facts.given(part.domain.guards))
    factor = common_factor(body) if len(body.terms) > 1 else ONE
    return factor * grouped(body / factor) if len(body.terms) > 1 else body


def _by_block(part: _Part) -> Family:
    """Over the domain's first index, with the rest summed."""
    domain, body = part.domain.with_rank(0), part.body
    own = tuple(guard for guard in domain.guards if domain.indices and guard.free == {domain.indices[0]})
    if not domain.indices or interval(domain.indices[0], own) is None:
        return Family(domain, body)
    rest = Domain(domain.indices[1:], tuple(guard for guard in domain.guards if guard not in own))
    return Family(Domain(domain.indices[:1], own), rest.sum(body))


def _shares(parts: list[_Part], run: Dualisation, tight: dict[Symbol, Expr]) -> Shares | None:
    """The gap block by block, if each dual point gives a feasible primal point at which it splits."""
    recovered = [
        part.outcome.variables[0]
        for part in parts
        if part.outcome and part.outcome.distance is not None and part.outcome.variables[0] in run.primal.variables
    ]
    families = [_by_block(part) for part in parts if not (part.outcome and part.outcome.variables[0] in recovered)]
    feasible = all(not constraint.symbols.isdisjoint(tight) for constraint in run.normal.constraints)
    if not recovered or not families or not feasible or not (lead := families[0].domain).indices:
        return None
    shares = []
    for family in families:
        names = dict(zip(family.domain.indices, lead.indices, strict=False))
        if len(family.domain.indices) != len(lead.indices) or set(family.domain.renamed(names).guards) != set(
            lead.guards
        ):
            return None
        shares.append(family.body.renamed(names))
    return Shares(tuple(recovered), Family(lead, replace_symbols(total(shares), tight)))
