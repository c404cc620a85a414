"""Linear algebra on expressions: replacing symbols, adjoints, and factoring."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from dualderive.expr.nodes import (
    IMAGINARY,
    ONE,
    UNIT,
    ZERO,
    Array,
    Atom,
    Call,
    Conjugated,
    Domain,
    Entry,
    Expr,
    Group,
    Index,
    Node,
    Product,
    Rational,
    Symbol,
    Term,
    compare,
    constant,
    grouped,
    total,
)

Proof: TypeAlias = Callable[[Expr], bool]

_MOST_DIVISION_STEPS = 40


def replace_symbols(expr: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """With each symbol's entries replaced by its value, which is given at the symbol's own `domain.indices`."""

    def value(atom: Atom) -> Expr | None:
        if not isinstance(atom, Entry) or atom.symbol not in values:
            return None
        place = (replace_symbols(part, values) for part in atom.place)
        return values[atom.symbol].substitute(dict(zip(atom.symbol.domain.indices, place, strict=True)))

    return expr.rewrite(lambda node: not values.keys().isdisjoint(node.symbols), value)


def by_symbol(expr: Expr) -> dict[Symbol, Expr]:
    """What `holding` gives for each of its unknowns, in one pass."""
    terms: dict[Symbol, dict[Term, Rational]] = {}
    for term, coefficient in expr.terms.items():
        for symbol in term.symbols:
            terms.setdefault(symbol, {})[term] = coefficient
    return {symbol: Expr(own) for symbol, own in terms.items() if symbol.unknown}


def is_unknown(symbol: Symbol) -> bool:
    return symbol.unknown


def inline(
    expr: Expr, which: Callable[[Symbol], bool] = lambda symbol: True, wrap: Callable[[Expr], Expr] = lambda body: body
) -> Expr:
    """With abbreviations written out."""
    while values := {s: wrap(s.definition) for s in expr.symbols if s.definition is not None and which(s)}:
        expr = replace_symbols(expr, values)
    return expr


def inline_grouped(expr: Expr, which: Callable[[Symbol], bool] = lambda symbol: True) -> Expr:
    """The same, each in its brackets."""
    return inline(expr, which, grouped)


def multiply_out(expr: Expr, which: Callable[[Group], bool] = lambda group: group.unknown) -> Expr:
    """With whole positive powers of brackets multiplied out. The arguments of calls stay as they are."""

    def opens(atom: Atom, exponent: Rational) -> bool:
        return isinstance(atom, Group) and type(exponent) is int and exponent > 0 and which(atom)

    def expanded(product: Product) -> Expr:
        body = constant(product.coefficient)
        for atom, exponent in product.factors.items():
            if isinstance(atom, Group) and opens(atom, exponent):
                inner = multiply_out(atom.inner, which)
                for _ in range(int(exponent)):
                    body *= inner
            else:
                body *= atom.expr**exponent
        return product.domain.sum(body)

    return expr.map_products(expanded, lambda term: any(opens(*factor) for factor in term.factors.items()))


def derivative(expr: Expr, symbol: Symbol, place: Iterable[Expr]) -> Expr:
    """The gradient g of a real expression, with d expr = Σ Re(conj(g)·d symbol); for a linear one, the adjoint."""
    return as_gradient(partial(expr, symbol, place), symbol)


def as_gradient(slope: Expr, symbol: Symbol) -> Expr:
    """From the `partial` derivative. A Hermitian symbol's conjugates are among its entries, and are counted already.

    A real symmetric one does not see the imaginary part, which is skew.
    """
    if symbol.kind.complex:
        return slope.conj() * (2 - symbol.symmetric)
    return (slope + slope.conj()) / 2 if symbol.symmetric and slope.complex else slope


def partial(expr: Expr, symbol: Symbol, place: Iterable[Expr]) -> Expr:
    """∂expr/∂symbol[place] with its conjugate held fixed, for terms that are polynomial in the symbol.

    A symmetric symbol's entries count as independent, so take the result's `symmetric_part`. The result keeps guards
    that the symbol's own domain implies; `Facts.prune` drops them.
    """
    place = tuple(place)
    parts = []
    for product in expr.holding(symbol).products():
        for atom, exponent in product.factors.items():
            if isinstance(atom, Entry) and atom.symbol is symbol:
                rest = only_at(product.without(atom), atom.place, place)
                parts.append(rest * exponent)
            elif not (isinstance(atom, Conjugated) and isinstance(atom.atom, Entry)):
                assert symbol not in atom.symbols, f"{symbol} is inside {atom}"
    return total(parts)


def only_at(product: Product, place: Sequence[Expr], wanted: Sequence[Expr]) -> Expr:
    """The part of the sum in which the two places are the same. Usually that just frees some of its indices."""
    pairs = list(zip(place, wanted, strict=True))
    names = {old: new for a, b in pairs if type(old := a.atom) is Index and type(new := b.atom) is Index}
    freed = set(names.values())
    apart = all(freed.isdisjoint(node.free) for node in (*product.guards, *product.factors))
    if apart and len(freed) == len(pairs) and names.keys() <= set(product.indices):
        indices = tuple([index for index in product.indices if index not in names])
        factors = {atom.renamed(names): exponent for atom, exponent in product.factors.items()}
        return Product(product.coefficient, indices, tuple([g.renamed(names) for g in product.guards]), factors).close()
    return (product * Product(1, (), tuple([compare(a, "==", b) for a, b in pairs]), {})).close()


def transposed(expr: Expr, row: Index, column: Index) -> Expr:
    """An entry of the conjugate transpose."""
    return expr.substitute({row: column.expr, column: row.expr}).conj()


def symmetric_part(expr: Expr, row: Index, column: Index) -> Expr:
    return (expr + transposed(expr, row, column)) / 2


def atoms(
    expr: Expr,
    domain: Domain = Domain(),  # noqa: B008
    enters: Callable[[Array], bool] = lambda argument: True,
) -> Iterator[tuple[Atom, Domain]]:
    """Every atom, outermost first, with the bound indices and guards that it stands under."""
    for product in expr.products():
        around = domain * product.domain
        for atom in product.factors:
            yield atom, around
            if isinstance(atom, Conjugated):
                yield (atom := atom.atom), around
            if isinstance(atom, Group):
                yield from atoms(atom.inner, around, enters)
            elif isinstance(atom, Call):
                for argument in filter(enters, all_arguments(atom)):
                    axes, body = argument.open()
                    yield from atoms(body, around * axes, enters)


def all_arguments(call: Call) -> tuple[Array, ...]:
    """A call's arguments, and last its scale if it is a perspective."""
    return call.arguments if call.scale is None else (*call.arguments, Array.of(call.scale))


