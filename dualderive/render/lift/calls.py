"""Calls of the table's functions, with their arguments and their paper spellings."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from fractions import Fraction

from dualderive.expr import ONE, UNIT, ZERO, Array, Atom, Call, Entry, Expr, Group, Product, Rational
from dualderive.expr.linear import all_negative, common_factor
from dualderive.functions import function_of
from dualderive.functions.base import Slot, exponent_of
from dualderive.functions.exponential import ENTR, LOG, REL_ENTR
from dualderive.functions.norms import NORM2, QUAD_ROOT, Norm
from dualderive.functions.power import ABS_POWER, POWER, SQUARE, is_reciprocal
from dualderive.functions.quadratic import QUAD_FORM, QUAD_OVER_LIN, SUM_SQUARES
from dualderive.render.lift.axes import Axis, NeedsIndices
from dualderive.render.lift.stacks import array_tree, whole_array
from dualderive.render.lift.writer import Writer
from dualderive.syntax import Apply, Bracket, For, Keyword, Name, Subscript, Tree
from dualderive.trees import call, multiplied, transposed


def divisor_of(atom: Atom) -> Expr | None:
    """The u of 1/u."""
    if is_reciprocal(atom):
        return atom.arguments[0].scalar
    return None


def spelt_out(writer: Writer, product: Product) -> Product:
    """With perspectives, entropies and denominators as the products that a paper prints."""
    for atom, exponent in list(product.factors.items()):
        if isinstance(atom, Call) and exponent == 1 and (spelling := _spelling(writer, atom)):
            spelling = spelt_out(writer, spelling)
        else:
            spelling = _denominator(atom.inner, exponent) if isinstance(atom, Group) and exponent < 0 else None
        if spelling:
            both = product * Product(1, (), (), {atom: -exponent}) * spelling
            product = Product(both.coefficient, both.indices, both.guards, {a: e for a, e in both.factors.items() if e})
    return product


def _spelling(writer: Writer, atom: Call) -> Product | None:
    if atom.scale is not None:
        degree = 2 if atom.head is QUAD_FORM else exponent_of(atom).number if atom.head in (POWER, ABS_POWER) else None
        if degree and degree > 1 and not (atom.unknown or writer.typeset):
            # Of data alone, f(u)/t^(p - 1) would read back as a quotient that has no value at t = 0.
            root = atom.with_scale(None).expr ** Fraction(1, 2)
            return _as_factor(QUAD_OVER_LIN(root, atom.scale ** (degree - 1)))
        return _perspective(atom.with_scale(None), atom.scale)
    if atom.head is ENTR and (writer.typeset or _reads_as_product(writer, atom.arguments[0].scalar)):
        value = atom.arguments[0].scalar
        return _as_factor(-ONE) * _as_factor(value) * _as_factor(LOG(value))
    if atom.head is REL_ENTR and writer.typeset and _is_quotient(reference := atom.arguments[1].scalar):
        value = atom.arguments[0].scalar
        return _as_factor(value) * _as_factor(LOG(value / reference))
    divisor = divisor_of(atom)
    if divisor is not None and len(divisor.terms) == 1 and (number := next(iter(divisor.terms.values()))) > 0:
        return None if number == 1 else _as_factor(POWER(divisor / number, -ONE) / number)
    return None


def _is_quotient(expr: Expr) -> bool:
    """Whether it is one term of data with a denominator, as the 1/n of x log(x/(1/n))."""
    if expr.unknown or len(expr.terms) != 1:
        return False
    ((term, number),) = expr.terms.items()
    return not term.bound and not term.guards and (number.denominator > 1 or min(term.factors.values(), default=1) < 0)


def _denominator(inner: Expr, exponent: Rational) -> Product | None:
    """1/(2*a - 2*a*b) as 1/(2*a*(1 - b))."""
    if type(exponent) is not int or len(inner.terms) < 2 or any(term.guards for term in inner.terms):
        return None
    common = common_factor(inner)
    return (
        None if common == ONE else _as_factor(common**exponent) * Product(1, (), (), {Group(inner / common): exponent})
    )


def _reads_as_product(writer: Writer, value: Expr) -> bool:
    """Whether entr(value) is better as -x * log(x). Of parameters that product would have no value at 0."""
    short = isinstance(value.atom, Entry) or isinstance((1 - value).atom, Entry)
    return short and value.unknown and "entr" not in writer.style.functions


def _as_factor(expr: Expr) -> Product:
    (term, *others) = expr.terms or (UNIT,)
    if others or not expr or term.bound or term.guards:
        return Product(1, (), (), {Group(expr): 1})
    return term.open(expr.terms[term])


def _perspective(plain: Call, scale: Expr) -> Product:
    reciprocal = POWER(scale, -ONE) if scale.unknown or not scale else scale**-1
    if plain.head in (SQUARE, QUAD_FORM):
        return _as_factor(plain.expr) * _as_factor(reciprocal)
    shrunk = plain.arguments[0].map(lambda entry: _over(entry, scale, reciprocal))
    return _as_factor(scale) * _as_factor(plain.with_arguments((shrunk, *plain.arguments[1:])).expr)


def _over(top: Expr, bottom: Expr, reciprocal: Expr) -> Expr:
    """top/bottom, where (u - t)/t is u/t - 1."""
    lead = next((term for term in bottom.terms if term != UNIT), UNIT)
    whole = ONE * top.terms.get(lead, 0) / bottom.terms[lead] if bottom else ZERO
    if len((top - whole * bottom).terms) >= len(top.terms) or top == whole * bottom:
        whole = ZERO
    rest = top - whole * bottom
    if not bottom.unknown or len(rest.terms) < 2:
        return rest * reciprocal + whole
    sign = -1 if all_negative(rest) else 1
    return (Product(sign, (), (), {Group(rest * sign): 1}) * _as_factor(reciprocal)).close() + whole


def call_parts(writer: Writer, atom: Call, axes: Sequence[Axis]) -> tuple[Tree, ...]:
    """The factors that spell a call: just one, but for v' * P * v. Over axes, it is taken entry by entry."""
    if atom.scale is not None:
        return (writer.sum(atom.expr, axes),)
    function = function_of(atom)
    slots = [function.slots[min(position, len(function.slots) - 1)] for position in range(len(atom.arguments))]
    pairs = list(zip(slots, atom.arguments, strict=True))
    if axes and any(slot != "entry" and axis.index in argument.free for slot, argument in pairs for axis in axes):
        raise NeedsIndices
    trees = [_argument(writer, atom, slot, argument, axes) for slot, argument in pairs]
    if function in (QUAD_FORM, QUAD_ROOT) and _spells_form(writer, atom, trees[0]):
        form = (transposed(trees[0]), trees[1], trees[0])
        return form if function is QUAD_FORM else (call("sqrt", multiplied(form)),)
    if function is NORM2 and atom.arguments[0].rank == 2 and not isinstance(trees[0], For):
        return (call("norm", trees[0], Keyword("fro")),)
    tree = function.tree(atom, trees)
    if isinstance(tree, Apply) and not writer.typeset:
        # Beside another argument, a list needs brackets to end its clauses.
        crowded = len(tree.arguments) > 1
        arguments = (Bracket((own,)) if crowded and isinstance(own, For) else own for own in tree.arguments)
        tree = Apply(tree.function, tuple(arguments), span=atom.symbol.span if atom.symbol else None)
    return (tree,)


