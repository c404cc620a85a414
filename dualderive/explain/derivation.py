"""Tells the steps that a run took, as a lecturer would."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dualderive.analysis import implicit_domains
from dualderive.analysis.arrange import in_order
from dualderive.analysis.entries import rows_of
from dualderive.analysis.products import with_quotients_merged
from dualderive.analysis.proper_domains import (
    domain_of,
    fewest,
    finite_where,
    once_each,
    open_signs,
    poles,
    sides,
    unstated,
)
from dualderive.engine.dualise import Dualisation
from dualderive.engine.eliminate.conjugates import Conjugacy
from dualderive.engine.eliminate.dispatch import Remainder
from dualderive.engine.eliminate.outcome import Outcome, is_infinite
from dualderive.engine.optimality.finite import in_full, never_holds, tidied
from dualderive.engine.optimality.recovery import best_point_needs
from dualderive.engine.simplify.infeasible import give_up
from dualderive.engine.slater import is_polyhedral
from dualderive.explain.alternatives import alternative_steps
from dualderive.explain.arguments import argued, collected, infimum, rule_of
from dualderive.explain.conventions import conventions
from dualderive.explain.lagrangian import lagrangian_steps, signs_of
from dualderive.explain.obstacles import reason
from dualderive.explain.phrases import D_STAR, agreeing, is_small, minimiser, ranging_over
from dualderive.explain.rewrites import blocks_of, simplifying_steps
from dualderive.expr import ZERO, Array, Atom, Constraint, Domain, Entry, Expr, Family, Group, Node, Symbol, Term, total
from dualderive.functions.abstract import is_membership
from dualderive.model import Derivation, Detail, Problem, Step
from dualderive.model.conditions import Condition, is_strict
from dualderive.model.multipliers import lagrangian
from dualderive.model.notes import (
    Block,
    Cases,
    Display,
    Extremum,
    Formula,
    Infinity,
    Named,
    Program,
    Sentence,
    Total,
    defined,
    equation,
    say,
)
from dualderive.prove.constants import entries
from dualderive.prove.matrices import determinant

PRIMAL, LAGRANGIAN = "The primal problem", "The Lagrangian"
DUAL_FUNCTION, DUAL = "The dual function", "The dual problem"


CONDITIONS_BECOME_CONSTRAINTS = Step(
    DUAL,
    "conditions",
    (
        say(
            "The conditions for a finite {} become constraints, each beside the variable that it comes from:",
            Named("g"),
        ),
    ),
    general=True,
)


def derivation_steps(run: Dualisation, record: Derivation) -> Iterator[Step]:
    yield from _primal(run)
    yield from reformulation(run)
    yield from _lagrangian(run, record)
    yield from inner_steps(run)
    yield from _dual_function(run, record)
    if run.dual and not any(map(never_holds, record.finite_where)):
        yield from simplifying_steps(run.dual.history)
    yield from _dual(run, record)
    yield from alternative_steps(record)


def tags(run: Dualisation, problem: Problem) -> tuple[Symbol | None, ...]:
    symbols = {id(own.constraint): own.symbol for own in run.multipliers}
    return tuple(
        symbols.get(id(constraint)) for constraint in run.reformulation.problem.constraints[: len(problem.constraints)]
    )


def _primal(run: Dualisation) -> Iterator[Step]:
    primal = run.primal
    yield Step(PRIMAL, "primal", (Program(primal, tags(run, primal)),), Detail.BRIEF)
    lost = run.normal.constraints[len(primal.constraints) :]
    if implicit := unstated((*domain_of(run.normal, run.facts), *lost), list(open_signs(primal.variables)), run.facts):
        yield Step(PRIMAL, "implicit domain", (say("The functions' domains ask for {}.", tuple(implicit)),))
    yield from quotient_convention(run, PRIMAL, Detail.FULL)
    if kept := tuple(constraint for constraint in primal.constraints if constraint.kept):
        yield Step(PRIMAL, "kept constraints", (say("We keep {} inside the inner problem.", kept),))
    if any(map(is_membership, kept)) and not run.standing:
        told = (
            "There a set counts as its indicator, which is zero on it and infinite off it. The conjugate of that is "
            "the support function: the greatest inner product of its argument with a point of the set."
        )
        yield Step(PRIMAL, "abstract sets", (say(told),))


def quotient_convention(run: Dualisation, section: str, detail: Detail) -> Iterator[Step]:
    """Of the primal's own x²/y, which is finite at x = y = 0."""
    strict = [own for own in domain_of(run.normal, run.facts) if is_strict(own)]
    found = conventions(sides(run.normal), [*strict, *open_signs(run.primal.variables)], run.facts, section, detail)
    return (replace(step, rule="reading the primal") for step in found if step.rule == "reading quotients")


