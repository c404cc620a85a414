"""Turns a syntax tree into a value."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dualderive.errors import InputError
from dualderive.expr import IMAGINARY, constant
from dualderive.expr.labels import Label
from dualderive.functions.eigenvalues import may_be_spectral
from dualderive.parse import arithmetic, limits
from dualderive.parse import kronecker as kronecker
from dualderive.parse.brackets import bracket
from dualderive.parse.calls import call
from dualderive.parse.catalogue import function_names, written_with
from dualderive.parse.indexing import condition
from dualderive.parse.labels import label_value
from dualderive.parse.lookup import named, symbol_of
from dualderive.parse.scope import Scope
from dualderive.parse.source import next_character, typed
from dualderive.parse.spelling import OTHER_NAMES
from dualderive.parse.subscripts import of_symbol, subscript
from dualderive.parse.trees import Listed, PlainTranspose
from dualderive.parse.values import Value
from dualderive.parse.written_out import Known
from dualderive.syntax import (
    Apply,
    ApplyMember,
    Binary,
    Bracket,
    Conditional,
    For,
    Keyword,
    Name,
    Number,
    Range,
    Subscript,
    Sum,
    Transpose,
    Tree,
)
from dualderive.trees import IMAGINARY_UNIT, ONE, negation, subtrees

_T, _E = Name("T"), Name("e")
_H = Name("H")
_MISPLACED: dict[type, tuple[str, str]] = {
    For: ("`for` cannot stand here", "put it inside a function, as in `sum(x[i] for i in n)`, or in square brackets"),
    Listed: ("a comma cannot stand here", "write a vector in square brackets, and a decimal with a point"),
    Range: ("a range cannot stand here", "a range follows `in`, or is a slice as in `x[2..n]`"),
    Keyword: ("this is not a value", OTHER_NAMES["inf"]),
}
_RELATION = (
    "a relation cannot stand where a value is needed",
    "constraints go under `subject_to`, conditions after `if`",
)


def evaluate(tree: Tree, scope: Scope) -> Value:
    rule, context = _RULES.get(type(tree)), scope.context
    if tree == IMAGINARY_UNIT if rule is None else False:
        return Value(tree, IMAGINARY.expr)
    if rule is None:
        message, hint = _MISPLACED.get(type(tree), _RELATION)
        raise InputError(message, tree.span, hint)
    if context.depth >= limits.DEEPEST_OPERATIONS:
        raise limits.too_deep(tree.span, "operations", limits.DEEPEST_OPERATIONS)
    context.depth += 1
    try:
        value = rule(tree, scope)
    finally:
        context.depth -= 1
    if context.depth or not value.body.depth or not any(map(may_be_spectral, value.body.terms)):
        return value
    from dualderive.functions.calculus.matrix_products import read_spectrally

    body = read_spectrally(value.body, scope.facts.given(value.domain.guards), tree.span)
    return value if body is value.body else replace(value, body=body)


def _number(tree: Number, scope: Scope) -> Value:
    return Value(tree, constant(tree.value))


def _name(tree: Name, scope: Scope) -> Value:
    if tree.text in scope.indices:
        return Value(tree, scope.indices[tree.text].expr)
    value = of_symbol(symbol_of(tree, scope), tree, scope)
    return value.as_row() if tree.text in scope.context.names.rows and value.rank == 1 else value


def _has_cases(tree: Tree, scope: Scope) -> bool:
    """Whether one of its terms stands under a condition on a variable."""
    if isinstance(tree, Sum):
        return any(_has_cases(term, scope) for _, term in tree.terms)
    if isinstance(tree, Binary) and tree.operator in ("*", " ", "/"):
        return _has_cases(tree.left, scope) or (tree.operator != "/" and _has_cases(tree.right, scope))
    symbols = (named(part, scope) for part in subtrees(tree.condition)) if isinstance(tree, Conditional) else ()
    return any(symbol and symbol.unknown for symbol in symbols)


def _by_cases(tree: Tree, scope: Scope) -> Value:
    from dualderive.parse.cases import by_cases

    return by_cases(tree, lambda part: _has_cases(part, scope), scope)


def _sum(tree: Sum, scope: Scope) -> Value:
    if _has_cases(tree, scope):
        return _by_cases(tree, scope)
    return arithmetic.added(tree, scope.values([term for _, term in tree.terms]), scope)


def _transpose(tree: Transpose, scope: Scope) -> Value:
    if tree.operand == ONE:
        raise _no_ones(tree)
    value = evaluate(tree.operand, scope)
    if isinstance(tree, PlainTranspose):
        return arithmetic.plainly_transposed(value, tree.span)
    return arithmetic.transposed(value, (value.row and value.turned) or Transpose(value.tree, span=tree.span))


def _no_ones(tree: Tree) -> InputError:
    message = f"`{typed(tree)}` is ambiguous: here 1 is a number, not a vector of ones"
    return InputError(message, tree.span, "write `sum(x)` or `ones(n)' * x` for the sum of the entries")


def _conditional(tree: Conditional, scope: Scope) -> Value:
    if _has_cases(tree, scope):
        return _by_cases(tree, scope)
    guards, test = condition(tree.condition, scope)
    value = evaluate(tree.body, scope.given(guards))
    scope.context.loose_guards = True
    return value.like(Conditional(value.tree, test, span=tree.span), value.body.guarded(guards))


def _binary(tree: Binary, scope: Scope) -> Value:
    if tree.left == ONE and tree.operator == "^" and tree.right == _T:
        raise _no_ones(tree)
    if tree.left == _E and tree.operator in ("^", ".^") and "e" not in scope.indices and not scope.knows("e"):
        transposes = any(part == _T for part in subtrees(tree.right)) and not scope.knows("T")
        if tree.right != _T and not transposes:  # e^T x has a vector of ones
            return evaluate(Apply(written_with("e"), (tree.right,), span=tree.span), scope)
    left, operator = evaluate(tree.left, scope), tree.operator
    if operator == "^" and left.domain.indices:
        if tree.right == _T:
            return arithmetic.plainly_transposed(left, tree.span)
        if respelt := _with_transpose(tree, _T, PlainTranspose):
            return evaluate(respelt, scope)
        if _means_adjoint(left, scope):
            if tree.right == _H:
                return arithmetic.transposed(left, Transpose(left.tree, span=tree.span))
            if respelt := _with_transpose(tree, _H, Transpose):
                return evaluate(respelt, scope)
    if operator == " " and _is_imaginary_number(tree, scope):
        return evaluate(replace(tree, operator="*", right=replace(IMAGINARY_UNIT, span=tree.right.span)), scope)
    if operator == "^" and tree.right == _T and "T" not in scope.indices and not scope.knows("T"):
        hint = f"declare `{typed(tree.left)}` as a vector or a matrix to transpose it, or leave out the `^T`"
        message = f"`^T` on a scalar is a power, and `T` is not declared: {left}"
        raise InputError(message, tree.span, hint)
    if operator == " ":
        _refuse_call(tree, scope)
    right = evaluate(tree.right, scope)
    if operator in ("*", " ", "@"):
        if right.domain.indices and not left.domain.indices and left.body.real:
            _refuse_scalar_row(tree, right)
        return arithmetic.product(left, right, tree, scope)
    if operator == ".*":
        return arithmetic.entrywise_product(left, right, Binary(".*", left.tree, right.tree, span=tree.span), scope)
    return (arithmetic.quotient if operator in ("/", "./") else arithmetic.powered)(left, right, tree, scope)


def _refuse_scalar_row(tree: Binary, right: Value) -> None:
    """On paper `a' x` is an inner product. With a scalar a it would be a multiple of x."""
    last = tree.left.right if isinstance(tree.left, Binary) and tree.left.operator in ("*", " ", "@") else tree.left
    if isinstance(last, Transpose) and isinstance(last.operand, Name | Subscript):
        name = typed(last.operand)
        hint = f"declare `{name}` as a vector for an inner product, or write `{name} * {typed(right.tree)}`"
        raise InputError(f"`{typed(tree)}` is ambiguous: `{name}` is transposed, but is a scalar", tree.span, hint)


def _means_adjoint(base: Value, scope: Scope) -> bool:
    """`^H` after a real vector is a power if H is a number."""
    symbol = scope.context.names.find("H", None)
    is_number = "H" in scope.indices or (not symbol.domain.indices if symbol else scope.knows("H"))
    return base.rank == 2 or not base.body.real or not is_number


def _is_imaginary_number(tree: Binary, scope: Scope) -> bool:
    """`2j` is twice j where j is a name, unless the problem has complex numbers."""
    number = tree.left
    while isinstance(number, Binary):
        number = number.right
    if tree.right != Name("j") or not isinstance(number, Number) or next_character(number.span) != "j":
        return False
    text, named = typed(number), "j" in scope.indices or scope.knows("j")
    if named and any(symbol.kind.complex for symbol in scope.context.names.symbols.values()):
        hint = f"write `{text} * j` for the product, or `{text} * 1j` for the imaginary number"
        raise InputError(f"`{text}j` is ambiguous, since `j` is a name here", number.span, hint)
    last = tree.left.right if isinstance(tree.left, Binary) and tree.left.operator in ("*", " ") else tree.left
    if not named and last is not number:
        raise InputError(f"`{typed(tree)}` is ambiguous", tree.span, f"put `{text}j` in brackets")
    return not named


def _with_transpose(tree: Binary, mark: Name, kind: type[Transpose]) -> Tree | None:
    """`A^-T`, and `A^T[i]` and `A^T^-1`, in which the grammar has given the T what belongs to the transpose."""
    turned, exponent = kind(tree.left, span=tree.span), tree.right
    if isinstance(exponent, Subscript) and exponent.base == mark:
        return Subscript(turned, exponent.indices, span=tree.span)
    if isinstance(exponent, Binary) and exponent.operator == "^" and exponent.left == mark:
        return replace(tree, left=turned, right=exponent.right)
    if exponent == negation(mark):
        return replace(tree, left=turned, right=negation(ONE))
    return None


def _refuse_call(tree: Binary, scope: Scope) -> None:
    """A declared name before a bracket is a factor, except where it looks like a call or like an index."""
    name = tree.left.right if isinstance(tree.left, Binary) and tree.left.operator not in ("^", ".^") else tree.left
    if not isinstance(name, Name) or next_character(name.span) != "(":
        return
    inside: Tree = tree.right
    while isinstance(inside, Binary) and inside.operator == "^":
        inside = inside.left
    symbol = None if name.text in scope.indices else scope.context.names.symbols.get(name.text)
    text, argument = name.text, typed(inside).strip("()") if isinstance(inside, Listed) else typed(inside)
    if text in function_names():
        message = f"the name `{text}` is declared, which hides the function `{text}`"
        raise InputError(message, name.span, f"rename it, or write `{text} * (...)` for a product")
    if symbol and symbol.domain.indices and (isinstance(inside, Listed) or _is_index(inside, scope)):
        hint = f"write `{text}[{argument}]` for an entry, or `{text} * (...)` for a product"
        raise InputError(f"`{text}({argument})` is ambiguous: indices go in square brackets", name.span, hint)
    if symbol and not symbol.domain.indices and isinstance(inside, Name | Listed | For):
        hint = f"write `{text} * {argument}` for a product, or declare `{text}` under `functions`"
        raise InputError(f"`{text}({argument})` is ambiguous: `{text}` is a scalar, not a function", name.span, hint)


def _is_index(tree: Tree, scope: Scope) -> bool:
    if isinstance(tree, Sum):
        return all(_is_index(term, scope) for _, term in tree.terms)
    if isinstance(tree, Name):
        symbol = scope.context.names.symbols.get(tree.text)
        return tree.text in scope.indices or symbol is None or symbol.role == "size"
    return isinstance(tree, Range) or (isinstance(tree, Number) and not tree.decimal)


_RULES: dict[type, Callable[[Any, Scope], Value]] = {
    Known: lambda tree, scope: tree.value,
    Number: _number,
    Label: label_value,
    Name: _name,
    Sum: _sum,
    Binary: _binary,
    Transpose: _transpose,
    PlainTranspose: _transpose,
    Subscript: subscript,
    Apply: call,
    ApplyMember: call,
    Bracket: bracket,
    Conditional: _conditional,
}
