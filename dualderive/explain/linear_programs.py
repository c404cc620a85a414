"""The notes of a linear program that is written out: its dual is its transpose, and its optima are complementary."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dualderive.explain import lagrangian as pricing
from dualderive.explain.alternatives import alternative_steps
from dualderive.explain.conclusions import GAP, gap_blocks, sensitivity_steps
from dualderive.explain.conditions import SECTION as CONDITIONS
from dualderive.explain.conditions import kkt_blocks
from dualderive.explain.derivation import CONDITIONS_BECOME_CONSTRAINTS, DUAL, DUAL_FUNCTION, PRIMAL
from dualderive.explain.phrases import D_STAR, P_STAR, agreeing, minimiser
from dualderive.expr import Constraint, Domain, Expr, Symbol, Term, declared_domain, total
from dualderive.lp.duality import Transposition, entry_of, residual, times
from dualderive.model import Derivation, Detail, Step
from dualderive.model.multipliers import stated_lagrangian
from dualderive.model.notes import Block, Cases, Display, Infinity, Named, Program, equation, say

_MOST_NONZEROS_TOLD = 2_000


def derivation(lp: Transposition) -> Derivation:
    signs = tuple(sign for variable in lp.primal.variables for sign in declared_domain(variable))
    if lp.program.nonzeros > _MOST_NONZEROS_TOLD:
        # Not by `replace`, which would work out the Lagrangian and the KKT conditions that the record puts off.
        told = (*_in_words(lp, signs), *alternative_steps(lp.record()))
        return lp.record(told, (_STRONG_DUALITY, _SLACKNESS_IN_WORDS, *_sensitivity(lp)))
    record = lp.record()
    steps = (
        Step(PRIMAL, "primal", (_primal(lp),), Detail.BRIEF),
        *pricing.lagrangian_steps(record, _as_written(lp, record), signs),
        *_dual_function(lp),
        *_dual(lp),
        *alternative_steps(record),
    )
    conclusions = (_STRONG_DUALITY, *_kkt(lp, Detail.FULL), *_gap(lp), *_sensitivity(lp))
    return replace(record, steps=steps, conclusions=conclusions)


def _in_words(lp: Transposition, signs: tuple[Constraint, ...]) -> Iterator[Step]:
    """A large program's derivation. Its lists would be cut to a few lines, which teach less than their rule does."""
    primal, program = lp.primal, lp.program
    size = (
        f"The problem is a linear program. Its matrix is {len(program.rows):,} by {len(program.columns):,}, with "
        f"{program.nonzeros:,} nonzeros. It {primal.sense}s"
    )
    rows = Display(primal.constraints, tuple(own.symbol for own in lp.multipliers))
    blocks: list[Block] = [
        say(size),
        Display((primal.objective,)),
        say("subject to these constraints, each beside its multiplier:"),
        rows,
    ]
    blocks += [say("The variables' declared signs are {}.", signs)] if signs else []
    yield Step(PRIMAL, "primal", (_primal(lp),) if primal.given else tuple(blocks), Detail.BRIEF)
    told = say(
        "The Lagrangian is affine in each variable. Its best value is finite only if each free variable's coefficient "
        "is zero, and each signed one's has the sign that makes zero its best value. These conditions are the dual's "
        "constraints, each beside its variable, so the dual's matrix is the transpose of the primal's, up to signs."
        + " A row that only gives a variable a sign counts as that sign." * (lp.signed is not program)
        + " What is left of the Lagrangian is the dual's objective."
    )
    yield Step(DUAL, "conditions", (told,))
    yield Step(DUAL, "dual", (_dual_program(lp),), Detail.DUAL)


def kkt(lp: Transposition) -> Derivation:
    record = lp.record()
    steps = (
        Step(PRIMAL, "primal", (_primal(lp),), Detail.DUAL),
        pricing.lagrangian_step(lp.primal.variables, lp.multipliers, _as_written(lp, record), Detail.DUAL),
    )
    dual = [Step(DUAL, "dual", (_dual_program(lp),))]
    if lp.slacks:
        dual.append(Step(DUAL, "multipliers", (say("The multipliers that it lacks are its slacks:"), _slacks(lp))))
    conclusions = (*_kkt(lp, Detail.DUAL), _STRONG_DUALITY, *_sensitivity(lp), *dual, *_gap(lp))
    return replace(record, steps=steps, conclusions=conclusions)


