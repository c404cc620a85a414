"""What the declarations prove about matrices: symmetry and definiteness."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from typing import Protocol, Self

from dualderive.expr import (
    ONE,
    ZERO,
    Array,
    Call,
    Conjugated,
    Constraint,
    Domain,
    Entry,
    Expr,
    Guard,
    Head,
    Index,
    Product,
    compare,
    total,
)
from dualderive.expr.linear import cancel, collect, exact_quotient, inline, multiply_out, quotient, transposed
from dualderive.expr.mirror import Mirror, mirror, renamings
from dualderive.expr.ranges import extent
from dualderive.immutable import immutable
from dualderive.prove.constants import entries, with_values

UNPROVED, SEMIDEFINITE, DEFINITE = 0, 1, 2
_LARGEST_TO_SEARCH, _MOST_TERMS_ABOVE = 6, 4
_MOST_STEPS_IN_SYMBOLS = 5000  # fractions of polynomials swell as squares are completed
_MOST_LIKE_SEEDS = 6  # the halves of x'AA…Ax grow from the two x, and not from each pair of As


class Facts(Protocol):
    """What is known of scalars. The two provers call each other: x'Px is nonnegative, and so w·P is semidefinite."""

    assumptions: tuple[Constraint, ...]

    def given(self, guards: Iterable[Guard]) -> Self: ...
    def recalled(self, question: Hashable, answer: Callable[[], int]) -> int: ...
    def nonnegative(self, expr: Expr) -> bool: ...
    def positive(self, expr: Expr) -> bool: ...
    def nonzero(self, expr: Expr) -> bool: ...
    def nonempty(self, domain: Domain) -> bool: ...
    def implies(self, guard: Guard) -> bool: ...
    def satisfies(self, constraint: Constraint) -> bool: ...
    def prune(self, expr: Expr) -> Expr: ...


def is_real(expr: Expr, facts: Facts) -> bool:
    if expr.real:
        return True
    plain = multiply_out(inline(expr), lambda group: True)
    return not facts.prune(plain - plain.conj())


def is_symmetric(matrix: Array, facts: Facts) -> bool:
    """Whether it is its own conjugate transpose."""
    if matrix.rank != 2:
        return False
    if not matrix.complex and matrix.symmetric:
        return True
    domain, body = matrix.open()
    row, column = domain.indices
    swapped = {guard.substitute({row: column.expr, column: row.expr}) for guard in domain.guards}
    if swapped != set(domain.guards) and not all(map(facts.given(domain.guards).implies, swapped)):
        return False
    skew = body - transposed(body, row, column)
    if not skew:
        return True
    plain = multiply_out(inline(body), lambda group: True)
    if not facts.given(domain.guards).prune(plain - transposed(plain, row, column)):
        return True
    rows = entries(Array.of(plain, domain))
    return rows is not None and all(rows[i][j] == rows[j][i].conj() for i in range(len(rows)) for j in range(i + 1))


def definiteness(matrix: Array, facts: Facts) -> int:
    """DEFINITE, SEMIDEFINITE or UNPROVED, for a symmetric matrix."""
    return facts.recalled(matrix, lambda: _definiteness(matrix, facts))


def _definiteness(matrix: Array, facts: Facts) -> int:
    domain, body = matrix.open()
    row, column = domain.indices
    inside = facts.given(domain.guards)
    best = _of_entry(body, row, column, inside)
    if best < DEFINITE and (valued := with_values(body)) != body:
        best = max(best, _of_entry(valued, row, column, inside))
    return best if best == DEFINITE else max(best, _by_entries(matrix, facts))


def satisfied(constraint: Constraint, facts: Facts) -> bool:
    """Whether the declarations alone make a constraint true."""
    if constraint.entrywise:
        return facts.satisfies(constraint)
    slack = Array.of(-constraint.excess, constraint.domain.inner)
    return constraint.cone is None and definiteness(slack, facts.given(constraint.domain.outer.guards)) > UNPROVED


@immutable
class Square:
    """weight · (Σ coefficients[k] · z[k])²"""

    weight: Expr
    coefficients: tuple[Expr, ...]


