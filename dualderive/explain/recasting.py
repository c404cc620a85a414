"""What is said of the steps from a problem as it is stated to its convex form."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from dualderive.explain.phrases import agreeing
from dualderive.expr import Array, Family
from dualderive.functions.calculus.grams import Gram
from dualderive.model import Derivation, Detail, Problem, Step
from dualderive.model.notes import Block, Display, Formula, Program, defined, say
from dualderive.model.recasting import Recasting
from dualderive.model.rewrite import Rewrite

SECTION = "A convex form"


def _changed(before: Problem, after: Problem) -> tuple[Formula, ...]:
    """The objective or the constraints that are new."""
    pairs = zip(before.constraints, after.constraints, strict=False)
    return (*[after.objective] * (before.objective != after.objective), *(new for old, new in pairs if old != new))


def _regrouping(step: Rewrite, last: Problem) -> Iterator[Block]:
    yield say("The term in the mean bends the wrong way, but with the terms beside it makes a sum of divergences:")
    yield Display(_changed(last, step.after))


def _naming(step: Rewrite, last: Problem) -> Iterator[Block]:
    yield say(
        "Written out, the abbreviations would be long. We take each for a variable, and its formula for an equation."
    )


def _roots(step: Rewrite, last: Problem) -> Iterator[Block]:
    told = "The factors in {} are nonnegative, so we may take a root of each side. That of the product is concave:"
    yield from (say(told, last.constraints[step.place[0]]), Display(step.stated))


def _clearing(step: Rewrite, last: Problem) -> Iterator[Block]:
    position, _, bottom = step.place
    yield from (
        say("We multiply {} by {}, which is positive:", last.constraints[position], bottom),
        Display(step.stated),
    )


def _reading(step: Rewrite, last: Problem) -> Iterator[Block]:
    yield say(
        "The factors are nonnegative, so their product is a power of a concave mean, or of a hyperbolic form's root:"
    )
    yield Display(_changed(last, step.after))


def _determinants(step: Rewrite, last: Problem) -> Iterator[Block]:
    yield from (say("A ratio of two determinants is one determinant:"), Display(_changed(last, step.after)))


def _split(step: Rewrite, last: Problem) -> Iterator[Block]:
    yield from (say("We split the logarithm of a ratio, with 0 log 0 = 0:"), Display(_changed(last, step.after)))


def _schur(step: Rewrite, last: Problem) -> Iterator[Block]:
    bound, value = step.place
    side, theorem = (
        ("above", "By a Schur complement that bound is")
        if isinstance(value, Gram)
        else ("below", "The root is monotone, so by a Schur complement it is enough that")
        if isinstance(value, Array)
        else ("below", "By two Schur complements that bound is")
    )
    told = f"We bound {{}} from {side} by a new matrix {{}}, in which slack gains nothing. {theorem}"
    yield say(told, Family(bound.domain, step.new_in_old[bound]), bound)
    yield Display(step.stated)


def _logarithms(step: Rewrite, last: Problem) -> Iterator[Block]:
    old = tuple(step.old_in_new)
    told = (
        f"This is a geometric program: {{}} {agreeing(old, 'is', 'are')} positive, and in logarithms each monomial is"
    )
    yield say(told + " the exponential of an affine function. We put", old)
    yield Display(tuple(defined(variable, value) for variable, value in step.old_in_new.items()))
    if last.constraints:
        yield say("We divide a constraint by its larger side, or between two monomials take logarithms.")


def _scaling(step: Rewrite, last: Problem) -> Iterator[Block]:
    yield say(
        "The objective is a ratio, and its domain keeps the denominator positive. Following Charnes and Cooper, we put"
    )
    yield Display(tuple(defined(variable, value) for variable, value in step.new_in_old.items()))
    scale, normalised = step.place[-1], step.after.constraints[-1]
    relaxed = "" if normalised.is_equation else " The numerator is nonnegative, so the last one may be an inequality."
    yield say("and multiply each constraint by {}." + relaxed, scale)


def _slope(step: Rewrite, last: Problem) -> Iterator[Block]:
    inner, _, scale = step.place
    told = "The objective is an increasing function of {}, and so the envelope of its tangents. With {} > 0 for a"
    yield say(told + " tangent's slope, up to a constant factor, we put", inner, scale)
    yield Display(tuple(defined(variable, value) for variable, value in step.new_in_old.items()))
    if last.constraints:
        yield say("and multiply each constraint by {}.", scale)


_TELLERS: dict[str, Callable[[Rewrite, Problem], Iterator[Block]]] = {
    "regrouping": _regrouping,
    "naming abbreviations": _naming,
    "taking roots": _roots,
    "clearing a denominator": _clearing,
    "reading a product": _reading,
    "dividing determinants": _determinants,
    "splitting logarithms": _split,
    "Schur complement": _schur,
    "taking logarithms": _logarithms,
    "scaling by the denominator": _scaling,
    "scaling by the slope": _slope,
}


def _steps(recasting: Recasting, section: str) -> Iterator[Step]:
    last = recasting.stated
    for step in recasting.steps:
        yield Step(section, step.rule, tuple(_TELLERS[step.rule](step, last)), Detail.BRIEF)
        last = step.after


def with_recasting(record: Derivation, recasting: Recasting) -> Derivation:
    """The notes on the convex form, led up to from the problem as it is stated, and brought back to its variables."""
    first, *later = record.steps
    stated = replace(first, blocks=(Program(recasting.stated),))
    section = "New variables" if recasting.steps[0].rule == "naming abbreviations" else SECTION
    now = replace(first, section=section, rule="convex form", blocks=(say("The problem is now"), *first.blocks))
    later = [replace(step, section=section) if step.section == first.section else step for step in later]
    told = [replace(step, detail=min(step.detail, first.detail)) for step in _steps(recasting, section)]
    back = tuple(defined(v, value) for v, value in recasting.stated_variables.items() if value != v.entry)
    closing = Step("The stated variables", "changing back", (say("An optimum of the convex form gives"), Display(back)))
    return replace(
        record,
        recasting=recasting,
        steps=(stated, *told, now, *later),
        conclusions=(*record.conclusions, *[replace(closing, detail=first.detail)] * bool(back)),
    )


def with_sufficiency(record: Derivation, recasting: Recasting) -> Derivation:
    """The KKT conditions as stated are sufficient: the convex form gives a feasible path to any better point."""
    positive = any(step.rule == "taking logarithms" for step in recasting.steps)
    flat = not positive and recasting.inner_problem is not None
    told = say(
        "The problem is convex in disguise, as its derivation shows. So a point"
        + " with positive entries" * positive
        + " at which no factor of the objective is zero" * flat
        + " is optimal if it meets these conditions, and an optimum meets them if a constraint qualification holds."
        + " The multipliers in that derivation are those of the convex form's constraints." * bool(recasting.restated)
    )
    conclusions = tuple(
        replace(step, blocks=(told,), advice=()) if step.rule == "necessary and sufficient" else step
        for step in record.conclusions
        if step.rule != "strong duality"
    )
    return replace(record, convex=True, conclusions=conclusions)