def connected(product: Product, seeds: Iterable[Node]) -> tuple[Product, Product]:
    """Factors a product into the sum that holds the seeds, with coefficient 1, and the rest."""
    inside, linked, summed = set(seeds), set[Index](), frozenset(product.indices)
    holders: dict[Index, list[Node]] = {}
    for node in (*product.factors, *product.guards) if summed else ():
        for index in node.free & summed:
            holders.setdefault(index, []).append(node)
    reached = list(inside) if summed else []
    for node in reached:  # grows
        for index in (node.free & summed) - linked:
            linked.add(index)
            reached += holders.get(index, ())
    inside.update(reached)
    if len(linked) == len(summed) and inside.issuperset(product.factors) and inside.issuperset(product.guards):
        return Product(1, product.indices, product.guards, product.factors), Product(product.coefficient, (), (), {})

    def part(wanted: bool, coefficient: Rational) -> Product:
        indices = tuple(index for index in product.indices if (index in linked) == wanted)
        guards = tuple(guard for guard in product.guards if (guard in inside) == wanted)
        return Product(
            coefficient, indices, guards, {a: e for a, e in product.factors.items() if (a in inside) == wanted}
        )

    return part(True, 1), part(False, product.coefficient)


def collect(expr: Expr, chosen: Callable[[Node], bool] = lambda node: node.unknown) -> dict[Expr, Expr]:
    """The expression as Σ core · coefficient, where the cores hold the chosen factors and whatever is summed with them.

    The terms with no chosen factor are the coefficient of the core 1.
    """
    parts: dict[Expr, list[Expr]] = {}
    for product in expr.products():
        core, rest = connected(product, filter(chosen, product.factors))
        parts.setdefault(core.close(), []).append(rest.close())
    return {core: total(coefficients) for core, coefficients in parts.items()}