def sum_of_squares(rows: Sequence[Sequence[Expr]], facts: Facts) -> list[Square] | None:
    """z'Hz with nonnegative weights, by completing squares; None if H is not proved semidefinite."""
    work, squares, spent = [list(row) for row in rows], [], 0
    if any(entry.unknown for row in rows for entry in row):
        return None
    for k in range(len(work)):
        pivot, row = work[k][k], work[k]
        coupled = [j for j in range(k + 1, len(work)) if row[j]]
        if not (facts.positive(pivot) if coupled else facts.nonnegative(pivot)):
            return None
        if pivot:
            ratios = [ONE if j == k else quotient(row[j], pivot) if j in coupled else ZERO for j in range(len(work))]
            squares.append(Square(pivot, tuple(ratios)))
            for i, j in ((i, j) for i in coupled for j in coupled):
                work[i][j] = cancel(work[i][j] - row[i].conj() * ratios[j])
                if work[i][j].symbols and (spent := spent + len(work[i][j].terms) ** 2) > _MOST_STEPS_IN_SYMBOLS:
                    return None
    return squares


def _of_entry(body: Expr, row: Index, column: Index, facts: Facts) -> int:
    best = _by_terms(body, row, column, facts)
    for fact in facts.assumptions:
        if best == DEFINITE or not fact.is_semidefinite or not fact.symbols & body.symbols:
            continue
        for known in _instances(fact, body, row, column, facts):
            for term in known.terms:
                for own in body.terms:
                    scale = exact_quotient(Expr({own: body.terms[own]}), Expr({term: known.terms[term]}), facts.nonzero)
                    if scale is None or row in scale.free or column in scale.free or not facts.nonnegative(scale):
                        continue
                    if rest := _by_terms(facts.prune(body - scale * known), row, column, facts):
                        best = max(best, rest)
    return best


def _instances(fact: Constraint, body: Expr, row: Index, column: Index, facts: Facts) -> list[Expr]:
    """The assumed matrix at our axes, with its family's indices matched to those of our entries."""
    family = fact.domain.outer
    values = dict(zip(fact.domain.axes, (row.expr, column.expr), strict=True))
    for own in (atom for term in fact.excess.terms for atom in term.factors if isinstance(atom, Entry)):
        for other in (atom for term in body.terms for atom in term.factors if isinstance(atom, Entry)):
            if own.symbol is other.symbol:
                pairs = zip((part.atom for part in own.place), other.place, strict=True)
                values |= {
                    i: at for i, at in pairs if isinstance(i, Index) and i in family.indices and at.free <= body.free
                }
    if any(index not in values or not values[index].free.isdisjoint((row, column)) for index in family.indices):
        return []
    if not all(facts.implies(guard.substitute(values)) for guard in fact.domain.guards):
        return []
    return [facts.prune(-fact.excess.substitute(values))]


def _by_terms(body: Expr, row: Index, column: Index, facts: Facts) -> int:
    same = compare(row.expr, "==", column.expr)
    diagonal = body.where(lambda term: same in term.guards)
    weight = diagonal.substitute({column: row.expr})
    levels = [DEFINITE if facts.positive(weight) else SEMIDEFINITE if facts.nonnegative(weight) else UNPROVED]
    # Terms that differ only in a scalar factor are judged together: (1 - a)·P.
    scaled: dict[Expr, list[Expr]] = {}
    for product in (body - diagonal).products():
        scalars = {a: e for a, e in product.factors.items() if a.free.isdisjoint((row, column, *product.indices))}
        rest = {atom: exponent for atom, exponent in product.factors.items() if atom not in scalars}
        core = Product(1, product.indices, product.guards, rest).close()
        scaled.setdefault(core, []).append(Product(product.coefficient, (), (), scalars).close())
    for core, scales in scaled.items():
        scale, level = total(scales), min(_of_product(product, row, column, facts) for product in core.products())
        levels.append(level if facts.positive(scale) else min(level, SEMIDEFINITE) * facts.nonnegative(scale))
    return max(levels) if min(levels) else UNPROVED


