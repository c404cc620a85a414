"""The theorems that turn a problem into a convex one of the same value. Each checks its own side conditions.

`analysis/recasting` finds where one applies and calls it, and the proof calls it again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dualderive.expr import (
    ONE,
    ZERO,
    Array,
    Atom,
    Call,
    Conjugated,
    Constraint,
    Domain,
    Entry,
    Expr,
    Family,
    Kind,
    Product,
    Symbol,
    total,
    unknowns,
)
from dualderive.expr.arrays import blocks, identity, sizes, transpose
from dualderive.expr.complex import kind_for, unbarred
from dualderive.expr.linear import atoms, derivative, inline_grouped, multiply_out, replace_symbols, symmetric_part
from dualderive.functions import function_of
from dualderive.functions.base import each
from dualderive.functions.calculus.grams import Gram, matrix_root
from dualderive.functions.calculus.outer import envelope
from dualderive.functions.calculus.parallel_sums import ParallelSum, with_determinant_ratios
from dualderive.functions.calculus.posynomials import Logarithms
from dualderive.functions.hyperbolic import as_lorentz_norm
from dualderive.functions.jensen import with_logarithm_split
from dualderive.functions.monomials import as_curved, monomial_of, root_of, root_of_bound
from dualderive.functions.power import POWER, is_reciprocal
from dualderive.kernel.entailment import is_semidefinite, is_symmetric
from dualderive.kernel.identities import equal, for_table, normal
from dualderive.kernel.known import Known, is_bare
from dualderive.kernel.meaning import Unproved, domains, formulas, require
from dualderive.model import Problem


def _restated(problem: Problem, position: int, left: Expr, relation: str, right: Expr) -> Problem:
    old = problem.constraints
    new = replace(old[position], left=left, relation=relation, right=right, written=None)
    return replace(problem, constraints=(*old[:position], new, *old[position + 1 :]))


def feasible(problem: Problem, known: Known, but: int | None = None) -> Known:
    """With what the constraints say in affine terms: ‖x‖ <= t gives 0 <= t. One may be left out."""

    def consequence(own: Constraint) -> Constraint | None:
        inside = known.given(own.domain.guards)
        excess = normal(own.excess, inside)
        curved = excess.where(lambda term: _degree(term.open()) > 1)
        if curved and not (own.is_inequality and inside.nonnegative(curved)):
            return None
        return None if own.cone else Constraint.of_member(own.domain, curved - excess, own.slack_cone)

    found = (consequence(own) for k, own in enumerate(problem.constraints) if k != but)
    return known.assuming(own for own in found if own is not None and own.left.unknown)


def _degree(product: Product) -> int:
    """In the unknowns, where a call or a bracket counts as more than 1."""
    return sum(
        int(e) * (1 if isinstance(unbarred(atom), Entry) else 2) for atom, e in product.factors.items() if atom.unknown
    )


def respelling(problem: Problem, known: Known) -> Problem:
    """The step is all in how its problem is spelt."""
    return problem


def naming(problem: Problem, known: Known | None, copies: Mapping[Symbol, Symbol], names: Sequence[str]) -> Problem:
    """f(e) = f(v) with v = e, for abbreviations e that have a value everywhere. The equations get these names."""
    entries, equations = {own: copy.entry for own, copy in copies.items()}, []

    def changed(expr: Expr) -> Expr:
        return replace_symbols(inline_grouped(expr, lambda own: own.unknown and own not in copies), entries)

    for (own, copy), name in zip(copies.items(), names, strict=True):
        is_free = (copy.role, copy.kind, copy.domain) == ("variable", Kind(), own.domain)
        require(is_free and copy not in problem.symbols, f"{copy.name} is not a new free variable")
        value = changed(own.definition or ZERO)
        is_affine = value.real and all(_degree(product) < 2 for product in value.products())
        require(own.definition and is_affine, f"{own.name} is not affine")
        equations.append(Constraint(own.domain, copy.entry, "==", value, name=name))
    after = problem.map(changed)
    return replace(
        after,
        variables=(*problem.variables, *copies.values()),
        constraints=(*after.constraints, *equations),
        abbreviations=problem.data_abbreviations,
        vanished=tuple(Family(own.domain, changed(own.body)) for own in problem.vanished),
    )


def taking_roots(problem: Problem, known: Known, position: int, large: Expr) -> Problem:
    """Π u^a >= r  ⇔  Π u^(a/s) >= r^(1/s), where u, a, r >= 0 and s = Σ a > 0."""
    constraint = problem.constraints[position]
    inside = for_table(feasible(problem, known, position).given(constraint.domain.guards))
    monomial = monomial_of(large, inside) if constraint.is_inequality else None
    root = monomial and root_of(monomial, inside)
    bound = root_of_bound(constraint.excess + large, monomial, inside) if monomial and root else None
    if root is None or bound is None:
        raise Unproved("a side is not proved to be a product of nonnegative factors, or to be nonnegative")
    return _restated(problem, position, *((bound, "<=", root) if constraint.direction > 0 else (root, ">=", bound)))


def clearing(problem: Problem, known: Known, position: int, top: Expr, bottom: Expr) -> Problem:
    """f/g <= 0  ⇔  f <= 0, where g > 0. Likewise for an equation."""
    constraint = problem.constraints[position]
    inside = feasible(problem, known, position).given(constraint.domain.guards)
    signed = inside.positive(bottom) or _is_zero_only_off_the_domain(normal(bottom, inside), problem, inside)
    require(constraint.entrywise and signed, "the denominator is not proved positive")
    require(constraint.excess == top * POWER(bottom, -ONE), "the constraint is not that quotient")
    require(not domains(Family(constraint.domain, bottom)) or bottom.symbols <= top.symbols, "a domain would be lost")
    left = top.where(lambda term: top.terms[term] > 0)
    return _restated(problem, position, left, "==" if constraint.is_equation else "<=", left - top)


def _is_zero_only_off_the_domain(value: Expr, problem: Problem, known: Known) -> bool:
    """It is a positive combination of all of a nonnegative variable, at whose 0 the objective divides by 0."""
    if len(found := unknowns(value)) != 1 or any(_degree(own) != 1 for own in value.products()):
        return False
    (variable,), divisors = (
        found,
        (atom for term in problem.objective.terms for atom in term.factors if not term.guards),
    )
    place = variable.domain.fresh()
    inside, slope = known.given(place.guards), derivative(value, variable, place.entries)
    signed = inside.nonnegative(variable.at(*place.entries)) and inside.positive(inside.prune(slope))
    at_zero = (replace_symbols(own.arguments[0].scalar, {variable: ZERO}) for own in divisors if is_reciprocal(own))
    return signed and ZERO in at_zero


def reading(problem: Problem, known: Known, place: int | None, product: Expr) -> Problem:
    """In the objective or a constraint, a product of powers is a mean, and t² - ‖x‖² a Lorentz norm's square.

    The signs that this rests on follow from the other constraints, or are a part of the new domain.
    """
    around = Domain() if place is None else problem.constraints[place].domain
    inside = feasible(problem, known, place).given(around.guards)

    def read(expr: Expr) -> Expr:
        parts = []
        for term, coefficient in expr.terms.items():
            own = term.open(coefficient)
            found = as_curved(own.body, for_table(inside.given(own.guards))) if term in product.terms else None
            value = own.close() if found is None else own.domain.sum(found)
            parts.append(inside.transform(value, as_lorentz_norm) if term in product.terms else value)
        return total(parts)

    if place is None:
        return replace(problem, objective=read(problem.objective), written=None)
    old = problem.constraints[place]
    return _restated(problem, place, read(old.left), old.relation, read(old.right))


def dividing_determinants(problem: Problem, known: Known, place: int | None) -> Problem:
    """log det(S + D) - log det(S) = log det(I + √D inv(S) √D), in the objective or a side of a constraint."""
    return _with_identity(problem, known, place, with_determinant_ratios)


def splitting_logarithms(problem: Problem, known: Known, place: int | None) -> Problem:
    """c·log(c/u) = c·log(c) - c·log(u), for data c >= 0, in the objective or a side of a constraint."""

    def split(side: Expr, facts: Any) -> Expr:
        return total(with_logarithm_split(own, facts) or own.close() for own in side.products())

    return _with_identity(problem, known, place, split)


def _with_identity(problem: Problem, known: Known, place: int | None, change: Callable[[Expr, Any], Expr]) -> Problem:
    if place is None:
        return replace(problem, objective=change(problem.objective, for_table(known)), written=None)
    old = problem.constraints[place]
    inside = for_table(known.given(old.domain.guards))
    return _restated(problem, place, change(old.left, inside), old.relation, change(old.right, inside))


def schur_complement(problem: Problem, known: Known, bound: Symbol, value: Gram | ParallelSum | Array) -> Problem:
    """A matrix T that is best when it is least may stand for U' inv(S) U, with [[T, U'], [U, S]] >> 0.

    One that is best when it is greatest may stand for the root of a matrix M, with [[M, T], [T, I]] >> 0, or if it
    is semidefinite for inv(U' inv(S) U), with U T U' << S.
    """
    family, own = bound.domain.outer, Array.of(bound.entry, bound.domain.inner)
    inside = known.given(family.guards)
    require(bound.kind == kind_of_bound(value) and bound in problem.variables, f"{bound.name} is not free")
    if isinstance(value, ParallelSum):
        if (room := value.room_above(own, for_table(inside))) is None:
            raise Unproved("the inverted matrix is not proved to be a sum of such terms")
        matrix, side = room, -1
    elif isinstance(value, Gram):
        if (quotient := value.as_quotient(for_table(inside))) is None:
            raise Unproved("the middle matrix is not proved semidefinite")
        matrix, side = blocks([[own, transpose(quotient[0])], list(quotient)]), 1
    else:
        require(is_symmetric(value, inside), "the matrix under the root is not proved symmetric")
        matrix, side = blocks([[value, own], [own, identity(sizes(own)[0])]]), -1
    order = _Order(bound, side)
    edges = [edge for formula in formulas(problem) for edge in domains(formula)]
    easier = (order.tightens(constraint, known) for constraint in (*problem.constraints, *edges))
    require(order.raises(problem.sign * problem.objective, known) and all(easier), f"slack in {bound.name} may pay")
    return replace(problem, constraints=(*problem.constraints, each(matrix, ">>").within(family)))


def kind_of_bound(value: Gram | ParallelSum | Array) -> Kind:
    kind = kind_for([value if isinstance(value, Array) else value.matrix], symmetric=True)
    return replace(kind, structure="psd") if isinstance(value, ParallelSum) else kind


def named_by(rule: str, arguments: tuple[Any, ...]) -> dict[Symbol, Expr]:
    """The new matrix that a step's problem has, with what it stands for."""
    if LEMMAS[rule] is not schur_complement:
        return {}
    bound, value = arguments
    return {bound: (matrix_root(value) if isinstance(value, Array) else value.matrix).at(*bound.domain.inner.entries)}


class _Order:
    """What happens when a semidefinite matrix is added to a bound, or for `side` -1 taken from it."""

    def __init__(self, bound: Symbol, side: int) -> None:
        self._bound, self._side = bound, side
        self._step = bound.with_kind(replace(bound.kind, structure="psd"))

    def tightens(self, constraint: Constraint, known: Known) -> bool:
        if self._bound not in constraint.symbols:
            return True
        domain = constraint.domain
        if constraint.is_semidefinite:
            return self._raises_matrix(Array.of(constraint.excess, domain.inner), known.given(domain.outer.guards))
        return constraint.is_inequality and self.raises(constraint.excess, known.given(domain.guards))

    def _parts(self, expr: Expr) -> tuple[Expr, Expr]:
        """The terms that are data times an entry of the bound, and its other terms."""
        own = multiply_out(expr.holding(self._bound)).holding(self._bound)
        linear = own.where(lambda term: _degree(term.open()) == 1)
        return linear, own - linear

    def _raises_matrix(self, matrix: Array, known: Known) -> bool:
        axes, body = matrix.open()
        linear, others = self._parts(body)
        change = replace_symbols(self._side * linear, {self._bound: self._step.entry})
        return not others and is_semidefinite(Array.of(change, axes), known)

    def raises(self, expr: Expr, known: Known) -> bool:
        (linear, others), place = self._parts(expr), self._bound.domain.fresh()
        slope = symmetric_part(derivative(self._side * linear, self._bound, place.entries), *place.indices[-2:])
        weights = Array.of(known.given(place.guards).prune(slope), place.inner)
        if linear and not is_semidefinite(weights, known.given(place.outer.guards)):
            return False
        return all(self._raises_call(own, known.given(own.guards)) for own in others.products())

    def _raises_call(self, product: Product, known: Known) -> bool:
        call, *others = (atom for atom in product.factors if atom.unknown)
        if others or not isinstance(call, Call) or product.factors[call] != 1 or call.scale is not None or call.place:
            return False
        function, sign = function_of(call), known.sign(product.without(call).body)
        for slot, argument in enumerate(call.arguments):
            (axes, body), whole = argument.open(), function.slots_for(slot + 1)[slot] == "symmetric"
            if self._bound not in body.symbols:
                continue
            if whole:
                rising = sign * (function.matrix_monotonicity(call, for_table(known)) if not slot else 0)
                fits = self._raises_matrix(Array.of(rising * body, axes), known)
            else:
                rising = sign * function.monotonicity(call, slot, for_table(known))
                fits = self.raises(rising * body, known.given(axes.guards))
            if not rising or not fits:
                return False
        return True


def taking_logarithms(problem: Problem, known: Known, logarithms: Mapping[Symbol, Symbol]) -> Problem:
    """x = exp(y), for positive x. A constraint is divided by its larger side, if that is a monomial.

    Between two monomials it is one on their logarithms.
    """
    given = feasible(problem, known)
    for variable, new in logarithms.items():
        require(is_positive(variable, problem, given), f"{variable.name} is not proved positive")
        require(new.kind == Kind() and new.domain == variable.domain, f"{new.name} does not fit")
    signs = known.assuming(Constraint(own.domain, own.entry, ">", ZERO) for own in logarithms)
    change = Logarithms(logarithms)

    def changed(own: Constraint) -> Constraint:
        inside, excess = for_table(signs.given(own.domain.guards)), own.excess
        plain = own.map(lambda side: change.value(side, inside))
        large = -excess.where(lambda term: excess.terms[term] < 0)
        if not own.entrywise or plain is own:
            return plain
        sides = [change.of_monomial(side, inside) for side in (excess + large, large)]
        if sides[0] is not None and sides[1] is not None:
            return replace(plain, left=sides[0], relation="==" if own.is_equation else "<=", right=sides[1])
        large = large.where(lambda term: not term.symbols.isdisjoint(logarithms))
        share = change.quotient(excess + large, large, inside) if large and own.is_inequality else None
        return plain if share is None else replace(plain, left=share, relation="<=", right=ONE)

    return replace(
        problem,
        objective=change.value(problem.objective, for_table(signs)),
        variables=tuple(logarithms.get(own, own) for own in problem.variables),
        constraints=tuple(map(changed, problem.constraints)),
        written=None,
    )


def is_positive(variable: Symbol, problem: Problem, known: Known) -> bool:
    """Each entry is declared so, or bounded away from 0, or else nonnegative and divided by."""
    kind, domain = variable.kind, variable.domain
    if kind.discrete or kind.symmetric or -1 in kind.signs:
        return False
    if kind.strict or known.given(domain.guards).positive(variable.entry):
        return True
    whole = Array.of(variable.entry, domain.with_rank(0))
    return any(Array.of(base, place) == whole for base, place in _divisors(problem, known))


def _divisors(problem: Problem, known: Known) -> Iterator[tuple[Expr, Domain]]:
    """Each with the range of the indices that it has, where the others have a member."""
    for formula in formulas(problem):
        for call, place in atoms(formula.body.where(lambda term: not is_bare(term)), formula.domain):
            inside = for_table(known.given(place.guards))
            plain = isinstance(call, Call) and call.head is POWER and call.unknown and POWER.is_barrier(call, inside)
            monomial = monomial_of(call.expr, inside) if plain else None
            for over, base, exponent in monomial.factors if monomial else ():
                whole = place * over
                used = tuple(index for index in whole.indices if index in base.free)
                own = Domain(used, tuple(guard for guard in whole.guards if guard.free and guard.free <= base.free))
                rest = Domain(
                    tuple(index for index in whole.indices if index not in used),
                    tuple(guard for guard in whole.guards if guard not in own.guards),
                )
                if known.given(whole.guards).positive(-exponent) and known.given(own.guards).nonempty(rest):
                    yield base, own


def scaling(
    problem: Problem, known: Known, top: Expr, bottom: Expr, scaled: Mapping[Symbol, Symbol], scale: Symbol
) -> Problem:
    """f(x)/g(x) = t·f(y/t), at t = 1/g(x) > 0 and y = t·x. Each constraint is multiplied by t.

    Where g is not affine, t·g(y/t) = 1 is relaxed to the side on which f >= 0 gains nothing.
    """
    require(equal(problem.objective, top * POWER(bottom, -ONE), known), "the objective is not that quotient")
    affine, given = all(_degree(own) < 2 for own in bottom.products()), feasible(problem, known)
    signed = given.nonnegative(top) and (problem.sign > 0 or given.nonnegative(bottom))
    require(affine or signed, "the numerator is not proved nonnegative")
    new, (denominator,) = _times_scale(replace(problem, objective=top), scaled, scale, bottom)
    relation = "==" if affine else ">=" if problem.sign > 0 else "<="
    normalised = Constraint(Domain(), denominator, relation, ONE, span=problem.span)
    return replace(new, constraints=(*new.constraints, normalised))


def scaling_by_slope(
    problem: Problem, known: Known, inner: Expr, scaled: Mapping[Symbol, Symbol], scale: Symbol
) -> Problem:
    """φ(h(x)) is the best over t > 0 of t·h(y/t) - φ*(t), at y = t·x. Each constraint is multiplied by t."""
    found = envelope(problem.objective, problem.sign, scale.entry, for_table(feasible(problem, known)))
    if found is None or not equal(found.inner, inner, known):
        raise Unproved("the objective is not proved to be an increasing function of that")
    new = _times_scale(replace(problem, objective=inner), scaled, scale)[0]
    return replace(new, objective=new.objective + found.offset)


def _times_scale(
    problem: Problem, scaled: Mapping[Symbol, Symbol], scale: Symbol, *others: Expr
) -> tuple[Problem, list[Expr]]:
    """With t·f(y/t) for each formula f(x)."""
    require(set(scaled) == set(problem.variables) and scale.kind == Kind.of("positive"), "a variable is not scaled")
    for old, new in scaled.items():
        require(not old.kind.discrete and (new.kind, new.domain) == (old.kind, old.domain), f"{new.name} does not fit")

    def times_scale(expr: Expr) -> Expr:
        parts = []
        for product in expr.products():
            moving = [atom for atom in product.factors if atom.unknown]
            require(sum(product.factors[atom] for atom in moving) < 2, "a term is a product of unknowns")
            value = of_atom(*moving) if moving else scale.entry
            parts.append(product.domain.sum(product.without(*moving).body * value))
        return total(parts)

    def of_atom(atom: Atom) -> Expr:
        if isinstance(atom, Conjugated):
            return of_atom(atom.atom).conj()
        if isinstance(atom, Entry) and atom.symbol in scaled:
            return scaled[atom.symbol].at(*atom.place)
        if not isinstance(atom, Call) or atom.place or atom.symbol:
            raise Unproved("a term has no perspective")
        function, (first, *others) = function_of(atom), atom.arguments
        if function.jointly_homogeneous and atom.scale is None:
            return atom.with_arguments(own.map(times_scale) for own in atom.arguments).expr
        require(not any(own.unknown for own in others), "a term has no perspective")
        weight = times_scale(atom.scale) if atom.scale is not None else None if function.homogeneous else scale.entry
        return atom.with_arguments((first.map(times_scale), *others)).with_scale(weight).expr

    changed = replace(
        problem,
        objective=times_scale(problem.objective),
        variables=(*scaled.values(), scale),
        constraints=tuple(own.map(times_scale) for own in problem.constraints),
        written=None,
    )
    return changed, [*map(times_scale, others)]


LEMMAS: Mapping[str, Callable[..., Problem]] = {
    "regrouping": respelling,
    "naming abbreviations": naming,
    "taking roots": taking_roots,
    "clearing a denominator": clearing,
    "reading a product": reading,
    "dividing determinants": dividing_determinants,
    "splitting logarithms": splitting_logarithms,
    "Schur complement": schur_complement,
    "taking logarithms": taking_logarithms,
    "scaling by the denominator": scaling,
    "scaling by the slope": scaling_by_slope,
}