def content(expr: Expr) -> Expr:
    """The monomial in real parameters, with coefficient 1, that divides every term and is in no sum."""
    common: dict[Atom, Rational] | None = None
    for term in expr.terms:
        own = {a: e for a, e in term.factors.items() if not (a.unknown or a.complex) and a.free <= term.free}
        if common is None:
            common = own
        else:
            common = {a: (min if e > 0 else max)(e, own[a]) for a, e in common.items() if a in own and own[a] * e > 0}
    return Term((), (), common).expr if common else ONE


def is_declared_nonzero(expr: Expr) -> bool:
    atom = expr.atom
    if isinstance(atom, Group):
        return bool(atom.inner.number)
    if atom is IMAGINARY:
        return True
    return isinstance(atom, Entry) and not atom.unknown and atom.symbol.kind.nonzero


def denominators(expr: Expr) -> set[Atom]:
    return {atom for term in expr.terms for atom, exponent in term.factors.items() if exponent < 0}


def exact_quotient(numerator: Expr, denominator: Expr, nonzero: Proof = is_declared_nonzero) -> Expr | None:
    """The q with numerator == q · denominator, if one is found that is defined wherever both of them are.

    So q divides only by factors that they divide by, or that are proved `nonzero`: x is no multiple of a·x.
    """
    if (exact := _formal_quotient(numerator, denominator)) is None:
        return None
    new = denominators(exact) - denominators(numerator) - denominators(denominator)
    return exact if all(nonzero(atom.expr) for atom in new) else None


def _formal_quotient(numerator: Expr, denominator: Expr) -> Expr | None:
    """It may divide by any of the denominator's factors."""
    if not denominator:
        return None
    if (
        len(denominator.terms) == 1
        and not denominator.unknown
        and not any(t.bound or t.guards for t in denominator.terms)
    ):
        return numerator / denominator
    factors = (atom for term in denominator.terms for atom, exponent in term.factors.items() if exponent > 0)
    if numerator and not all(atom.symbols <= numerator.symbols for atom in factors):
        return None
    if len(denominator.terms) > 1 and not any(term.bound or term.guards for term in denominator.terms):
        # A multiple of a sum has no lone term among those with the same other symbols.
        kinds = Counter(term.symbols - denominator.symbols for term in numerator.terms)
        if 1 in kinds.values():
            return None
    # Long division needs a leading term, and any might be the one that works.
    for lead, lead_coefficient in sorted(denominator.terms.items(), key=lambda item: -len(item[0].factors)):
        quotient, remainder = ZERO, numerator
        for _ in range(min(_MOST_DIVISION_STEPS, 2 * len(numerator.terms) + 2)):
            if not remainder:
                return quotient
            steps = (_term_quotient(term, c, lead) for term, c in remainder.terms.items())
            if (step := next((s for s in steps if s is not None), None)) is None:
                break
            step *= Fraction(1) / lead_coefficient
            quotient, remainder = quotient + step, remainder - step * denominator
        if len(denominator.terms) > 6:
            break
    return None


def _term_quotient(term: Term, coefficient: Rational, divisor: Term) -> Expr | None:
    product, own = term.open(coefficient), divisor.open()
    if not set(own.guards) <= set(product.guards) and not own.indices:
        return None
    while own.indices:
        wanted, own = connected(own, [own.indices[0]])
        wanted_sum = Product(1, wanted.indices, wanted.guards, wanted.factors).close()
        splits = (connected(product, [index]) for index in product.indices)
        if (rest := next((rest for core, rest in splits if core.close() == wanted_sum), None)) is None:
            return None
        product = rest
    if any(atom.unknown and product.factors.get(atom, 0) < e for atom, e in own.factors.items()):
        return None
    if any(e > 0 and atom not in product.factors for atom, e in own.factors.items()):
        return None
    guards = tuple(guard for guard in product.guards if guard not in own.guards)
    inverse = Product(1, (), (), {atom: -exponent for atom, exponent in own.factors.items()})
    return (Product(product.coefficient, product.indices, guards, product.factors) * inverse).close()


def all_negative(expr: Expr) -> bool:
    return bool(expr) and all(coefficient < 0 for coefficient in expr.terms.values())