def reformulation(run: Dualisation) -> Iterator[Step]:
    work, section = run.reformulation, "New variables"
    if work.definitions:
        yield Step(section, "new variables", tuple(block for rewrite in work.rewrites for block in blocks_of(rewrite)))
        problem = replace(work.problem, abbreviations=_still_written(run))
        yield Step(
            section, "reformulation", (say("The problem is now"), Program(problem, tags(run, problem))), Detail.BRIEF
        )


def _still_written(run: Dualisation) -> tuple[Symbol, ...]:
    """The abbreviations that the reformulated problem shows, where it is still as the user wrote it."""
    primal, problem = run.primal, run.reformulation.problem
    pairs = zip(primal.constraints, problem.constraints, strict=False)
    shown = set(primal.objective.symbols if problem.written else ()).union(
        *(c.symbols for c, own in pairs if own.written)
    )
    for symbol in reversed(primal.abbreviations):
        if symbol.definition is not None and (symbol in shown or not symbol.unknown):
            shown |= {symbol, *symbol.definition.symbols}
    return tuple(symbol for symbol in primal.abbreviations if symbol in shown)


def lagrangian_as_written(run: Dualisation) -> Expr:
    """The Lagrangian, in the user's spelling wherever no new variable has changed that."""
    problem, priced = run.reformulation.problem, []
    for own in run.multipliers:
        position = own.position
        if position is not None and own.constraint is run.normal.constraints[position]:
            own = replace(own, constraint=run.primal.constraints[position])
        priced.append(own)
    objective = run.primal.objective if problem.objective == run.normal.objective else problem.objective
    return _without_idle_brackets(lagrangian(replace(problem, objective=objective), priced, bracketed=True))


def _without_idle_brackets(expr: Expr) -> Expr:
    """½x'Px, which is parsed as (½x'P)x."""

    def opened(atom: Atom) -> Expr | None:
        if not isinstance(atom, Group):
            return atom.expr
        return _without_idle_brackets(atom.inner) if len(atom.inner.terms) == 1 else None

    def touches(node: Node) -> bool:
        has_brackets = not isinstance(node, Term) or any(isinstance(atom, Group) for atom in node.factors)
        return node.unknown and node.depth > 0 and has_brackets

    return expr.rewrite(touches, opened)


def _named(run: Dualisation) -> tuple[Named, Named, tuple[Symbol, ...], tuple[Symbol, ...]]:
    variables, multipliers = run.reformulation.problem.variables, tuple(own.symbol for own in run.multipliers)
    return Named("L", variables + multipliers), Named("g", multipliers), variables, multipliers


def _lagrangian(run: Dualisation, record: Derivation) -> Iterator[Step]:
    if run.multipliers:
        inner_set = _inner_problem(run, run.lagrangian).conditions
        yield from lagrangian_steps(record, lagrangian_as_written(run), inner_set, released(run))
        return
    told = "No constraint gets a multiplier, so the Lagrangian is the objective, and the dual is its optimal value."
    shown = Display((equation(_named(run)[0], run.reformulation.problem.objective),))
    yield Step(LAGRANGIAN, "lagrangian", (say(told), shown), Detail.BRIEF)


