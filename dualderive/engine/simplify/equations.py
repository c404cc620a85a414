"""Rules that use an equation: to remove a slack, to substitute, to fix an argument, or to cancel a matrix."""

from __future__ import annotations

from dataclasses import replace

from dualderive.analysis.chains import DEEPEST_SUMS
from dualderive.analysis.isolate import Placement, narrowed, outside, placement
from dualderive.analysis.occurrences import has_call
from dualderive.engine.simplify.driver import each_constraint, each_variable, most_removable_first, rule
from dualderive.engine.simplify.edit import Edit
from dualderive.engine.simplify.state import Dual, printed_length
from dualderive.expr import (
    ZERO,
    Array,
    Call,
    Constraint,
    Domain,
    Entry,
    Expr,
    Product,
    Symbol,
    compare,
    declared_domain,
    total,
    unknowns,
)
from dualderive.expr.kinds import REAL
from dualderive.expr.linear import atoms, replace_symbols
from dualderive.functions import function_of
from dualderive.prove import Facts
from dualderive.prove.claims import Proved, Sign, Symmetric
from dualderive.prove.pieces import free_guards

_MOST_TO_SOLVE_AMONG = 30  # the value from a longer equation would lengthen all that it is put into
# Along a chain of equations, the terms that substitutions add come to the square of its length.
_MOST_FILL, _FEW_EQUATIONS = 60, 12


def _placed(equation: Constraint, variable: Symbol, facts: Facts) -> Placement | None:
    if (key := (_placed, equation, variable)) not in facts.memo:
        facts.memo[key] = placement(equation.left - equation.right, equation.domain, variable, facts)
    placed: Placement | None = facts.memo[key]
    return placed


def _solved(edit: Edit, placed: Placement) -> tuple[Expr, Proved]:
    """The variable's value, and the proof that the equation fixes it."""
    variable, value = placed.entry.symbol, edit.algebra.solved("the equation's slope is not 0", placed)
    proof = edit.algebra.proved[-1]
    if variable.symmetric:
        square = variable.domain.with_rank(2)
        edit.algebra.given(square.outer.guards).require(
            "its value is symmetric", Symmetric(Array.of(value, square.inner))
        )
    return value, proof


@rule("slack multiplier", most_removable_first)
def drop_slack(edit: Edit, variable: Symbol) -> bool:
    """a·s + r = 0 with s in a cone  ⇔  -r/a in that cone, where s stands nowhere else."""
    held, cones = edit.dual.holding(variable), declared_domain(variable)
    if len(held) != 1 or len(cones) != 1 or not held[0].is_equation or variable in edit.objective.symbols:
        return False
    (equation,), facts = held, edit.facts
    if (placed := _placed(equation, variable, facts)) is None:
        return False
    value, proof = _solved(edit, placed)
    inside, axes = edit.algebra.given(equation.domain.guards + placed.guards), equation.domain.indices[-2:]
    if variable.kind.semidefinite:
        scalar = placed.slope.free.isdisjoint(axes) and {part.atom for part in placed.entry.place[-2:]} == set(axes)
        if placed.guards or not scalar:
            return False
        sign = inside.sign("the matrix slack's slope has a strict sign", placed.slope)
        parts = [Constraint(equation.domain.with_rank(2), -sign * placed.rest, ">>", ZERO)]
    else:
        plus, minus = Sign(placed.slope, ">"), Sign(-placed.slope, ">")
        signed = inside.proves("the slack's slope has a strict sign", plus, minus)
        slack = (
            (-placed.rest if signed.claim is plus else placed.rest) if signed else inside.quotient(-placed.rest, proof)
        )
        relaxed = replace(equation, left=variable.kind.signs[0] * slack, relation=">=", right=ZERO)
        within = narrowed(relaxed, placed.guards, facts) if placed.guards else relaxed
        parts = [*([within] if within else []), *outside(equation, placed.guards, facts)]
    edit.drop(equation, proof, leaving=parts)
    edit.assign({variable: value}, keep_domain=False)
    return True


def _definitions(dual: Dual) -> list[tuple[Constraint, Symbol]]:
    """The engine's own variables first, then those with no sign, then the shortest values, then the latest."""
    order, ranked = {variable: position for position, variable in enumerate(dual.variables)}, []
    for equation in (constraint for constraint in dual.constraints if constraint.is_equation):
        variables = unknowns(equation)
        for variable in variables if len(variables) <= _MOST_TO_SOLVE_AMONG else ():
            if not dual.is_named(variable) and (placed := _placed(equation, variable, dual.facts)):
                rest, signed = placed.rest, not variable.kind.is_subspace
                rank = dual.removability[variable], rest.unknown, signed, printed_length(rest), -order[variable]
                ranked.append((rank, (equation, variable)))
    return [place for _, place in sorted(ranked, key=lambda entry: entry[0])]


def _fills_in(dual: Dual, variable: Symbol, length: int) -> bool:
    """Whether a value of so many terms adds too many. Among many equations, it must add fewer than its own has."""
    added = (length - 1) * (dual.count_of(variable) - 1) + (0 if variable.kind.is_subspace else length)
    return added > (_MOST_FILL if dual.equation_count <= _FEW_EQUATIONS else length)