def bracketed(coefficient: Expr) -> Expr:
    """As one factor, with a minus sign that all its terms share outside."""
    return -grouped(-coefficient) if all_negative(coefficient) else grouped(coefficient)


def denominator_of(expr: Expr) -> Atom | None:
    """A factor, outside any sum, that some term divides by."""
    for term in expr.terms:
        for atom, exponent in term.factors.items():
            if type(exponent) is int and exponent < 0 and atom.free.isdisjoint(term.bound):
                return atom
    return None


def times_atom(expr: Expr, atom: Atom) -> Expr:
    """The product, with the atom cancelled against its reciprocals before it is multiplied out."""
    return total((product * Product(1, (), (), {atom: 1})).close() for product in expr.products())


def common_factor(expr: Expr, outside: Iterable[Index] = ()) -> Expr:
    """The monomial and positive number that an author would take out of every term; it has none of `outside`."""
    (term,) = content(expr).terms
    factors = {atom: exponent for atom, exponent in term.factors.items() if atom.free.isdisjoint(outside)}
    sizes = {max(coefficient, -coefficient) for coefficient in expr.terms.values()}
    if expr.complex and expr.real:  # u/2 + ū/2 is Re u, from which nobody takes a half
        sizes = {constant(max(c, -c) * (2 - t.expr.real)).terms[UNIT] for t, c in expr.terms.items()}
    whole = [size for size in sizes if isinstance(size, int)]
    number = sizes.pop() if len(sizes) == 1 else math.gcd(*whole) if whole and len(whole) == len(sizes) else 1
    return (Term((), (), factors) if factors else UNIT).times(number)


def root_of_factor(expr: Expr, positive: Proof) -> Expr:
    """A positive monomial whose square is a common factor, which an author would take out of a square root."""
    ((term, number),) = common_factor(expr).terms.items()
    halves = {atom: k // 2 for atom, k in term.factors.items() if k % 2 == 0 and positive(atom.expr)}
    return Product((constant(number) ** Fraction(1, 2)).number or 1, (), (), halves).close()


def quotient(numerator: Expr, denominator: Expr) -> Expr:
    """numerator / denominator, cancelling where it divides. The caller has proved the denominator nonzero."""
    while isinstance(inner := denominator_of(denominator), Group):
        numerator, denominator = times_atom(numerator, inner), times_atom(denominator, inner)
    if (exact := _formal_quotient(numerator, denominator)) is not None:
        return exact
    common = common_factor(denominator) * (-1 if all_negative(denominator) else 1)
    rest = denominator / common
    parts = []
    for core, coefficient in collect(numerator).items():
        exact = _formal_quotient(coefficient, rest)
        parts.append(core * (coefficient / rest if exact is None else exact))
    return total(parts) / common


def cancel(expr: Expr) -> Expr:
    """With fractions whose denominator divides their numerator carried out: (1 - a)/(1 - a) is 1."""
    groups = [
        atom
        for term in expr.terms
        for atom, exponent in term.factors.items()
        if isinstance(atom, Group) and exponent == -1 and atom.free.isdisjoint(term.bound)
    ]
    for group in dict.fromkeys(groups):
        over = expr.where(lambda term, group=group: term.factors.get(group) == -1)  # type: ignore[misc]
        for core, coefficient in collect(times_atom(over, group)).items():
            if (exact := _formal_quotient(coefficient, group.inner)) is not None:
                expr = expr - core * coefficient * group.inner**-1 + core * exact
    return expr


def numeric_ratio(expr: Expr, base: Expr) -> Rational | None:
    """The number c with expr == c · base."""
    factor = ratio(expr, base)
    return None if factor is None else factor.number


def ratio(expr: Expr, base: Expr, nonzero: Proof = is_declared_nonzero) -> Expr | None:
    """The c, free of unknowns, with expr == c · base, if one is found. It is an `exact_quotient`."""
    if expr == base:
        return ONE
    if not base.unknown:
        return None if expr.unknown else exact_quotient(expr, base, nonzero)
    own, cores = collect(expr), collect(base)
    core = next(core for core in cores if core.unknown)
    if core not in own:
        return None if expr else ZERO
    factor = exact_quotient(own[core], cores[core], nonzero)
    return factor if factor is not None and not cancel(expr - factor * base) else None
