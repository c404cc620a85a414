"""Why a derivation stopped short of a dual, as a diagnostic."""

from __future__ import annotations

from dualderive.analysis.curvature import is_discrete
from dualderive.engine.pipeline import Run
from dualderive.errors import Diagnostic


def obstacle(run: Run) -> Diagnostic | None:
    if run.standing or not run.inner.remainders:
        return None
    first = run.inner.remainders[0]
    names = ", ".join(variable.name for variable in first.variables)
    flaws = [flaw for flaw in run.flaws if not flaw.term.symbols.isdisjoint(first.variables)]
    declarations = [flaw.hint for flaw in flaws if flaw.hint and not any(map(is_discrete, first.variables))]
    hint = "; or else ".join(dict.fromkeys(filter(None, [*declarations[:1], first.why.hint])))
    place = flaws[0].constraint if flaws else next(iter(first.kept), None)
    word = "infimum" if run.primal.sign > 0 else "supremum"
    return Diagnostic(
        f"no closed form for the {word} over {names}: {first.why.reason}",
        (place and place.span) or run.primal.span,
        hint,
    )
