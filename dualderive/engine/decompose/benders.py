"""Benders' decomposition. Q(y) is the best value of a dual whose constraints lack y, so each dual point bounds it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dualderive.analysis import normal_form, normalise
from dualderive.analysis.hessians import long_form
from dualderive.analysis.normalise import with_form_completed
from dualderive.analysis.occurrences import domains, is_affine
from dualderive.engine.decompose import parts
from dualderive.engine.decompose.blocks import Block, blocks
from dualderive.engine.dualise import Dualisation, dualise
from dualderive.engine.optimality.qualification import strong_duality
from dualderive.engine.slater import is_polyhedron
from dualderive.expr import ONE, ZERO, Constraint, Domain, Expr, Symbol, total
from dualderive.expr.linear import replace_symbols
from dualderive.functions.absolute import ABS
from dualderive.immutable import immutable
from dualderive.lp import multiplier_names
from dualderive.model import Convention, Problem
from dualderive.model.decomposition import Benders, Cuts, Recourse
from dualderive.model.names import Namer
from dualderive.prove import satisfied


@dataclass
class Inexact(Exception):
    """The cuts of this subproblem would not describe its value."""

    obstacle: Literal["nonconvex", "no dual", "no interior", "not linear"]
    run: Dualisation


@immutable
class _Dual:
    run: Dualisation
    problem: Problem
    restored: Problem


def benders(primal: Problem, fixed: Sequence[Symbol], convention: Convention = "standard") -> Benders:
    """Raises `Inexact`. Every constraint of a subproblem gets a multiplier, kept or not."""
    primal = primal.all_priced()
    is_cut = not long_form(primal.objective).symbols.isdisjoint(fixed)
    normal, namer = normalise(with_form_completed(primal) if is_cut else primal), Namer(primal)
    names = multiplier_names(primal, namer)
    later = tuple(variable for variable in primal.variables if variable not in fixed)
    padded = (*names, *[None] * (len(normal.constraints) - len(names)))
    rows = [replace(own, name=name, kept=False) for own, name in zip(normal.constraints, padded, strict=True)]
    found = blocks(replace(normal, variables=later, constraints=tuple(rows)), primal.facts())
    choices = {"value": "Q V F", "estimate": "theta eta zeta", "points": "K P M", "rays": "L R N"}
    letters = {role: parts.names(own, len(found), namer) for role, own in choices.items()}
    recourses = []
    for position, (block, suffix) in enumerate(zip(found, parts.suffixes(len(found)), strict=True)):
        maker = _Maker(block, fixed, convention, namer, {role: own[position] for role, own in letters.items()}, suffix)
        recourses.append(maker.recourse())
        namer = maker.namer
    own_terms = normal.objective.where(lambda term: term.symbols.isdisjoint(later))
    first = replace(
        normal,
        written=None,
        variables=tuple(variable for variable in primal.variables if variable in fixed),
        constraints=tuple(replace(c, kept=False) for c in normal.constraints if c.symbols.isdisjoint(later)),
        abbreviations=primal.data_abbreviations,
    )
    cuts = [own for block in recourses for own in (block.optimality, block.feasibility) if own]
    master = replace(
        first,
        objective=total([own_terms, *(own.estimate.domain.sum(own.estimate.entry) for own in recourses)]),
        variables=(*first.variables, *(own.estimate for own in recourses)),
        constraints=(*first.constraints, *(own.constraint for own in cuts)),
        given=(*primal.given, *(symbol for own in cuts for symbol in (own.pool.count, *own.pool.copies.values()))),
        title=primal.title_of("master"),
    )
    values = total([own_terms, *(own.value.domain.sum(own.value.entry) for own in recourses)])
    told = (None if c.symbols.isdisjoint(later) else name for c, name in zip(normal.constraints, names, strict=False))
    return Benders(primal, tuple(told), replace(first, objective=values), tuple(recourses), master)


@dataclass
class _Maker:
    block: Block
    fixed: Sequence[Symbol]
    convention: Convention
    namer: Namer
    letters: dict[str, str]
    suffix: str

    def recourse(self) -> Recourse:
        problem, over = self.block.problem, self.block.over
        copies: tuple[Constraint, ...] = ()
        try:
            dual, ray = self._duals(problem)
        except Inexact as first:
            if first.obstacle == "no interior" or any(variable.kind.discrete for variable in problem.variables):
                raise
            problem, copies = self._with_copies(problem)
            try:
                dual, ray = self._duals(problem)
            except Inexact as second:
                raise (first if second.obstacle == "nonconvex" else second) from None
        self.namer = ray.run.namer
        value = Symbol(self.letters["value"], "parameter", over)
        estimate = Symbol(self.letters["estimate"], "variable", over)
        strong = strong_duality(dual.run)
        if strong is None or strong.unmet is not None:
            raise Inexact("no interior", dual.run)
        optimality = self._cuts("dual", dual, estimate.entry, strong.proved)
        feasibility = None
        if ray.problem.objective:
            bounded = replace(ray.problem, constraints=(*ray.problem.constraints, *_unit_box(ray.problem.variables)))
            closed = not any(domains(problem.objective))
            feasibility = self._cuts(
                "ray", replace(ray, problem=bounded), ZERO, closed and is_polyhedron(ray.run.normal)
            )
        subproblem = parts.part(f"subproblem{self.suffix}", dual.run.primal, over, problem.title)
        return Recourse(subproblem, value, estimate, optimality, feasibility, copies)

    def _duals(self, problem: Problem) -> tuple[_Dual, _Dual]:
        """The subproblem's dual, and that of asking only for a feasible point, which holds the first one's rays."""
        dual, facts = self._dual(problem, self.namer), problem.facts().given(self.block.over.guards)
        implied = tuple(own for own in dict.fromkeys(domains(problem.objective)) if not satisfied(own, facts))
        system = replace(problem, objective=ZERO, constraints=problem.constraints + implied)
        return dual, self._dual(system, dual.run.namer)

    def _dual(self, problem: Problem, namer: Namer) -> _Dual:
        inner, context = parts.member(problem, self.fixed, self.block.over)
        run = dualise(inner, convention=self.convention, namer=namer)
        if not run.convex:
            raise Inexact("nonconvex", run)
        if run.dual_problem is None or run.dual_function is None:
            raise Inexact("no dual", run)
        # Simplifying may bring y into the constraints, or under a function.
        for dual in (run.dual_problem, run.dual_function):
            restored = context.restored(dual)
            held = [constraint.symbols for constraint in restored.constraints]
            as_data = {own: replace(own, role="parameter").entry for own in restored.variables}
            cut = normal_form(replace_symbols(restored.objective, as_data), run.facts)
            if is_affine(cut) and all(own.isdisjoint(self.fixed) for own in held):
                return _Dual(run, dual, restored)
        raise Inexact("not linear", run)

    def _with_copies(self, problem: Problem) -> tuple[Problem, tuple[Constraint, ...]]:
        """With z == y and z in the place of y, which then stands only in the term of that equation's multiplier."""
        held, copies = problem.mentioned, {}
        for own in (own for own in self.fixed if own in held):
            signs = (1,) if own.kind.values == "binary" else own.kind.signs
            kind = replace(own.kind, signs=signs, values="real") if own.kind.discrete else own.kind
            copies[own] = self.namer.variable("point", own.domain, kind)
        ties = tuple(
            Constraint(own.domain, copy.entry, "==", own.entry, name=self.namer.pick("equality"))
            for own, copy in copies.items()
        )
        moved = problem.with_copies(copies)
        variables = (*problem.variables, *copies.values())
        return replace(moved, variables=variables, constraints=moved.constraints + ties), ties

    def _cuts(self, source: Literal["dual", "ray"], dual: _Dual, bound: Expr, complete: bool) -> Cuts:
        over, problem, restored = self.block.over, self.block.problem, dual.restored
        counter, accent = (self.letters["points"], "bar") if source == "dual" else (self.letters["rays"], "tilde")
        own = (replace(variable, domain=_inside(variable.domain, over)) for variable in restored.variables)
        pool = parts.pool(own, over, counter, accent, self.namer)
        values = {variable: pool.copies[variable.name].entry for variable in restored.variables}
        cut = normal_form(replace_symbols(restored.objective, values), problem.facts().given(over.guards))
        sense, opposite = (">=", "<=")[:: problem.sign]
        row = Constraint(pool.points, bound, sense, cut) if bound else Constraint(pool.points, cut, opposite, ZERO)
        return Cuts(parts.part(source + self.suffix, dual.problem, over, problem.title), pool, row, complete)


def _inside(domain: Domain, over: Domain) -> Domain:
    """Without the family that it starts with."""
    return Domain(domain.indices[len(over.indices) :], domain.guards[len(over.guards) :], domain.rank)


def _unit_box(variables: Sequence[Symbol]) -> Iterator[Constraint]:
    for variable in variables:
        if variable.kind.complex:
            yield Constraint(variable.domain, ABS(variable.entry), "<=", ONE)
            continue
        if 1 not in variable.kind.signs:
            yield Constraint(variable.domain, variable.entry, ">=", -ONE)
        if -1 not in variable.kind.signs:
            yield Constraint(variable.domain, variable.entry, "<=", ONE)
