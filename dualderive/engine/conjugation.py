"""The convex conjugate, as the dual of a problem with a linear tilt."""

from __future__ import annotations

import copy
from dataclasses import replace

from dualderive.engine.names import Namer
from dualderive.engine.narrate import inner_steps, reformulation
from dualderive.engine.obstacle import obstacle
from dualderive.engine.optimality.recovery import recovery
from dualderive.engine.optimality.terms import Vocabulary
from dualderive.engine.pipeline import run
from dualderive.engine.sites import declared_domain
from dualderive.errors import Diagnostic
from dualderive.expr import Expr, Symbol, total
from dualderive.expr.linear import inline
from dualderive.model import Conjugation, Detail, Problem, Step
from dualderive.model.notes import Block, Cases, Display, Extremum, Formula, Infinity, Named, defined, equation, say


def conjugate(problem: Problem) -> Conjugation:
    namer = Namer(problem)
    slopes = {
        v: Symbol(
            namer.pick("matrix variable" if v.domain.rank == 2 else "conjugate"),
            "parameter",
            v.domain,
            frozenset(["symmetric"] * v.symmetric),
        )
        for v in problem.variables
    }
    letter = namer.take(("f", "h", "phi", "F", "f0"))
    tilt = total(variable.domain.sum(slope.entry * variable.entry) for variable, slope in slopes.items())
    constraints = tuple(replace(constraint, kept=True, name=None) for constraint in problem.constraints)
    tilted = replace(
        problem,
        sense="maximize",
        objective=tilt - problem.objective,
        written=None,
        constraints=constraints,
        given=(*problem.given, *slopes.values()),
    )
    # Stationarity in the variable itself is the shorter argument, where it goes through.
    result = run(tilted, "standard", new_variables=False, namer=copy.deepcopy(namer))
    if result.dual is None or result.dual.tiers:
        result = run(tilted, "standard", new_variables=True, namer=namer)
    name = Named(f"{letter}*", tuple(slopes.values()))
    domain = (*(own for variable in problem.variables for own in declared_domain(variable)), *problem.constraints)
    steps = [
        Step(
            "The function",
            "function",
            (
                Display(
                    (
                        equation(
                            Named(letter, problem.variables),
                            Cases(problem.objective, domain, Infinity()) if domain else problem.objective,
                        ),
                    )
                ),
            ),
            Detail.BRIEF,
        ),
        Step(
            "The function",
            "definition",
            (
                say("Its conjugate is"),
                Display((equation(name, Extremum("sup", problem.variables, tilted.objective, domain)),)),
            ),
        ),
        *reformulation(result),
    ]
    if result.multipliers:
        priced = tuple(own.constraint for own in result.multipliers)
        told = say("With these multipliers, the supremum is the least that the Lagrangian's can be made:")
        steps.append(
            Step(
                "The supremum", "multipliers", (told, Display(priced, tuple(own.symbol for own in result.multipliers)))
            )
        )
    steps += inner_steps(result, "The supremum")
    function = result.dual_problem()
    if function is None or result.dual is None:
        why = obstacle(result) or Diagnostic(
            "the conjugate of these abstract functions has no closed form", problem.span
        )
        return Conjugation(problem, tuple(steps), slopes, obstacle=why)
    maximiser = recovery(result, Vocabulary(result), {})[0]
    steps += result.dual.steps
    steps.append(_answer(name, replace(function, constraints=tuple(result.dual.constraints)), maximiser))
    return Conjugation(
        problem,
        tuple(steps),
        slopes,
        replace(function, title=f"Conjugate of {problem.title}" if problem.title else ""),
        maximiser,
    )


def _answer(name: Named, function: Problem, maximiser: dict[Symbol, Expr]) -> Step:
    value: Formula = inline(function.objective, lambda symbol: symbol.unknown)
    inner = tuple(constraint for constraint in function.constraints if constraint.excess.unknown)
    if function.variables:
        signs = tuple(own for variable in function.variables for own in declared_domain(variable))
        value = Extremum("inf", function.variables, value, signs + inner)
    outer = tuple(constraint for constraint in function.constraints if not constraint.excess.unknown)
    if any((constraint.excess.number or 0) > 0 for constraint in outer):
        value, outer = Infinity(), ()
    blocks: list[Block] = [Display((equation(name, Cases(value, outer, Infinity()) if outer else value),))]
    if maximiser:
        blocks += [
            say("Where it is defined, the maximiser is"),
            Display(tuple(defined(v, best) for v, best in maximiser.items())),
        ]
    return Step("The conjugate", "conjugate", tuple(blocks), Detail.DUAL)