def released(run: Dualisation) -> Iterator[Block]:
    if not (constraints := run.reformulation.released):
        return
    priced = [own for own in run.multipliers if own.position is None and not own.constraint.defines]
    strictly = ", strictly where they are not affine" * (not all(map(is_polyhedral, constraints)))
    inside = " in the relative interior of the functions' domains" * _has_domains(run)
    yield say("These constraints of the inner problem get multipliers too:")
    yield Display(tuple(own.constraint for own in priced), tuple(own.symbol for own in priced))
    yield say(f"That leaves the inner problem's value as it is, provided that some point{inside} meets them{strictly}.")


def _has_domains(run: Dualisation) -> bool:
    return any(implicit_domains(run.normal)) or any(symbol.role == "function" for symbol in run.primal.given)


def _inner_problem(run: Dualisation, body: Formula) -> Extremum:
    problem = run.reformulation.problem
    kept = (constraint for constraint in problem.constraints if constraint.kept)
    over = ranging_over(problem.variables, kept, domain_of(problem, run.facts), run.facts)
    return Extremum(infimum(run.primal.sign), problem.variables, body, over)


def inner_steps(run: Dualisation, section: str = DUAL_FUNCTION) -> Iterator[Step]:
    if run.standing:
        return
    sign, inner = run.primal.sign, run.inner
    parts = [collected(outcome, sign) for outcome in inner.outcomes] + [sign * own.terms for own in inner.remainders]
    if section == DUAL_FUNCTION and run.multipliers:
        function = equation(_named(run)[1], _inner_problem(run, Named("L")))
        if len(parts) > 1 and not is_small(run.primal):
            told = say("By definition {}. We collect the terms of each variable, and take each part alone:", function)
            shown = Display((equation(Named("L"), total([*parts, sign * inner.constant])),))
            yield Step(section, "collecting terms", (told, shown))
        else:
            yield Step(section, "definition", (say("By definition {}.", function),))
    heard: set[tuple[str, ...]] = set()
    for outcome in inner.outcomes:
        yield from _eliminated(outcome, run, section, heard)
    for remainder in inner.remainders:
        told_stuck = say(
            "We leave the optimisation over {} as it stands: {}. What remains is",
            remainder.variables,
            reason(remainder.why),
        )
        yield Step(section, "stuck", (told_stuck, Display((_remaining(remainder, run),))), Detail.BRIEF)


def _best(variables: tuple[Symbol, ...], terms: Expr, kept: Iterable[Constraint], run: Dualisation) -> Extremum:
    over = ranging_over(variables, kept, finite_where(terms, run.facts), run.facts)
    return Extremum(infimum(run.primal.sign), variables, terms, over)


def _remaining(remainder: Remainder, run: Dualisation) -> Extremum:
    return _best(remainder.variables, run.primal.sign * remainder.terms, remainder.kept, run)


def _by_cases(
    value: Formula, conditions: tuple[Condition, ...], invented: tuple[Symbol, ...], run: Dualisation
) -> Formula:
    """With the unknowns that a conjugate brought in chosen as well as the conditions allow."""
    if any(map(never_holds, conditions)):
        return Infinity(-run.primal.sign)
    cases = Cases(value, conditions, Infinity(-run.primal.sign)) if conditions else value
    operator = infimum(-run.primal.sign)
    return Extremum(operator, invented, cases, ranging_over(invented, (), (), run.facts)) if invented else cases


