"""The duality gap as a sum of nonnegative terms."""

from __future__ import annotations

from dualderive.engine.eliminate.linear import bracketed
from dualderive.engine.optimality.terms import Vocabulary
from dualderive.engine.pipeline import Run
from dualderive.expr import Domain, Expr, Family, Symbol, total
from dualderive.expr.linear import replace_symbols
from dualderive.expr.ranges import interval
from dualderive.model import Step
from dualderive.model.notes import Block, Chain, Display, Named, equation, say

SECTION = "The duality gap"


def gap_terms(run: Run, words: Vocabulary, tight: dict[Symbol, Expr]) -> tuple[tuple[Family, ...], list[Step]]:
    if run.dual is None:
        return (), []
    parts: list[tuple[Domain, Expr]] = []
    defining = {id(run.work.problem.constraints[position]) for position in run.work.owners.values()}
    for own in run.multipliers:
        constraint = own.constraint
        if constraint.relation != "==" and id(constraint) not in defining:
            price = words.in_dual_variables(own.orientation * own.symbol.entry, constraint.domain)
            room = words.restated(-constraint.excess, constraint.domain)
            parts.append((constraint.domain, bracketed(price) * bracketed(room)))
    for outcome in run.inner.outcomes:
        if not outcome.vanishes:
            excess = outcome.terms - outcome.value if outcome.distance is None else outcome.distance
            parts.append((outcome.family, words.in_dual_variables(excess, outcome.family)))
    terms = tuple(_by_block(domain, body) for domain, body in parts if body)
    if not terms or not all(words.has_values(term.body) for term in terms):
        return (), []
    whole = total(term.domain.sum(term.body) for term in terms)
    told = say(
        "At any feasible pair, the distance between the two objectives is a sum of nonnegative terms. It bounds how far each side is from its optimum:"
    )
    blocks: list[Block] = [told, Display((equation(Named("gap"), whole),))]
    return terms, [Step(SECTION, "gap", (*blocks, *_blocks(terms, tight)))]


def _by_block(domain: Domain, body: Expr) -> Family:
    """Over the family's first index, with the rest summed."""
    if not domain.outer.indices:
        return Family(Domain(), domain.sum(body))
    first = domain.indices[0]
    own = tuple(guard for guard in domain.guards if guard.free == {first})
    if interval(first, own) is None:
        return Family(domain.outer, domain.inner.sum(body))
    rest = Domain(domain.indices[1:], tuple(guard for guard in domain.guards if guard not in own))
    return Family(Domain((first,), own), rest.sum(body))


def _blocks(terms: tuple[Family, ...], tight: dict[Symbol, Expr]) -> list[Block]:
    lead = next((term.domain for term in terms if term.domain.indices), None)
    if lead is None:
        return []
    alike = []
    for term in terms:
        names = dict(zip(term.domain.indices, lead.indices, strict=False))
        if len(term.domain.indices) == len(lead.indices) and set(term.domain.renamed(names).guards) == set(lead.guards):
            alike.append(term.body.renamed(names))
    share, used = (
        total(alike),
        {variable: value for variable, value in tight.items() if any(variable in own.symbols for own in alike)},
    )
    told = (
        "The terms with one index make up a block's share"
        + (", here with {} at its bound" if used else "")
        + ". The largest shares show where there is most to gain:"
    )
    line = Chain((Named("gap", subscripts=lead.entries), replace_symbols(share, used), 0 * share), ("==", ">="), lead)
    return [say(told, *([tuple(used)] if used else [])), Display((line,))]
