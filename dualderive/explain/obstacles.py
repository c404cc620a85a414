"""Why a derivation stopped short of a dual, and what would help."""

from __future__ import annotations

from dualderive.engine import Dualisation
from dualderive.engine.eliminate.outcome import Obstacle, Stuck
from dualderive.errors import Diagnostic
from dualderive.functions import function_of
from dualderive.functions.power import POWER

_SEVERAL = "it stands in several nonlinear terms at once, or in a product of unknowns"
_OVER_A_CONE = "it is a quadratic over a cone"
# Each reason, and its hint.
_TOLD: dict[Obstacle, tuple[str, str]] = {
    "unknown set": (
        "its domain and the kept constraints are not proved to be a box, a ball or a simplex with a point in it",
        "say under `assume` that the bounds are in order, or take the constraints out of `keep`",
    ),
    "discrete coupling": ("a nonlinear term couples a discrete variable with another one", ""),
    "several terms": (_SEVERAL, ""),
    "several norms": (_SEVERAL, "square the norm: quadratics alone have a closed form, convex or not"),
    "curved on a set": (
        "a nonlinear term meets its whole values or its kept constraints",
        "give the nonlinear term's argument a variable and a constraint of its own: the bound may be weaker",
    ),
    "coupled entries": (
        "a nonlinear term couples its entries, so the best vertex has no formula",
        "for the Shor bound, make it a real variable with quadratic constraints such as x[i]^2 == x[i]",
    ),
    "endpoint outside a domain": ("an end of its range may be outside a function's domain", ""),
    "unknown composition": ("the function that it stands in is not proved convex or concave", ""),
    "inside an argument": (
        "it stands inside a function's argument",
        "allow new variables; beside a nonconvex term, give the argument a variable and a constraint of its own",
    ),
    "unknown curvature": ("the function is not proved convex or concave", ""),
    "unsigned weight": ("the sign of its function's weight is not known", "declare the sign of its weight"),
    "reversed weight": (
        "its function's weight may have the sign that bends it the wrong way, and still leave a bound",
        "",
    ),
    "unknown conjugate": ("its function's conjugate is not known from the declarations", ""),
    "coupled indices": ("its quadratic terms couple its entries along more than one index", ""),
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


def obstacle(run: Dualisation) -> Diagnostic | None:
    if run.standing or not run.inner.remainders:
        return None
    first = run.inner.remainders[0]
    names = ", ".join(variable.name for variable in first.variables)
    flaws = [flaw for flaw in run.flaws if not flaw.term.symbols.isdisjoint(first.variables)]
    continuous = not any(variable.kind.discrete for variable in first.variables)
    declarations = [flaw.hint for flaw in flaws if flaw.hint and continuous]
    hint = "; or else ".join(dict.fromkeys(filter(None, [*declarations[:1], _hint(first.why)])))
    place = flaws[0].constraint if flaws else next(iter(first.kept), None)
    word = "infimum" if run.primal.sign > 0 else "supremum"
    return Diagnostic(
        f"no closed form for the {word} over {names}: {reason(first.why)}",
        (place and place.span) or run.primal.span,
        hint,
    )
