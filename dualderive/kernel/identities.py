"""Normal forms, and the test of whether an expression is 0 for all sizes and values."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from fractions import Fraction
from functools import partial
from typing import Any, cast

from dualderive.expr import (
    ONE,
    ZERO,
    Array,
    Atom,
    Call,
    Constraint,
    Domain,
    Entry,
    Expr,
    Group,
    Guard,
    Index,
    Product,
    Rational,
    Term,
    compare,
    constant,
    total,
)
from dualderive.expr.linear import (
    all_arguments,
    atoms,
    cancel,
    denominator_of,
    inline,
    multiply_out,
    root_of_factor,
    times_atom,
)
from dualderive.expr.ranges import bounds, interval
from dualderive.functions import function_of, simplified
from dualderive.functions.calculus.definitions import by_definition, by_formula, ignores_sign
from dualderive.kernel.known import Known, is_bare
from dualderive.kernel.patterns import free_guards, matches, summand
from dualderive.prove.constants import unrolled, with_values

_DEEPEST, _LONGEST_RANGE, _MOST_ROWS = 24, 1000, 100_000


class Form(IntEnum):
    PLAIN = 0  # multiplied out, with each call as the table simplifies it
    DEFINED = 1  # each function in the fewest primitives
    WRITTEN = 2  # also quotients, entropies and perspectives by their formulas, which stand for their closures


def for_table(known: Known) -> Any:
    """The table's methods are annotated with the prover's facts, and ask only what `Known` answers too."""
    return cast("Any", known)


def opened(expr: Expr) -> Expr:
    return cancel(multiply_out(expr, lambda group: True))


def normal(expr: Expr, known: Known, form: Form = Form.PLAIN) -> Expr:
    """An expression of the same value wherever this one is defined."""

    def is_plain(term: Term) -> bool:
        return is_bare(term) and all(symbol.definition is None and symbol.value is None for symbol in term.symbols)

    if all(map(is_plain, expr.terms)):
        return expr
    known = known.on_data
    for term in expr.terms:
        if (term, form) not in known.memo:
            known.memo[term, form] = term.expr if is_plain(term) else _normal(term.expr, known, form)
    return cancel(total(known.memo[term, form] * coefficient for term, coefficient in expr.terms.items()))


def _normal(expr: Expr, known: Known, form: Form) -> Expr:
    if form:
        simpler = normal(expr, known, Form(form - 1))
        changed = known.transform(simpler, _REWRITING[form])
        return simpler if changed == simpler and form > Form.DEFINED else _from_one(known.prune(opened(changed)))
    spelt = simplified(with_values(inline(expr)), for_table(known))
    if (expanded := opened(known.transform(spelt, _REWRITING[form]))) == spelt:
        return spelt
    return opened(simplified(expanded, for_table(known)))


def _rewritten(form: Form, call: Call, known: Known) -> Expr:
    def tidy(part: Expr) -> Expr:
        return _from_one(opened(part)) if form else opened(part)

    scale = None if call.scale is None else tidy(call.scale)
    call = call.with_arguments(argument.map(tidy) for argument in call.arguments).with_scale(scale)
    value = by_definition(call, for_table(known)) if form >= Form.DEFINED else None
    value = by_formula(call, for_table(known)) if value is None and form >= Form.WRITTEN else value
    if value is not None and any(map(_is_listed, call.arguments)):
        value = known.transform(value, _with_arguments_unrolled)
    return call.expr if value is None else known.transform(value, _REWRITING[form])


_REWRITING = {form: partial(_rewritten, form) for form in Form}  # made once, since `transform` remembers by them


def _is_listed(array: Array) -> bool:
    """Whether it was written entry by entry, as [u, v, w] is."""
    axes, body = array.open()
    return any(place for term in body.terms for index in axes.indices for place in _places(term, index))


def _places(term: Term, index: Index) -> Iterator[Rational | None]:
    """What the term's guards set the index equal to: a number, or None for anything else."""
    equations = (guard for guard in term.guards if guard.kind == "==")
    return (end.number for end, _ in bounds(index, equations, 1))