def _eliminated(outcome: Outcome, run: Dualisation, section: str, heard: set[tuple[str, ...]]) -> Iterator[Step]:
    """`heard` gathers the wording of the arguments so far, which a small problem's notes do not repeat."""
    sign, facts = run.primal.sign, run.facts
    value = with_quotients_merged(sign * (outcome.family.sum(outcome.value) + outcome.constant), facts)
    conditions = in_full(value, (row for own in outcome.conditions for row in rows_of(own)), facts)
    best = {variable: point for variable, point in outcome.minimiser.items() if not is_infinite(point)}
    blocks = list(argued(outcome.argument, outcome, sign, facts))
    equations = outcome.argument.stationarity if isinstance(outcome.argument, Conjugacy) else ()
    solved = equations and all(isinstance(line.left.atom, Entry) for line in equations)
    possible = not any(map(never_holds, conditions))
    if best and possible and not solved:
        weight = Family(outcome.family, outcome.weight)
        needs = [own for v, point in best.items() for own in best_point_needs(weight, Family(v.domain, point), facts)]
        beyond = list(map(tidied, unstated(needs, conditions, facts)))
        point = tuple(defined(variable, _data_first(point)) for variable, point in best.items())
        wording = tuple(own for b in blocks if isinstance(b, Sentence) for own in b.parts if isinstance(own, str))
        again = wording in heard and is_small(run.primal)
        heard.add(wording)
        is_said = isinstance(outcome.argument, Conjugacy) and outcome.argument.conjugate.escape and not beyond
        where = () if is_said and not again else tuple(fewest([*conditions, *beyond], facts))
        told = "Where {}, the" if where else "Where they are bounded, the" if conditions else "The"
        if again:
            blocks, told = [], "Likewise, where {}, the" if where else "Likewise the"
        blocks.append(say(f"{told} {minimiser(sign)} is {{}}.", *[where] * bool(where), point))
    if invented := outcome.invented:
        unknown = agreeing(invented, "a new unknown", "new unknowns")
        told = f"For {{}}, what is needed below must hold for some value of {unknown} {{}}."
        blocks.insert(0, say(told, outcome.variables, invented))
    kept = (c for c in run.reformulation.problem.constraints if c.kept and not c.symbols.isdisjoint(outcome.variables))
    least = _best(outcome.variables, collected(outcome, sign), kept, run)
    # The value of a lone part comes next, in g. A small problem's follows from its minimiser at a glance.
    is_lone = section == DUAL_FUNCTION and len(run.inner.outcomes) == 1 and not run.inner.remainders
    is_plain = (rule_of(outcome) == "linear" and not value) or (
        is_small(run.primal) and best and section == DUAL_FUNCTION
    )
    displayed = not is_lone and (outcome.invented or not is_plain)
    if displayed:
        blocks += [say("So"), Display((equation(least, _by_cases(value, conditions, outcome.invented, run)),))]
    yield Step(section, rule_of(outcome), tuple(blocks))
    yield from conventions([(value, Domain())] if displayed else (), conditions if displayed else (), facts, section)


def _data_first(point: Expr) -> Expr:
    return point.where(lambda term: not term.unknown) + point.where(lambda term: term.unknown)


def _dual_function(run: Dualisation, record: Derivation) -> Iterator[Step]:
    function, signs = _named(run)[1], signs_of(run.multipliers)
    if run.standing:
        told = say(
            "The functions are abstract, so the inner problem stands as it is. Whatever they are, {} is "
            + ("concave: it is an infimum" if run.primal.sign > 0 else "convex: it is a supremum")
            + " of affine functions of the multipliers.",
            Named("g"),
        )
        shown = Display((equation(function, _inner_problem(run, lagrangian_as_written(run))),))
        yield Step(DUAL_FUNCTION, "dual function", (told, shown), Detail.DUAL)
        return
    closed_form = in_order(run.inner_value)
    remaining = tuple(_remaining(remainder, run) for remainder in run.inner.remainders)
    value = Total((closed_form, *remaining)) if remaining else closed_form
    invented = tuple(run.inner.invented)
    opening = "Altogether, for {}," if signs else "Altogether"
    blocks: list[Block] = [
        say(opening, *[signs] * bool(signs)),
        Display((equation(function, _by_cases(value, record.finite_where, invented, run)),)),
    ]
    if invented:
        joins = agreeing(invented, "joins", "join")
        blocks.append(say(f"So {{}} {joins} the dual's variables.", invented))
    detail = Detail.BRIEF if run.dual else Detail.DUAL
    yield Step(DUAL_FUNCTION, "dual function", tuple(blocks), detail)
    yield from conventions([(closed_form, Domain())], record.finite_where, run.facts, DUAL_FUNCTION, detail)


