"""How the multipliers and the Lagrangian are brought in, and why swapping the two optimisations gives a bound."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dualderive.explain.phrases import D_STAR, P_STAR, agreeing
from dualderive.expr import Constraint, Expr
from dualderive.model import Derivation, Detail, Multiplier, Step
from dualderive.model.conditions import Condition
from dualderive.model.notes import Block, Chain, Display, Extremum, Infinity, Named, WholeValued, equation, say

SECTION = "The Lagrangian"


def signs_of(multipliers: Sequence[Multiplier]) -> tuple[Constraint, ...]:
    return tuple(sign for multiplier in multipliers for sign in multiplier.conditions())


def lagrangian_steps(
    record: Derivation, as_written: Expr, inner_set: tuple[Condition | WholeValued, ...], released: Iterable[Block] = ()
) -> Iterator[Step]:
    """Of a problem with multipliers. `inner_set` is where its variables range in the inner problem."""
    sign, variables = record.primal.sign, record.reformulated.variables
    multipliers, signs = tuple(own.symbol for own in record.multipliers), signs_of(record.multipliers)
    signed = {symbol for own in signs for symbol in own.symbols}
    which = " that is not kept" * any(constraint.kept for constraint in record.primal.constraints)
    blocks = [say(f"Each constraint{which} gets the multiplier that stands beside it above."), *released]
    if record.convention == "shadow-price":
        blocks.append(
            say(
                "The multipliers have the signs of shadow prices: under strong duality, an optimal one that is unique "
                "is the optimum's rate of change in its constraint's right-hand side."
            )
        )
    if signs:
        blocks.append(say("So that breaking an inequality never pays, we require {}.", signs))
    if free := tuple(symbol for symbol in multipliers if symbol not in signed):
        blocks.append(say(f"An equation can fail on either side, so {{}} {agreeing(free, 'is', 'are')} free.", free))
    yield Step(SECTION, "multipliers", tuple(blocks))

    whole, adds = Named("L", variables + multipliers), sign > 0 or record.convention == "shadow-price"
    joins = "adds the priced constraints to" if adds else "subtracts the priced constraints from"
    shown = Display((equation(whole, as_written),))
    yield Step(SECTION, "lagrangian", (say(f"The Lagrangian {joins} the objective:"), shown), Detail.BRIEF)

    best, worst = ("inf", "sup")[::sign]
    inner, outer = Extremum(best, variables, whole, inner_set), Extremum(worst, multipliers, whole, signs)
    told = (
        "Where the priced constraints hold, the multipliers can do no better than make their terms zero; where one "
        f"fails, they can take {{}} to {{}}. So the primal is a {'min-max' if sign > 0 else 'max-min'} problem:"
    )
    move, relation = ("lower", "<=") if sign > 0 else ("raise", ">=")
    blocks = [
        say(told, Named("L"), Infinity(sign)),
        Display((equation(P_STAR, replace(inner, body=outer)),)),
        say(f"The dual swaps the two. That can only {move} the value, which is weak duality:"),
        Display((Chain((D_STAR, replace(outer, body=inner), P_STAR), ("==", relation)),)),
        say("The inner problem defines the dual function {}.", equation(Named("g", multipliers), inner)),
    ]
    yield Step(SECTION, "min-max", tuple(blocks))