def _with_arguments_unrolled(call: Call, known: Known) -> Expr:
    return call.with_arguments(own.map(lambda entry: unrolled(entry, _LONGEST_RANGE)) for own in call.arguments).expr


def _from_one(expr: Expr) -> Expr:
    """With each sum shifted to start at 1."""

    def shifted(product: Product) -> Expr:
        for index in product.indices:
            starts = [start for start, _ in bounds(index, product.guards, 1) if start.free.isdisjoint(product.indices)]
            if len(starts) == 1 and starts[0] != ONE:
                shift = {index: index.expr + starts[0] - 1}
                guards = tuple(guard.substitute(shift) for guard in product.guards)
                return _from_one(Domain(product.indices, guards).sum(product.body.substitute(shift)))
        return product.close()

    def starts_at_one(term: Term) -> bool:
        return all(compare(index.expr, ">=", ONE) in term.guards for index in term.bound)

    late = expr.where(lambda term: not starts_at_one(term))
    return expr - late + total(map(shifted, late.products())) if late else expr


def in_each_case(guard: Guard, expr: Expr, known: Known, holds: Callable[[Expr, Known], bool]) -> bool:
    """Whether it holds where the guard does and where it does not. An index that a case pins is replaced."""
    possible = (case for case in map(known.given, _cases(guard)) if not case.impossible())
    return all(holds(*_pinned(expr, case)) for case in possible)


def _cases(guard: Guard) -> list[tuple[Guard, ...]]:
    """Exactly one of them holds."""
    if guard.kind in ("==", "!=") and guard.expr.integral:
        return [(compare(guard.expr, relation, ZERO),) for relation in ("==", "<", ">")]
    return [(guard,), guard.negated()]


def _pinned(expr: Expr, known: Known) -> tuple[Expr, Known]:
    for index in sorted(expr.free, key=lambda index: -index.number):
        for value, _ in bounds(index, known.guards, 1) + bounds(index, known.guards, -1):
            if known.implies(compare(index.expr, "==", value)):
                guards = (guard.substitute({index: value}) for guard in known.guards)
                narrower = known.root.given(guards)
                return _pinned(with_values(expr.substitute({index: value})), narrower)
    return expr, known


def listed(expr: Expr, known: Known) -> list[tuple[Expr, Known]]:
    """The expression at each value of an index whose range is short and in numbers; nothing if there is none."""
    for index in sorted(expr.free, key=lambda index: index.number):
        first, last = (
            [end for bound, _ in bounds(index, known.guards, side) if isinstance(end := with_values(bound).number, int)]
            for side in (1, -1)
        )
        if first and last and 0 <= min(last) - max(first) < _LONGEST_RANGE:
            values = ({index: ZERO + value} for value in range(max(first), min(last) + 1))
            cases = ((own, tuple(guard.substitute(own) for guard in known.guards)) for own in values)
            return [(unrolled(expr.substitute(own)), known.root.given(guards)) for own, guards in cases]
    return []


def rows(constraint: Constraint) -> list[Constraint]:
    """`slack relation 0` at each value of an index, if guards pick its terms out by number; else just itself."""
    domain, slack = constraint.domain, constraint.left
    for index in domain.indices if constraint.entrywise and any(term.guards for term in slack.terms) else ():
        own = interval(index, domain.guards)
        first, last = (own.first.number, own.last.number) if own else (None, None)
        if not isinstance(first, int) or not isinstance(last, int):
            continue
        picked: dict[Rational | None, list[Expr]] = {}
        for term, coefficient in slack.terms.items():
            picked.setdefault(next(_places(term, index), None), []).append(Expr({term: coefficient}))
        everywhere = total(picked.pop(None, ()))
        if picked and last - first < _MOST_ROWS:
            guards = tuple(guard for guard in domain.guards if index not in guard.free)
            rest = Domain(tuple(other for other in domain.indices if other != index), guards)
            slacks = (
                total([everywhere, *picked.get(k, ())]).substitute({index: ZERO + k}) for k in range(first, last + 1)
            )
            return [row for own in slacks for row in rows(replace(constraint, domain=rest, left=with_values(own)))]
    return [constraint]