@rule("substitution", _definitions)
def substitute(edit: Edit, place: tuple[Constraint, Symbol]) -> bool:
    """a·v + r = 0  ⇔  v = -r/a, whose value inherits its cone."""
    equation, variable = place
    placed = _placed(equation, variable, edit.facts)
    assert placed is not None
    value, proof = _solved(edit, placed)
    if value.depth and value.depth + edit.dual.depth_of(variable) > DEEPEST_SUMS:
        return False
    if value.unknown and len(value.terms) > 1 and _fills_in(edit.dual, variable, len(value.terms)):
        return False
    # A user's signed multiplier stays unless its sign comes free.
    stays = not edit.dual.is_auxiliary(variable) and not variable.kind.is_subspace and placed.rest.unknown
    if stays and edit.facts.given(variable.domain.guards).sign(value) not in variable.kind.signs:
        return False
    # So does a block that is given by cases, which would have to be written entry by entry with all the other blocks.
    if variable.symmetric and edit.dual.is_auxiliary(variable) and variable not in edit.dual.invented:
        row, column = variable.domain.entries[-2:]
        if set(free_guards(edit.tidied(value, variable.domain))) - {compare(row, "==", column)}:
            return False
    edit.drop(equation, proof, leaving=outside(equation, placed.guards, edit.facts))
    edit.assign({variable: edit.tidied(value, variable.domain)})
    return True


@rule("known value", each_constraint)
def use_equation(edit: Edit, equation: Constraint) -> bool:
    """f(c·u + k) = f(c·b + k), given the equation u = b."""
    if not equation.is_equation or not (variables := unknowns(equation)):
        return False
    sides = [edit.dual.cost(variables[0]), *(constraint.excess for constraint in edit.dual.holding(variables[0]))]
    if not any(term.symbols.issuperset(variables) and has_call(term) for side in sides for term in side.terms):
        return False
    moving, fixed = equation.excess.where(lambda term: term.unknown), {}
    placed = _placed(equation, variables[0], edit.facts) if len(variables) == 1 else None
    if placed and not placed.guards:
        fixed = {variables[0]: edit.algebra.solved("the fixing equation's slope is not 0", placed)}
    elif equation.domain != Domain():
        return False

    def resolved(body: Expr) -> Expr:
        if fixed or not body.unknown:
            return replace_symbols(body, fixed)
        factor = edit.algebra.ratio("the equation's factor is not 0", body.where(lambda term: term.unknown), moving)
        return body if factor is None else body - factor * equation.excess

    def in_call(call: Call, facts: Facts) -> Expr:
        scale = None if call.scale is None else resolved(call.scale)
        return call.with_arguments(argument.map(resolved) for argument in call.arguments).with_scale(scale).expr

    def changed(expr: Expr, domain: Domain) -> Expr:
        if variables[0] not in expr.symbols or not any(map(has_call, expr.terms)):
            return expr
        old = expr.where(lambda term: variables[0] in term.symbols)
        new = edit.facts.given(domain.guards).transform(old, in_call)
        return expr if new == old else edit.tidied(expr - old + new, domain)

    edit.map(changed, {variables[0]})
    return (edit.objective, edit.constraints) != (edit.dual.objective, edit.dual.constraints)


@rule("cancelling a matrix", each_variable)
def cancel_matrix(edit: Edit, variable: Symbol) -> bool:
    """K·z = K·v  ⇒  z may be v, where z stands elsewhere only in functions of K·z, such as z'Kz."""
    held = edit.dual.holding(variable)
    equations = [constraint for constraint in held if constraint.is_equation]
    if not edit.dual.is_auxiliary(variable) or variable.kind != REAL or len(equations) != 1:
        return False
    (equation,) = equations
    if len(equation.domain.indices) != 1 or len(variable.domain.indices) != 1:
        return False
    others = [edit.dual.cost(variable), *(constraint.excess for constraint in held if constraint is not equation)]
    matrix = only_matrix(others, variable)
    inner = None if matrix is None else _without_matrix(equation, matrix, edit.facts)
    placed = None if inner is None else _placed(inner, variable, edit.facts)
    if placed is None or placed.guards or not placed.slope.free.isdisjoint(placed.domain.indices):
        return False
    value = edit.algebra.solved("the cancelled equation's slope is not 0", placed)
    edit.drop(equation, because=edit.algebra.proved[-1])
    edit.assign({variable: value})
    return True


def only_matrix(exprs: list[Expr], variable: Symbol) -> Symbol | None:
    """The symmetric K, if the variable z stands only in functions of K·z."""
    whole = Array.of(variable.entry, variable.domain)
    parts = [atom for expr in exprs for atom, _ in atoms(expr)]
    forms = [a for a in parts if isinstance(a, Call) and function_of(a).sees_only_product and a.arguments[0] == whole]
    entries = [atom for atom in parts if isinstance(atom, Entry) and atom.symbol is variable]
    if len(forms) != len(entries) or len({form.arguments[1] for form in forms}) != 1:
        return None
    axes, body = forms[0].arguments[1].open()
    if not isinstance(matrix := body.atom, Entry) or len(matrix.place) != 2:
        return None
    return matrix.symbol if matrix.symbol.kind.mirrored and set(matrix.place) == set(axes.entries) else None


def _without_matrix(equation: Constraint, matrix: Symbol, facts: Facts) -> Constraint | None:
    """u == 0, if the equation is K u == 0."""
    (row,), axis = equation.domain.indices, equation.domain.fresh()
    parts = []
    for product in (equation.left - equation.right).products():
        entry = next(
            (a for a in product.factors if isinstance(a, Entry) and a.symbol is matrix and row.expr in a.place), None
        )
        if entry is None:
            return None
        column = entry.place[1] if entry.place[0] == row.expr else entry.place[0]
        parts.append((product.without(entry) * Product(1, (), (compare(column, "==", axis.entries[0]),), {})).close())
    inner = facts.given(axis.guards).prune(total(parts))
    # Fewer rows than columns would not fix u up to the null space.
    square = set(matrix.domain.guards_at((row.expr, row.expr))) == set(equation.domain.guards)
    return Constraint(axis, inner, "==", ZERO) if square and row not in inner.free else None
