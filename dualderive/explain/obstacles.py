"""Why a derivation stopped short of a dual, and what would help."""

from __future__ import annotations

from dualderive.analysis.occurrences import occurrences
from dualderive.engine import Dualisation
from dualderive.engine.eliminate.dispatch import Remainder
from dualderive.engine.eliminate.outcome import Obstacle, Stuck
from dualderive.errors import Diagnostic
from dualderive.expr import Constraint
from dualderive.functions import function_of
from dualderive.functions.calculus.sets import squared_norm
from dualderive.functions.power import POWER

_SEVERAL = "it stands in several nonlinear terms at once, or in a product of unknowns"
_OVER_A_CONE = "it is a quadratic over a cone"
_NAME_IT = "give the nonlinear term's argument a variable and a constraint of its own"
# Each reason, and its hint if that is the same for every problem. Following a hint never changes the optimum.
_TOLD: dict[Obstacle, tuple[str, str]] = {
    "unknown set": (
        "its domain and the kept constraints are not proved to be a box, a ball or a simplex with a point in it",
        "",
    ),
    "discrete coupling": ("a nonlinear term couples a discrete variable with another one", ""),
    "several terms": (_SEVERAL, ""),
    "several norms": (_SEVERAL, ""),
    "curved on a set": (
        "a nonlinear term meets its whole values or its kept constraints",
        f"{_NAME_IT}: the bound may be weaker",
    ),
    "coupled entries": (
        "a nonlinear term couples its entries, so the best vertex has no formula",
        "",
    ),
    "endpoint outside a domain": ("an end of its range may be outside a function's domain", ""),
    "unknown composition": ("the function that it stands in is not proved convex or concave", ""),
    "inside an argument": ("it stands inside a function's argument", ""),
    "unknown curvature": ("the function is not proved convex or concave", ""),
    "unsigned weight": ("the sign of its function's weight is not known", "declare the sign of its weight"),
    "reversed weight": (
        "its function's weight may have the sign that bends it the wrong way, and still leave a bound",
        "",
    ),
    "unknown conjugate": ("its function's conjugate is not known from the declarations", ""),
    "coupled indices": ("its quadratic terms couple its entries along more than one index", ""),
    "complex quadratic": ("its quadratic terms are no Hermitian form in one complex vector", ""),
    "quadratic over signs": (_OVER_A_CONE, "state the variable's sign as a constraint, to give it a multiplier"),
    "quadratic over a cone": (_OVER_A_CONE, "state the variable's cone as a constraint, to give it a multiplier"),
}


def reason(why: Stuck) -> str:
    return _TOLD[why.obstacle][0]


def _hint(why: Stuck) -> str:
    if why.call is not None and why.facts is not None:
        return function_of(why.call).missing(why.call, why.facts)
    if why.call is not None and why.call.head is POWER:
        return "1/x and fractional powers imply x >= 0: for a negative x, write them in -x"
    return _TOLD[why.obstacle][1]


def _restatement(stuck: Remainder, run: Dualisation) -> str:
    """Another way to write the same problem, where this one has what it takes."""
    variable, why = stuck.variables[0], stuck.why.obstacle
    kept = [own for own in stuck.kept if own.name]
    if why == "unknown set" and kept:
        moving = (own.excess.where(lambda term: term.unknown).terms for own in kept)
        plain = all(len(terms) == 1 and not any(term.bound for term in terms) for terms in moving)
        bounds = plain and any(own.excess.where(lambda term: not term.unknown).symbols for own in kept)
        ordered = "if the bounds are in order, say so under `assume`; or else " * bounds
        return f"{ordered}take {', '.join(dict.fromkeys(own.name or '' for own in kept))} out of `keep`"
    if why == "several norms" and any(
        _is_a_ball(own, run) for own in run.normal.constraints if variable in own.symbols
    ):
        return "square both sides of the bound on the norm: quadratics alone have a closed form, convex or not"
    if why == "coupled entries" and (ends := variable.kind.two_values):
        entry = f"{variable.name}[i]" if variable.domain.indices else variable.name
        return f"for the Shor bound, make it a real variable with the constraint {entry}^2 == {1 if ends[0] else entry}"
    if why == "coupled entries" and kept:
        return "take its bounds out of `keep`: the bound may be weaker"
    if why == "inside an argument":
        return _NAME_IT if run.flaws else "allow new variables"
    return ""


def _is_a_ball(constraint: Constraint, run: Dualisation) -> bool:
    inside = run.facts.given(constraint.domain.guards)
    found, rest = occurrences(constraint.excess, inside)
    alone = len(found) == 1 and not found[0].domain.indices and squared_norm(found[0].call) is not None
    return alone and not rest.unknown and inside.nonnegative(found[0].weight) and inside.nonnegative(-rest)


def obstacle(run: Dualisation) -> Diagnostic | None:
    if run.standing or not run.inner.remainders:
        return None
    first = run.inner.remainders[0]
    names = ", ".join(variable.name for variable in first.variables)
    flaws = [flaw for flaw in run.flaws if not flaw.term.symbols.isdisjoint(first.variables)]
    continuous = not any(variable.kind.discrete for variable in first.variables)
    declarations = [flaw.hint for flaw in flaws if flaw.hint and continuous]
    hint = "; or else ".join(
        dict.fromkeys(filter(None, [*declarations[:1], _hint(first.why), _restatement(first, run)]))
    )
    place = flaws[0].constraint if flaws else next(iter(first.kept), None)
    word = "infimum" if run.primal.sign > 0 else "supremum"
    return Diagnostic(
        f"no closed form for the {word} over {names}: {reason(first.why)}",
        (place and place.span) or run.primal.span,
        hint,
    )