def equal(left: Expr, right: Expr, known: Known, form: Form = Form.DEFINED) -> bool:
    if not (difference := left - right) or not inline(difference):
        return True
    if known.memo.get(("zero", -difference, form)):  # an equivalence asks both ways
        return True
    zero = any(not normal(difference, known, own) for own in Form if own <= form) or known.within_effort(
        effort_for(difference), lambda: is_zero(normal(difference, known, form), known)
    )
    known.memo["zero", difference, form] = zero
    return zero


def is_real(expr: Expr, known: Known) -> bool:
    return expr.real or equal(expr, expr.conj(), known)


def effort_for(expr: Expr) -> int:
    return 700 + 50 * len(expr.terms) + 500 * min(8, sum(isinstance(atom, Call) for atom, _ in atoms(expr)))


def is_zero(expr: Expr, known: Known, depth: int = 0) -> bool:
    """Of an expression in normal form."""
    if not expr or not (expr := opened(known.prune(expr))):
        return True
    known.spend()

    def again(simpler: Expr, inside: Known = known) -> bool:
        return depth < _DEEPEST and is_zero(simpler, inside, depth + 1)

    def termwise() -> bool:
        return (term := summand(expr)) is not None and again(term[1], known.given(term[0]))

    if (merged := _with_calls_merged(expr, known, again)) is not None:
        return again(merged)
    if (written_out := _with_plain_roots(unrolled(expr), known)) != expr:
        return again(written_out)
    for product in expr.where(lambda term: term.bound).products():
        # A sum is cut where a guard inside one of its calls changes.
        if guard := next(free_guards(product.body), None):
            whole = product.close()
            cut = (Domain(product.indices, (*product.guards, *case)).sum(product.body) for case in _cases(guard))
            return again(expr - whole + normal(total(cut), known, Form.DEFINED))
    if parts := _by_factor(expr):
        return all(map(again, parts)) or (_divides(expr) and termwise())
    if guard := next(free_guards(expr), None):
        return in_each_case(guard, expr, known, again)
    if (divisor := denominator_of(expr)) and (divisor.unknown or known.nonzero(divisor.expr)):
        return again(times_atom(expr, divisor))
    if any(symbol.value is not None for symbol in expr.symbols) and (cases := listed(expr, known)):
        return all(itertools.starmap(again, cases))
    return termwise() or known.impossible()


def _with_plain_roots(expr: Expr, known: Known) -> Expr:
    """With each root of a number as roots of whole numbers, to powers between 0 and 1; and √(a²·u) as a·√u."""
    for term, coefficient in expr.terms.items():
        for atom, power in term.factors.items():
            number = atom.inner.number if isinstance(atom, Group) else None
            if number is not None and number > 0 and (number.denominator > 1 or not 0 < power < 1):
                body = term.open(coefficient) * Product(1, (), (), {atom: -power})
                parts = ((constant(number.numerator), power), (constant(number.denominator), -power))
                root = math.prod((base ** math.floor(e) * base ** (e % 1) for base, e in parts), start=ONE)
                return _with_plain_roots(expr - term.expr * coefficient + body.close() * root, known)
            is_root = number is None and power == Fraction(1, 2) and not term.bound
            if isinstance(atom, Group) and is_root and (outside := root_of_factor(atom.inner, known.positive)) != ONE:
                body = term.open(coefficient) * Product(1, (), (), {atom: -power})
                root = outside * (atom.inner / outside**2) ** power
                return _with_plain_roots(expr - term.expr * coefficient + body.close() * root, known)
    return expr