def _primal(lp: Transposition) -> Program:
    return Program(lp.primal, tuple(own.symbol for own in lp.multipliers))


def _as_written(lp: Transposition, record: Derivation) -> Expr:
    return record.lagrangian if lp.normal is lp.primal else stated_lagrangian(lp.primal, lp.multipliers, bracketed=True)


def _tag(name: Term) -> Symbol | Expr:
    entry = entry_of(name)
    return entry.expr if entry.place else entry.symbol


def _dual_function(lp: Transposition) -> Iterator[Step]:
    lost, signs = Infinity(-lp.primal.sign), pricing.signs_of(lp.multipliers)
    parts = [times(residual(row, lp.transpose, 1), row.name) for row in lp.transpose.rows]
    shown = Display((equation(Named("L"), total([*parts, lp.dual_objective])),))
    yield Step(DUAL_FUNCTION, "collecting terms", (say("We collect the terms of each variable:"), shown))
    conditions = tuple(lp.conditions.values())
    told = say(
        "A linear term reaches {} unless its coefficient is zero or, for a variable with a sign, has the sign that "
        f"makes zero its {minimiser(lp.primal.sign)}. So" + ", for {}," * bool(signs),
        lost,
        *[signs] * bool(signs),
    )
    never = any(not condition.symbols for condition in conditions)
    value = lost if never else Cases(lp.dual_objective, conditions, lost) if conditions else lp.dual_objective
    shown = Display((equation(Named("g", tuple(own.symbol for own in lp.multipliers)), value),))
    yield Step(DUAL_FUNCTION, "dual function", (told, shown), Detail.BRIEF)


def _slacks(lp: Transposition) -> Display:
    return Display(tuple(Constraint(Domain(), name.expr, "==", value) for name, value in lp.slacks.items()))


def _dual_program(lp: Transposition) -> Program:
    return Program(lp.dual, tuple(map(_tag, lp.dual_rows)))


def _dual(lp: Transposition) -> Iterator[Step]:
    if slacks := tuple(map(_tag, lp.slacks)):
        stand = agreeing(slacks, "{} stands", "Each of {} stands") + " only in one equation, as a slack:"
        dropped = say("Dropping a slack turns its equation into an inequality.")
        yield Step("Simplifying", "slack multiplier", (say(stand, slacks), _slacks(lp), dropped))
    if lp.dual_rows:
        yield CONDITIONS_BECOME_CONSTRAINTS
    yield Step(DUAL, "dual", (_dual_program(lp),), Detail.DUAL)


_STRONG_DUALITY = Step(
    "Strong duality",
    "strong duality",
    (
        say(
            "The problem is a linear program, so feasibility is enough: {} whenever it or its dual has a feasible "
            "point. If that value is finite, both optima are attained.",
            equation(D_STAR, P_STAR),
        ),
    ),
    Detail.BRIEF,
)


_SLACKNESS_IN_WORDS = Step(
    CONDITIONS,
    "complementary slackness",
    (
        say(
            "A feasible pair is optimal if and only if each constraint that is not tight, in either problem, has a "
            "zero variable beside it in the other."
        ),
    ),
)


def _kkt(lp: Transposition, detail: Detail) -> Iterator[Step]:
    yield Step(CONDITIONS, "kkt", tuple(kkt_blocks(lp.kkt)), detail)
    told = say("For a linear program these conditions are necessary and sufficient.")
    yield Step(CONDITIONS, "necessary and sufficient", (told,), detail)


def _gap(lp: Transposition) -> Iterator[Step]:
    """It is the sum of the products in complementary slackness."""
    if lp.gap:
        yield Step(GAP, "gap", tuple(gap_blocks(lp.gap)), Detail.ASKED)


def _sensitivity(lp: Transposition) -> Iterator[Step]:
    return sensitivity_steps(lp.primal, lp.multipliers)
