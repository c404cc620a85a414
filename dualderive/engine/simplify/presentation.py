"""Rules that change only how the dual is written: its normal form, scales and names."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from dualderive.analysis.hessians import is_quadratic, long_form, with_squares_completed
from dualderive.analysis.occurrences import is_affine
from dualderive.analysis.products import with_quotients_merged
from dualderive.analysis.proper_domains import sides
from dualderive.engine.simplify.driver import each_constraint, rule, the_objective
from dualderive.engine.simplify.edit import Edit
from dualderive.engine.simplify.state import Dual, printed_length
from dualderive.expr import ONE, Array, Call, Constraint, Domain, Entry, Expr, Family, Symbol, unknowns
from dualderive.expr.kinds import REAL, SYMMETRIC
from dualderive.expr.linear import atoms
from dualderive.expr.ranges import implied_ranges, try_loops
from dualderive.functions import function_of
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.immutable import immutable
from dualderive.model.names import CHOICES
from dualderive.prove import Facts
from dualderive.prove.claims import Defined, Sign


@immutable
class Namable:
    """An expression in the multipliers that may get a name: a primal variable's, if it equals one, or one by role."""

    role: str | Symbol
    value: Family


@rule("normal form", the_objective)
def tidy(edit: Edit, objective: Expr) -> bool:
    """Each expression = its normal form."""
    edit.objective = with_quotients_merged(edit.tidied(objective), edit.facts)
    edit.constraints = tuple(map(edit.shown, edit.constraints))
    return True


@rule("rescaling", each_constraint)
def rescale(edit: Edit, constraint: Constraint) -> bool:
    """v = c·u, where c > 0 has shrunk the simplex or the unit box that v lies in, as the 1/n of a mean does."""
    dual, moving = edit.dual, constraint.excess.where(lambda term: term.unknown)
    if not constraint.entrywise or len(moving.terms) != 1 or not is_affine(moving):
        return False
    ((term, slope),), (variable,) = moving.terms.items(), unknowns(moving)
    limit = (moving - constraint.excess) / slope
    if variable.kind.signs != (1,) or len(term.factors) != 1 or len(limit.terms) != 1 or limit.free or limit == ONE:
        return False
    onto_simplex = constraint.is_equation and bool(term.bound)
    onto_box = dual.is_auxiliary(variable) and slope > 0 and not term.bound
    if not (onto_simplex or onto_box) or any(r.rule == rescale.name and variable in r.new_in_old for r in dual.history):
        return False
    if not (
        _is_one_over_a_size(limit) or (dual.is_auxiliary(variable) and _is_a_scale(limit, variable, dual.objective))
    ):
        return False
    positive = edit.algebra.require("the scale is positive", Sign(limit, ">"))
    scaled = variable.with_kind(variable.kind)
    edit.assign({variable: limit * scaled.entry}, {scaled: edit.algebra.quotient(variable.entry, positive)}, False)
    return True


def _is_one_over_a_size(expr: Expr) -> bool:
    size = (expr**-1).atom
    return isinstance(size, Entry) and size.symbol.role == "size" and not size.place


def _is_a_scale(factor: Expr, variable: Symbol, objective: Expr) -> bool:
    """Whether the objective has a perspective of the variable at that scale, as rel_entr(v, c) is."""
    calls = (atom for atom, _ in atoms(objective) if isinstance(atom, Call) and variable in atom.symbols)
    return any(
        function_of(call).jointly_homogeneous and function_of(call).slots == ("entry", "entry")
        and not function_of(call).variadic and call.arguments[1].scalar == factor
        for call in calls
    )  # fmt: skip


@rule("collecting squares", the_objective)
def combine_squares(edit: Edit, objective: Expr) -> bool:
    """Σ w·u², in a few scalars, = the same multiplied out and completed again, where that is shorter."""
    if long_form(objective):
        return False
    squares = objective.where(is_quadratic)
    has_form = any(isinstance(atom, Call) and atom.head is QUAD_FORM for term in squares.terms for atom in term.factors)
    if len(squares.terms) + has_form < 2 or any(variable.domain.indices for variable in unknowns(squares)):
        return False
    if (completed := with_squares_completed(objective, edit.facts)) is None:
        return False
    edit.objective = edit.tidied(completed)
    # A form in a matrix of numbers is short to count, and long to read.
    typed_out = has_form and not any(symbol.domain.indices for symbol in squares.symbols)
    return edit.objective != objective and (typed_out or printed_length(edit.objective) < printed_length(objective))


