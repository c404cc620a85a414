"""The simplifier: named rules, each an equivalence with its side condition, run to a normal form.

It ends. After the first partitions no rule adds a variable, and most remove one. The rest, which are those on
constraints alone, keep the variables and reduce, in this order of precedence: the occurrences of unknowns inside
functions, the number of inequalities, the number of constraints, the number of their indices. A change of sign is
followed at once by the declaration that removes its inequality. The rules after the loop run once.
"""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.analysis.products import with_quotients_merged
from dualderive.engine.arrange import in_order
from dualderive.engine.columns import in_columns
from dualderive.engine.simplify import (
    budgets,
    closed_forms,
    constraints,
    equations,
    infeasible,
    monotone,
    pairs,
    periods,
    shapes,
)
from dualderive.engine.simplify.state import Dual
from dualderive.expr import ONE, Array, Symbol
from dualderive.model import Multiplier

WEEDING = (constraints.drop_true_constraints, constraints.drop_idle_indices, constraints.declare_signs)
RULES = (
    *WEEDING,
    constraints.collapse,
    constraints.tighten,
    equations.drop_slacks,
    pairs.merge_pair,
    equations.substitute,
    constraints.use_equations,
    equations.cancel_matrix,
    monotone.move_to_bound,
    budgets.share_budget,
    closed_forms.optimise_out,
    closed_forms.shrink_by_box,
    closed_forms.fill_ball,
    closed_forms.absorb_sign,
)


def simplify(dual: Dual, multipliers: Sequence[Multiplier], invented: Sequence[Symbol]) -> None:
    dual.constraints = [dual.shown(constraint) for constraint in dual.constraints]
    dual.objective = with_quotients_merged(dual.tidied(dual.objective), dual.facts)
    for multiplier in multipliers:
        shapes.partition(dual, multiplier.symbol, multiplier.constraint)
    for variable in invented:
        for own in [c for c in dual.holding(variable) if Array.of(ONE, c.domain) == Array.of(ONE, variable.domain)][:1]:
            names = dict(zip(own.domain.indices, variable.domain.indices, strict=True))
            shapes.partition(dual, variable, own.map(lambda side, names=names: side.renamed(names)))  # type: ignore[misc]
    while not infeasible.give_up(dual) and any(rule(dual) for rule in RULES):
        pass
    if dual.in_numbers:
        dual.constraints = in_columns(dual.constraints)
    else:
        shapes.drop_suffixes(dual)
        shapes.rescale(dual)
        constraints.drop_implied(dual)
        constraints.divide_through(dual)
        periods.split_periods(dual)
        while any(rule(dual) for rule in WEEDING):
            pass
        shapes.combine_squares(dual)
        shapes.name_expressions(dual)
        dual.objective = in_order(dual.objective)