def _of_product(product: Product, row: Index, column: Index, facts: Facts) -> int:
    return _of_mirror(mirror(product, None, None, {row: column}), row, facts)


def is_semidefinite_form(product: Product, facts: Facts) -> bool:
    """Whether a scalar is a nonnegative sum of b'Mb."""
    likes = Counter(atom.outline({}) for atom in product.factors)
    seeds = [atom for atom in product.factors if likes[atom.outline({})] <= _MOST_LIKE_SEEDS]
    return any(
        _of_mirror(mirror(product, left, right, names), None, facts)
        for left, right in combinations(seeds, 2)
        for names in renamings(left.barred(), right, {}, set(product.indices))
    )


def _of_mirror(found: Mirror | None, row: Index | None, facts: Facts) -> int:
    """Of a nonnegative sum of B'MB, with M semidefinite by declaration or the identity."""
    if found is None or len(found.links) > 1:
        return UNPROVED
    middle, inside = found.middle, facts.given(found.middle.guards)
    if not found.links:
        if not inside.nonnegative(middle.body):
            return UNPROVED
        return DEFINITE if _is_injective(found, row, inside) and inside.positive(middle.body) else SEMIDEFINITE
    ((left, right),) = found.links.items()
    linking = [atom for atom in middle.factors if left in atom.free or right in atom.free]
    ranges = {guard for guard in middle.guards if left in guard.free}
    if len(linking) != 1 or middle.factors[linking[0]] != 1 or any(right in guard.free for guard in ranges):
        return UNPROVED
    if {guard.renamed({left: right}) for guard in ranges} != {guard for guard in middle.guards if right in guard.free}:
        return UNPROVED
    (matrix,), weight = linking, middle.without(*linking).body
    matrix = matrix.atom if isinstance(matrix, Conjugated) else matrix
    if not isinstance(matrix, Entry | Call) or len(matrix.place) < 2 or not inside.nonnegative(weight):
        return UNPROVED
    *family, first, second = matrix.place
    if left not in first.free:
        first, second = second, first
    if right in first.free or first.renamed({left: right}) != second or first.slope(left) not in (1, -1):
        return UNPROVED
    outside = [*family, *(matrix.arguments if isinstance(matrix, Call) else ())]
    if any(left in part.free or right in part.free for part in outside):
        return UNPROVED
    level = _declared(matrix, inside)
    bare = left == row and not found.half.factors and not found.half.guards and not ranges
    full = (bare and facts.nonempty(middle.domain)) or _is_injective(found, row, inside)
    return level if full and inside.positive(weight) else min(level, SEMIDEFINITE)


def assumed_rank(facts: Facts) -> Head | None:
    """The function, if an assumption speaks of a rank."""
    calls = (term.atom for fact in facts.assumptions if fact.entrywise for term in fact.excess.terms)
    return next((own.head for own in calls if isinstance(own, Call) and hasattr(own.head, "counts_rank")), None)


def _is_injective(found: Mirror, row: Index | None, facts: Facts) -> bool:
    """Whether B is a whole matrix of data, whose rank is assumed to be the length of the axis that `row` runs along."""
    head = assumed_rank(facts)
    entry, middle = found.half.close().atom if head else None, found.middle
    entry = entry.atom if isinstance(entry, Conjugated) else entry
    if head is None or row is None or not isinstance(entry, Entry) or len(entry.place) < 2:
        return False
    *family, first, second = entry.place
    summed = (second if first == row.expr else first).atom
    if row.expr not in (first, second) or not isinstance(summed, Index) or any(summed in at.free for at in family):
        return False
    declared = entry.symbol.domain.with_rank(2)
    axes = declared.inner.fresh()
    at_family = dict(zip(declared.outer.indices, family, strict=True))
    axes = Domain(axes.indices, tuple(guard.substitute(at_family) for guard in axes.guards), 2)
    along, across = (extent(axis, axes.guards) for axis in axes.indices[:: 1 if first == row.expr else -1])
    whole = set(middle.indices) == {summed, found.links.get(summed, summed)} and len(middle.guards) == 2 * len(
        middle.indices
    )
    if along is None or across is None or not whole or extent(summed, middle.guards) != across:
        return False
    return facts.nonnegative(Call(head, (Array.of(entry.symbol.at(*family, *axes.entries), axes),)).expr - along)


