"""Rules that remove a variable through an equation: as a slack, by substitution, or by cancelling a matrix."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dualderive.engine.placement import Placement, narrowed, outside, placement, strict_sign
from dualderive.engine.simplify.state import Dual, Tier, size
from dualderive.engine.sites import declared_domain, declared_signs, is_semidefinite, unknowns
from dualderive.expr import ZERO, Array, Call, Constraint, Entry, Expr, Product, Symbol, compare, total
from dualderive.expr.linear import atoms, quotient
from dualderive.functions.norms import QUAD_ROOT
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.model.notes import Display, defined, say
from dualderive.prove import is_symmetric


def _solvable(dual: Dual, equation: Constraint, variable: Symbol) -> Placement | None:
    if equation.relation != "==":
        return None
    domain = equation.domain
    found = placement(equation.left - equation.right, domain, variable, dual.facts)
    if found is None or not dual.facts.given(domain.guards + found.guards).nonzero(found.slope):
        return None
    if variable.symmetric:
        square = variable.domain.with_rank(2)
        value = Array.of(found.solution(dual.facts), square.inner)
        return found if is_symmetric(value, dual.facts.given(square.outer.guards)) else None
    return found


def drop_slacks(dual: Dual) -> bool:
    """A signed multiplier that stands in one equation and nowhere else turns it into an inequality."""
    places: dict[Symbol, list[Constraint]] = {}
    for constraint in dual.constraints:
        for variable in constraint.symbols:
            places.setdefault(variable, []).append(constraint)
    replaced: set[int] = set()
    values: dict[Symbol, Expr] = {}
    for variable in sorted(dual.tiers, key=dual.tiers.__getitem__):
        if len(places.get(variable, ())) != 1 or variable in dual.objective.symbols:
            continue
        cone = declared_domain(variable)
        (equation,) = places[variable]
        if len(cone) != 1 or id(equation) in replaced or (found := _solvable(dual, equation, variable)) is None:
            continue
        sign = strict_sign(found.slope, dual.facts.given(equation.domain.guards + found.guards))
        if is_semidefinite(variable):
            if not sign or found.guards or not found.slope.free.isdisjoint(equation.domain.indices[-2:]):
                continue
            if {part.atom for part in found.entry.place[-2:]} != set(equation.domain.indices[-2:]):
                continue
            new = [Constraint(equation.domain.with_rank(2), -sign * found.rest, ">>", ZERO)]
        else:
            slack = -sign * found.rest if sign else quotient(-found.rest, found.slope)
            relaxed = replace(equation, left=declared_signs(variable)[0] * slack, relation=">=", right=ZERO)
            within = narrowed(relaxed, found.guards, dual.facts) if found.guards else relaxed
            new = [*([within] if within else []), *outside(equation, found.guards, dual.facts)]
        value, shown = found.solution(dual.facts), dual.swap(equation, new)
        values[variable] = value
        replaced.add(id(equation))
        dual.note(
            "slack multiplier",
            say(
                "{} stands only in one equation, as a slack: {}. All that it asks is",
                variable,
                defined(variable, value),
            ),
            Display(tuple(shown)),
        )
    if values:
        dual.assign(values, keep_domain=False)
    return bool(values)


def substitute(dual: Dual) -> bool:
    """A variable that an equation defines is replaced by its value, which inherits its sign constraint."""
    best = min(_definitions(dual), key=lambda choice: choice[0], default=None)
    if best is None:
        return False
    _, equation, variable, found = best
    value = dual.tidied(found.solution(dual.facts), variable.domain)
    dual.swap(equation, outside(equation, found.guards, dual.facts))
    dual.assign({variable: value})
    dual.note(
        "substitution",
        say("One of the equations defines {}, so we substitute", variable),
        Display((defined(variable, value),)),
    )
    return True


def _definitions(dual: Dual) -> Iterator[tuple[tuple[int, ...], Constraint, Symbol, Placement]]:
    """Each with its rank: the engine's own variables first, then those with no sign, then the shortest, latest."""
    order = {variable: position for position, variable in enumerate(dual.tiers)}
    for equation in dual.constraints if not dual.in_numbers else ():
        for variable in unknowns(equation) if equation.relation == "==" else ():
            tier = dual.tiers[variable]
            if tier == Tier.NAMED or (found := _solvable(dual, equation, variable)) is None:
                continue
            signed = bool(declared_domain(variable))
            if tier == Tier.UNNAMED and signed and found.rest.unknown:
                inside = dual.facts.given(variable.domain.guards)
                if inside.sign(found.solution(dual.facts)) not in declared_signs(variable):
                    continue
            yield (tier, found.rest.unknown, signed, size(found.rest), -order[variable]), equation, variable, found


def cancel_matrix(dual: Dual) -> bool:
    """If Kz = Kv, then z'Kz = v'Kv: a point that stands only there can be taken to be v."""
    for variable in (
        variable for variable, tier in dual.tiers.items() if tier == Tier.AUXILIARY and not variable.attributes
    ):
        equations = [c for c in dual.holding(variable) if c.relation == "=="]
        if len(equations) != 1 or len(equations[0].domain.indices) != 1 or len(variable.domain.indices) != 1:
            continue
        (equation,) = equations
        others = [dual.objective, *(c.excess for c in dual.holding(variable) if c is not equation)]
        if (matrix := _only_form(others, variable)) is None:
            continue
        inner = _without_matrix(equation, matrix, dual)
        found = None if inner is None else _solvable(dual, inner, variable)
        if found is not None and not found.guards and found.slope.free.isdisjoint(found.domain.indices):
            value = found.solution(dual.facts)
            dual.swap(equation, [])
            dual.assign({variable: value})
            dual.cancelled.add(variable)
            dual.note(
                "cancelling a matrix",
                say(
                    "The equation {} fixes {} up to the null space of {}, which the quadratic form does not see. So "
                    "we may take",
                    equation,
                    variable,
                    matrix,
                ),
                Display((defined(variable, value),)),
            )
            return True
    return False


def _only_form(exprs: list[Expr], variable: Symbol) -> Symbol | None:
    """The matrix K, if the variable stands only in forms z'Kz."""
    whole = Array.of(variable.entry, variable.domain)
    found = [atom for expr in exprs for atom, _ in atoms(expr)]
    forms = [a for a in found if isinstance(a, Call) and a.head in (QUAD_FORM, QUAD_ROOT) and a.arguments[0] == whole]
    entries = [atom for atom in found if isinstance(atom, Entry) and atom.symbol is variable]
    if len(forms) != len(entries) or len({form.arguments[1] for form in forms}) != 1:
        return None
    axes, body = forms[0].arguments[1].open()
    matrix = body.atom
    plain = isinstance(matrix, Entry) and matrix.symbol.symmetric and set(matrix.place) == set(axes.entries)
    return matrix.symbol if isinstance(matrix, Entry) and plain and len(matrix.place) == 2 else None


def _without_matrix(equation: Constraint, matrix: Symbol, dual: Dual) -> Constraint | None:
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
    inner = dual.facts.given(axis.guards).prune(total(parts))
    # Fewer rows than columns would not fix u up to the null space.
    square = set(matrix.domain.guards_at((row.expr, row.expr))) == set(equation.domain.guards)
    return Constraint(axis, inner, "==", ZERO) if square and row not in inner.free else None