def dual_program(run: Dualisation, dual: Problem, section: str, detail: Detail) -> Iterator[Step]:
    if run.dual and any(rewrite.rule == give_up.name for rewrite in run.dual.history):
        told = "{} is infinite everywhere, so the dual has no feasible point, and {}."
        yield Step(section, "dual", (say(told, Named("g"), equation(D_STAR, Infinity(dual.sign))),), detail)
        return
    known = [*open_signs(dual.variables), *poles(dual, run.facts), *dual.constraints]
    dual = _short_of_its_poles(dual, run)
    used = dual.mentioned
    for symbol in reversed(dual.abbreviations):
        used |= symbol.definition.symbols if symbol in used and symbol.definition else set()
    dual = replace(dual, abbreviations=tuple(symbol for symbol in dual.abbreviations if symbol in used))
    yield Step(section, "dual", (Program(dual, _labels(dual, run)),), detail)
    for constraint in dual.constraints:
        if minors := _by_minors(constraint, run):
            yield Step(
                section, "minors", (say("By its principal minors, the matrix inequality says {}.", minors),), detail
            )
    yield from conventions(sides(dual), known, run.facts, section, detail)


def _by_minors(constraint: Constraint, run: Dualisation) -> tuple[Condition, ...]:
    """What a 2 × 2 matrix inequality that is typed out asks, beyond what always holds."""
    typed_out = not constraint.domain.outer.indices and not any(own.domain.indices for own in constraint.symbols)
    if not (constraint.is_semidefinite and typed_out) or constraint.excess.complex:
        return ()
    if len(rows := entries(Array.of(-constraint.excess, constraint.domain)) or []) != 2:
        return ()
    minors = (Constraint(Domain(), own, ">=", ZERO) for own in (rows[0][0], rows[1][1], determinant(rows)))
    return tuple(map(tidied, unstated(minors, (), run.facts)))


def _labels(dual: Problem, run: Dualisation) -> tuple[Symbol | None, ...]:
    """The user's variables. The new ones are gone from the answer."""
    return tuple(own.label if own.label in run.primal.variables else None for own in dual.constraints)


def _short_of_its_poles(dual: Problem, run: Dualisation) -> Problem:
    """With λ > 0 where it has 1/λ. A problem file leaves that to the domain of the reciprocal."""
    facts = run.facts
    if not (needed := unstated(poles(dual, facts), [*open_signs(dual.variables), *dual.constraints], facts)):
        return dual
    variables = list(dual.variables)
    for position, variable in enumerate(variables):
        positive = Constraint(variable.domain, variable.entry, ">", ZERO)
        if any(is_strict(own) and len(once_each([own, positive], facts)) == 1 for own in needed):
            variables[position] = variable.with_kind(replace(variable.kind, signs=(1,), strict=True))
            needed = unstated(needed, [positive], facts)
    constraints = once_each([*dual.constraints, *map(tidied, needed)], facts)
    return replace(
        dual, variables=tuple(variables), constraints=tuple(c for c in constraints if isinstance(c, Constraint))
    )


def _dual(run: Dualisation, record: Derivation) -> Iterator[Step]:
    _, function, _, multipliers = _named(run)
    if (dual := record.dual) is not None:
        if any(_labels(dual, run)):
            yield CONDITIONS_BECOME_CONSTRAINTS
        yield from dual_program(run, dual, DUAL, Detail.DUAL)
        if dual.given and (solved := run.dual_optimum):
            value = Display((equation(D_STAR, in_order(solved.after.objective)),))
            yield Step(DUAL, "dual optimum", (say("Optimising over {} gives", solved.place), value), Detail.DUAL)
    elif run.standing:
        best = Extremum(infimum(-run.primal.sign), multipliers, function, signs_of(run.multipliers))
        yield Step(DUAL, "dual", (Display((equation(D_STAR, best),)),), Detail.DUAL)