def _declared(matrix: Entry | Call, facts: Facts) -> int:
    if isinstance(matrix, Call):
        return int(matrix.head.definiteness(matrix, facts))
    if (kind := matrix.symbol.kind).semidefinite:
        return DEFINITE if kind.structure == "pd" and not matrix.unknown else SEMIDEFINITE
    if len(matrix.place) != 2:
        return UNPROVED
    whole = Array.of(matrix.symbol.entry, matrix.symbol.domain)
    for fact in facts.assumptions:
        if fact.is_semidefinite and Array.of(-fact.excess, fact.domain) == whole:
            return SEMIDEFINITE
    return _by_entries(whole, facts) if matrix.symbol.value is not None and is_symmetric(whole, facts) else UNPROVED


def _by_entries(matrix: Array, facts: Facts) -> int:
    """A sum of semidefinite matrices of data, each times a nonnegative product of unknowns."""
    if (rows := entries(matrix)) is None:
        return UNPROVED
    parts = [[collect(entry) if entry.unknown else {ONE: entry} for entry in row] for row in rows]
    levels = []
    for weight in dict.fromkeys(core for row in parts for part in row for core in part):
        sign = 1 if facts.nonnegative(weight) else -1 if facts.nonnegative(-weight) else 0
        squares = sum_of_squares([[sign * own.get(weight, ZERO) for own in row] for row in parts], facts)
        if not sign or squares is None:
            return UNPROVED
        full = len(squares) == len(rows) and all(facts.positive(sign * weight * own.weight) for own in squares)
        levels.append(DEFINITE if full else SEMIDEFINITE)
    return max(levels, default=DEFINITE)


def determinant(rows: Sequence[Sequence[Expr]]) -> Expr:
    """By the first row, so only of a small matrix."""
    if not rows:
        return ONE
    minors = (determinant([[*row[:k], *row[k + 1 :]] for row in rows[1:]]) for k in range(len(rows)))
    return total((-1) ** k * entry * minor for k, (entry, minor) in enumerate(zip(rows[0], minors, strict=True)))


def cramer(rows: Sequence[Sequence[Expr]], vector: Array) -> list[Expr]:
    """The solution of rows·x = vector, times the determinant."""
    pairs = [(row, vector.at(ONE + k)) for k, row in enumerate(rows)]
    return [determinant([[*row[:k], entry, *row[k + 1 :]] for row, entry in pairs]) for k in range(len(rows))]


def as_short_fraction(vector: Array, matrix: Array, facts: Facts) -> tuple[Expr, Expr] | None:
    """The top and bottom of v'·inv(M)·v, for a definite 2 × 2 matrix that is typed out, if they are short."""
    if vector.complex or matrix.complex or any(symbol.domain.indices for symbol in vector.symbols | matrix.symbols):
        return None
    if len(rows := entries(matrix) or []) != 2 or definiteness(matrix, facts) != DEFINITE:
        return None
    top = total(own * vector.at(ONE + k) for k, own in enumerate(cramer(rows, vector)))
    return (top, determinant(rows)) if len(top.terms) <= _MOST_TERMS_ABOVE else None


def is_never_semidefinite(constraint: Constraint, facts: Facts) -> bool:
    """Whether a small matrix inequality has a principal minor of one or two rows that is always negative."""
    domain = constraint.domain
    if not constraint.is_semidefinite or domain.outer != Domain() or constraint.excess.complex:
        return False
    rows = entries(Array.of(-constraint.excess, domain)) or []
    places = range(len(rows) if len(rows) <= _LARGEST_TO_SEARCH else 0)
    minors = ([[rows[i][j] for j in own] for i in own] for size in (1, 2) for own in combinations(places, size))
    return any(facts.positive(-determinant(minor)) for minor in minors)