@rule("naming", lambda dual: list[Namable]())
def name_expression(edit: Edit, namable: Namable) -> bool:
    """f(c·e) = f(c·w), where w abbreviates the long expression e."""
    dual, role, domain = edit.dual, namable.role, namable.value.domain
    body = dual.value_of(namable.value)
    if body is None or not body.unknown or not _is_long(body, by_role=isinstance(role, str)):
        return False
    name = next(filter(dual.namer.free, CHOICES[role].split()), None) if isinstance(role, str) else role.name
    if name is None or any(symbol.name == name for symbol in (*edit.abbreviations, *dual.variables)):
        return False
    # A primal variable's formula may divide by a weight that the dual lets be 0.
    edit.algebra.given(domain.guards).require("the named expression is defined", Defined(body))
    kind = SYMMETRIC if domain.rank == 2 and Array.of(body, domain.inner).symmetric else REAL
    symbol = Symbol(name, "abbreviation", domain, kind, definition=body)

    def named(expr: Expr) -> Expr:
        return next(_multiples(edit, expr, symbol), expr)

    def in_call(call: Call, facts: Facts) -> Expr:
        return call.with_arguments(argument.map(named) for argument in call.arguments).expr

    if symbol not in (objective := edit.facts.transform(edit.objective, in_call)).symbols:
        return False
    edit.objective, edit.abbreviations = edit.tidied(objective), (*edit.abbreviations, symbol)
    edit.constraints = tuple(c if c.entrywise else c.map(named) for c in edit.constraints)
    if isinstance(role, str):
        edit.namer.take([name])
    return True


def _scales(dual: Dual) -> Iterator[Family]:
    """Those of data that hold a sum or a condition. A square's is a divisor, and stays whole as it is."""
    for side, domain in sides(dual.problem):
        for call, around in atoms(side, domain.with_rank(0)):
            scale = call.scale if isinstance(call, Call) and call.head not in (SQUARE, QUAD_FORM) else None
            if scale and not scale.unknown and any(term.guards for term in scale.terms):
                guards = dict.fromkeys((*around.guards, *implied_ranges(around.guards)))
                own = tuple(index for index in around.indices if index in scale.free)
                yield Family(Domain(own, tuple(g for g in guards if g.free and g.free <= scale.free)), scale)


@rule("naming a weight", _scales)
def name_scale(edit: Edit, scale: Family) -> bool:
    """t·f(u/t) = w·f(u/w), where w abbreviates the sum t. Multiplied into an empty t, f would be lost."""
    if try_loops(scale.domain) is None or edit.facts.given(scale.domain.guards).positive(scale.body):
        return False
    symbol = Symbol(edit.namer.pick("total"), "abbreviation", scale.domain, definition=scale.body)

    def in_call(call: Call, facts: Facts) -> Expr | None:
        indices = sorted(call.scale.free, key=lambda index: index.number) if call.scale else ()
        for place in permutations([index.expr for index in indices], len(scale.domain.indices)):
            if call.scale == scale.at(place) and all(map(facts.implies, scale.domain.guards_at(place))):
                return call.with_scale(symbol.at(*place)).expr
        return None

    edit.map(lambda side, domain: edit.facts.given(domain.guards).transform(side, in_call))
    edit.abbreviations = (*edit.abbreviations, symbol)
    return symbol in edit.objective.symbols.union(*(own.symbols for own in edit.constraints))


def _is_long(expr: Expr, by_role: bool) -> bool:
    """A sum over a family of vectors or matrices, which matrix notation cannot shorten; else, by its size."""
    if not is_affine(expr):
        return False
    of_family = any(
        isinstance(atom, Entry)
        and atom.symbol.domain.rank
        and not atom.place[0].free.isdisjoint(around.indices)
        and atom.symbol.domain.outer.indices
        for atom, around in atoms(expr)
    )
    return of_family or (by_role and len(expr.terms) > 1 and bool(expr.free))


def _multiples(edit: Edit, body: Expr, symbol: Symbol) -> Iterator[Expr]:
    """The body as a multiple of an entry of the abbreviation."""
    assert symbol.definition is not None
    definition = Family(symbol.domain, symbol.definition)
    indices = sorted(body.free, key=lambda index: index.number) if body.unknown else ()
    for place in permutations([index.expr for index in indices], len(symbol.domain.indices)):
        if body.unknown and (factor := edit.algebra.ratio("the name's factor is not 0", body, definition.at(place))):
            yield factor * symbol.at(*place)