def _spells_form(writer: Writer, atom: Call, vector: Tree) -> bool:
    if writer.typeset:
        return True
    named = isinstance(atom.arguments[1].open()[1].atom, Entry | Call)
    return named and isinstance(vector, Name | Subscript) and "quad_form" not in writer.style.functions


def _argument(writer: Writer, atom: Call, slot: Slot, argument: Array, axes: Sequence[Axis]) -> Tree:
    if not argument.rank:
        return writer.sum(argument.scalar, axes)
    domain, body = argument.open()
    if slot != "list" or (atom.symbol and writer.axes(domain)):
        return array_tree(writer, domain, body)
    function = function_of(atom)
    measures = isinstance(function, Norm) or function in (QUAD_OVER_LIN, SUM_SQUARES)
    # Of a matrix, norm(X, 1) and its kin would be another norm.
    unambiguous = argument.rank == 1 or function is NORM2 or not isinstance(function, Norm)
    if unambiguous and (measures or len(atom.arguments) > 1 or not writer.typeset):
        own = writer.axes(domain, forced=measures or len(atom.arguments) > 1)
        if own and (own[0].forced or writer.style.matrices):
            with contextlib.suppress(NeedsIndices):
                return whole_array(writer, body, own)
    inside, head = writer.within(domain)
    return head.over(inside.scalar(body))