def _divides(expr: Expr) -> bool:
    return any(exponent < 0 for term in expr.terms for exponent in term.factors.values())


def _by_factor(expr: Expr) -> tuple[Expr, Expr] | None:
    """c(J) and r, such that the expression is Σ g(J)·c(J) + r over all J, for a factor g that stands in a sum."""
    summed = ((a, e) for own in expr.products() for a, e in own.factors.items() if not a.free.isdisjoint(own.indices))
    if (chosen := max(summed, key=lambda factor: (factor[0].unknown, len(factor[0].symbols)), default=None)) is None:
        return None
    atom, power = chosen[0], _unit(chosen[1])
    if isinstance(atom, Entry):
        atom = Entry(atom.symbol, atom.symbol.domain.fresh().entries)
    pattern = atom.renamed({index: Index.fresh(index.hint) for index in atom.free}).expr
    coefficient, rest = [], []
    for product in expr.products():
        places = [
            (factor, values)
            for factor, exponent in product.factors.items()
            if _unit(exponent) == power and type(factor) is type(atom)
            for values in matches(pattern, factor.expr, pattern.free)
            for _ in range(int(exponent / power))
        ]
        rest += [] if places else [product.close()]
        for factor, values in places:
            same = tuple(compare(index.expr, "==", value) for index, value in values.items())
            coefficient.append((product * Product(Fraction(1, len(places)), (), same, {factor: -power})).close())
    return (total(coefficient), total(rest)) if len(rest) < len(expr.terms) else None


def _unit(exponent: Rational) -> Rational:
    return 1 if type(exponent) is int and exponent > 0 else exponent


def _with_calls_merged(expr: Expr, known: Known, vanishes: Callable[[Expr, Known], bool]) -> Expr | None:
    """With one call in the place of another, if their arguments are equal entry by entry."""
    for old, new in itertools.combinations(outer_calls(expr), 2):
        pairs = paired_entries(old, new, known)
        if not pairs or not all(vanishes(left - right, inside) for left, right, inside in pairs[1:]):
            continue
        left, right, inside = pairs[0]
        rights = [right, *[right.conj()] * (right.complex and function_of(old).even)]
        if any(vanishes(left - own, inside) or (ignores_sign(old) and vanishes(left + own, inside)) for own in rights):
            return with_factor_replaced(expr, old, new.expr)
    return None


def paired_entries(first: Call, second: Call, known: Known) -> list[tuple[Expr, Expr, Known]]:
    """An entry of each argument of the two, if they are one function of arguments with the same ranges."""
    shapes = {(own.head, own.symbol, own.place, len(own.arguments), own.scale is None) for own in (first, second)}
    pairs = []
    for left, right in zip(all_arguments(first), all_arguments(second), strict=True) if len(shapes) == 1 else ():
        axes, body = left.open()
        others = right.open()[0].guards_at(axes.entries) if left.rank == right.rank else None
        if others is None or not same_range(axes.guards, others, known):
            return []
        pairs.append((body, right.at(*axes.entries), known.given(axes.guards)))
    return pairs


def same_range(first: Sequence[Guard], second: Sequence[Guard], known: Known) -> bool:
    return all(all(map(known.given(own).implies, other)) for own, other in ((first, second), (second, first)))


def outer_calls(expr: Expr) -> list[Call]:
    """Those that are factors of its terms, outside any sum."""
    calls = (a for term in expr.terms for a in term.factors if isinstance(a, Call) and a.free.isdisjoint(term.bound))
    return list(dict.fromkeys(calls))


def with_factor_replaced(expr: Expr, old: Atom, new: Expr) -> Expr:
    return expr.rewrite(lambda node: old.symbols <= node.symbols, lambda atom: new if atom == old else atom.expr)
