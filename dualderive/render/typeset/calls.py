"""Functions with a notation of their own: norms, sums, roots, infima."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from dualderive.functions import Function, written_as
from dualderive.functions.norms import Norm
from dualderive.render.precedence import Level
from dualderive.render.typeset import arrays, ranges
from dualderive.render.typeset.boxes import Box, Cost, joined, packed, row
from dualderive.render.typeset.extras import ELLIPSIS, WHOLE_VALUES, Entrywise, Evaluated, Extra, Sized
from dualderive.render.typeset.names import elided
from dualderive.render.typeset.notation import Style
from dualderive.render.typeset.pieces import Piece
from dualderive.render.typeset.setter import Setter
from dualderive.render.typeset.spaces import space_of
from dualderive.render.typeset.symbols import GREEK
from dualderive.syntax import (
    Apply,
    ApplyMember,
    Binary,
    Bracket,
    Compare,
    For,
    Keyword,
    Member,
    Name,
    Number,
    Subscript,
    Tree,
)
from dualderive.trees import ONE, multiplied, number

_HALF = Number(Fraction(1, 2))
_MOST_LISTED = 8


def call(printer: Setter, tree: Apply, closed: bool = False) -> Piece:
    """`closed` asks for log(x) in place of log x."""
    if isinstance(tree, Evaluated):
        return _applied(printer, printer.box(tree.head), elided(tree.arguments))
    if isinstance(tree, Extra):
        return _extra(printer, tree)
    if isinstance(tree, Entrywise):
        mark = printer.notation.scripts(None, printer.notation.sign("∘"))
        return _applied(printer, row(printer.notation.operator(tree.function), mark), tree.arguments)
    if isinstance(tree, Sized):
        sizes = (
            printer.script.box(size, Level.SUM if len(tree.arguments) == 1 else Level.PRODUCT)
            for size in tree.arguments
        )
        return printer.with_scripts(_of_the_format(printer, tree, closed), joined(sizes, printer.notation.sign("×")))
    symbol = printer.names.symbols.get(tree.function)
    if symbol is None or symbol.role != "function":
        return _of_the_format(printer, tree, closed)
    name = Subscript(Name(tree.function), tree.indices) if isinstance(tree, ApplyMember) else Name(tree.function)
    if symbol.kind.mapping == "norm":
        return _abstract_norm(printer, name, tree.arguments[0])
    return _applied(printer, printer.box(name), tree.arguments)


def _of_the_format(printer: Setter, tree: Apply, closed: bool) -> Piece:
    notation, symbols = printer.notation, printer.names.symbols
    match tree.function, tree.arguments:
        case "sum", [For() as family]:
            return _big(printer, "∑", family)
        case "abs", [x]:
            return printer.bracketed(printer.box(x), "||")
        case "size", [x]:
            members = ranges.set_name(printer, x)
            return printer.bracketed(members, "||") if members else printer.guarded(printer.piece(x), Level.POWER)
        case "norm", [x, order]:
            return _norm(printer, x, _order(printer, order))
        case "dot", [_, _]:
            return printer.bracketed(printer.listed(tree.arguments), "⟨⟩")
        case "sqrt", [x]:
            root = notation.root(printer.box(x))
            whole = printer.fits(root) or not notation.built_up
            return Piece(root, Level.POWER) if whole else printer.piece(Binary("^", x, _HALF))
        case "dual", [x]:
            return printer.raised(x, notation.sign("*"))
        case "indicator", [Member() as inside]:
            return _of_a_set(printer, "δ", inside.container, inside.items)
        case "indicator", [relation]:
            return _applied(printer, notation.sign("δ"), (relation,))
        case "trace", [x]:
            return _operator(printer, "tr", x, closed)
        case "real" | "imag", [x]:
            return _operator(printer, tree.function[:2].capitalize(), x, closed=True)
        case "conj", [x] if barred := _with_a_bar(printer, x):
            return printer.piece(barred)
        case "kron", [left, right]:
            sides = (printer.closed(side, Level.POWER).box for side in (left, right))
            return printer.bracketed(joined(sides, printer.infix("⊗", Cost.FACTOR)))
        case "partial_trace" | "partial_transpose", [x, Bracket(sizes), factor]:
            factors = joined((printer.script.box(size, Level.POWER) for size in sizes), notation.sign("⊗"))
            head = notation.operator("tr" if tree.function == "partial_trace" else "T")
            return _applied(printer, row(head, notation.scripts(printer.script.box(factor), factors)), (x,))
        case "ones", [*_]:
            return Piece(notation.sign("𝟏"))
        case "zeros", [*_]:
            return Piece(notation.letters("0"))
        case "eye", [_]:
            return Piece(notation.letters("Id", upright=True) if "I" in symbols else notation.letters("I"))
        case "mean", [x]:
            return _applied(printer, notation.operator("mean"), _entries(x))
    function = written_as(tree.function, len(tree.arguments))
    piece = function and _of_the_table(printer, function, tree.arguments, closed)
    return piece or _applied(printer, notation.operator(tree.function.replace("_", "")), tree.arguments)


def _with_a_bar(printer: Setter, tree: Tree) -> Tree | None:
    """A letter, or an entry of one, under the name that puts a bar on it, unless that name is taken."""
    if isinstance(tree, Subscript):
        base = _with_a_bar(printer, tree.base)
        return base and Subscript(base, tree.indices)
    if not isinstance(tree, Name) or not (len(tree.text) == 1 or tree.text in GREEK):
        return None
    taken = (f"{tree.text}{joint}bar" in printer.names.symbols for joint in ("", "_"))
    if any(taken) or printer.names.has_own_spelling(tree.text):
        return None
    barred = Name(f"{tree.text}bar")
    printer.names.glosses[barred.text] = [printer.box(barred), " is the complex conjugate of ", printer.box(tree)]
    return barred


def _of_the_table(printer: Setter, function: Function, arguments: Sequence[Tree], closed: bool) -> Piece | None:
    notation, (device, mark, index) = printer.notation, function.notation
    mark = mark or function.written.replace("_", "")
    match device, arguments:
        case _, [name, x] if function.starred and isinstance(function, Norm):
            return _abstract_norm(printer, name, x, notation.sign("*"))
        case _, [name, *others] if function.starred and function.homogeneous:
            return _of_a_set(printer, mark, name, others)
        case _, [name, *others] if function.starred:
            return _applied(printer, printer.raised(name, notation.sign("*")).box, others)
        case "operator", [x]:
            return _operator(printer, mark, x, closed, stacks=function.entrywise)
        case "extreme", [For() as family]:
            return _big(printer, mark, family)
        case "extreme", [_, _, *_]:
            return Piece(
                row(notation.operator(mark), printer.bracketed(printer.listed(arguments), "{}").box), Level.POWER
            )
        case "mean", [For(clauses=(clause,), condition=None) as family] if isinstance(clause.over, Name | Number):
            exponent = printer.script.box(Binary("/", ONE, clause.over))
            return printer.with_scripts(_big(printer, mark, family), None, exponent, exponent=True)
        case "mean", [x] if len(factors := _entries(x)) > 1:
            power = Binary("^", multiplied(factors), Number(Fraction(1, len(factors))))
            return printer.piece(power if factors[2:] else Apply("sqrt", (power.left,)))
        case "exponential", [x]:
            return _exponential(printer, mark, x)
        case "subscript", [x]:
            return printer.with_scripts(printer.bracketed(printer.box(x)), notation.sign(mark))
        case "superscript", [x]:
            return printer.raised(x, notation.sign(mark))
        case "power", [x]:
            return _matrix_power(printer, function, x)
    mark = mark if device == "name" else function.written.replace("_", "")
    slots = function.slots_for(len(arguments))
    settings = [x for x, slot in zip(arguments, slots, strict=True) if slot == "constant"]
    if function.vector_of and any(GREEK.get(name) == mark for name in printer.names.symbols):
        mark = function.written
    head = notation.operator(mark) if mark.isascii() else notation.sign(mark)
    if function.vector_of:
        gloss = _applied(printer, head, (Keyword("dot"),)).box, f" is the vector of {function.vector_of}"
        printer.names.glosses[function.written] = list(gloss)
    if index or settings:
        word = notation.operator if index.isalpha() else notation.letters
        head = row(head, notation.scripts(word(index) if index else printer.script.listed(settings), None))
    others = list(arguments[: len(arguments) - len(settings)])
    return _applied(printer, head, _entries(others[0]) if slots == ("list",) else others)


def _entries(argument: Tree) -> Sequence[Tree]:
    """Those of a list that is typed out; else it whole."""
    typed_out = isinstance(argument, Bracket) and not isinstance(argument.items[0], Bracket | For)
    return argument.items if typed_out and isinstance(argument, Bracket) else (argument,)


def _applied(printer: Setter, head: Box, arguments: Sequence[Tree]) -> Piece:
    listed = printer.listed(Bracket((x,)) if isinstance(x, For) else x for x in arguments)
    return Piece(row(head, printer.bracketed(listed).box), Level.POSTFIX)


def _operator(printer: Setter, name: str, argument: Tree, closed: bool, stacks: bool = False) -> Piece:
    """Brackets are left out round a single symbol and round another operator: log x, log det X, log Σ."""
    head = printer.notation.operator(name)
    whole = isinstance(argument, Number) and argument.value.denominator == 1
    stacked = stacks and isinstance(argument, Apply) and _is_operator_of_array(argument)
    if not closed and (isinstance(argument, Name | Subscript) or whole or stacked):
        return _operand(printer, [head], argument)
    if isinstance(argument, Binary) and argument.operator == "/":
        simple = all(isinstance(side, Name | Subscript | Number) for side in (argument.left, argument.right))
        printer = printer.inline if simple else printer
    return _applied(printer, head, (argument,))._replace(level=Level.POWER)


def _is_operator_of_array(call: Apply) -> bool:
    function = written_as(call.function)
    return function.notation.device == "operator" and not function.entrywise if function else call.function == "sum"


def _exponential(printer: Setter, base: str, argument: Tree) -> Piece | None:
    notation = printer.notation
    taken = base in printer.names.symbols or base in printer.names.indices
    if taken or not notation.built_up or printer.style is Style.SCRIPT:
        return None
    exponent = printer.script.box(argument)
    if exponent.width > notation.longest_inline / 2 or any(leaf.edge == "operator" for leaf in exponent.leaves()):
        return None
    return printer.with_scripts(Piece(notation.letters(base)), None, exponent, exponent=True)


def _matrix_power(printer: Setter, function: Function, matrix: Tree) -> Piece:
    """The inverse of a root is one power."""
    exponent, inner = (
        Fraction(function.notation.mark),
        written_as(matrix.function) if isinstance(matrix, Apply) else None,
    )
    if inner and isinstance(matrix, Apply) and inner is not function and inner.notation.device == "power":
        exponent, matrix = exponent * Fraction(inner.notation.mark), matrix.arguments[0]
    return printer.raised(matrix, printer.script.box(number(exponent)), exponent=True)


def _order(printer: Setter, order: Tree) -> Box:
    if order == Keyword("nuc"):
        starred = any(symbol.kind.mapping == "norm" for symbol in printer.names.symbols.values())
        return printer.notation.letters("nuc", upright=True) if starred else printer.notation.sign("*")
    return printer.notation.letters("F") if order == Keyword("fro") else printer.script.box(order)


def _norm(printer: Setter, argument: Tree, order: Box | None) -> Piece:
    vector = Bracket((argument,)) if isinstance(argument, For) else argument
    is_tuple = isinstance(vector, Bracket) and not isinstance(vector.items[0], Bracket)
    inner = (
        arrays.bracket(printer, vector, flat=True).box
        if is_tuple and isinstance(vector, Bracket)
        else printer.box(vector)
    )
    norm = printer.bracketed(inner, "‖‖")
    return norm if order is None else printer.with_scripts(norm, order)


def _of_a_set(printer: Setter, letter: str, name: Tree, arguments: Sequence[Tree]) -> Piece:
    head = printer.with_scripts(Piece(printer.notation.sign(letter)), printer.script.box(name))
    return _applied(printer, head.box, arguments)


def _abstract_norm(printer: Setter, name: Tree, argument: Tree, *star: Box) -> Piece:
    """It goes unnamed, ‖x‖, if it is the only one."""
    several = sum(symbol.kind.mapping == "norm" for symbol in printer.names.symbols.values()) > 1
    order = (printer.script.box(name), *star) if several or isinstance(name, Subscript) else star
    return _norm(printer, argument, row(*order) if order else None)


def _operand(printer: Setter, heads: Sequence[Box], body: Tree) -> Piece:
    parts = (*heads, printer.box(body, Level.PRODUCT))
    return Piece(joined(parts, printer.notation.gap("auto", Cost.OPERAND)), Level.PRODUCT, open=True)


def _big(printer: Setter, operator: str, family: For) -> Piece:
    notation, heads = printer.notation, []
    for below, above in ranges.limits(printer, family):
        if above is not None and len(operator) > 1:  # max has no upper limit
            below, above = (
                [row(below[0], notation.sign(","), notation.sign("…"), notation.sign(","), above), *below[1:]],
                None,
            )
        heads.append(notation.big(operator, below, above, printer.style))
    return _operand(printer, heads, family.body)


def extremum_head(printer: Setter, tree: Extra) -> Box:
    """The operator of `inf_over` and its kin, with what it ranges over."""
    notation, script, operator = printer.notation, printer.script, tree.function.removesuffix("_over")
    variables, _, *conditions = tree.arguments
    assert isinstance(variables, Bracket)
    over = variables.items
    # inf over x ≥ 0 names x once. A free y comes after it, since y, x ≥ 0 would give y a sign too.
    listed = set(over)
    named = [listed.intersection(_sides(condition)) for condition in conditions]
    free = listed.difference(*named)
    groups = (
        [condition for condition, names in zip(conditions, named, strict=True) if names],
        elided([item for item in over if item in free]),
        [condition for condition, names in zip(conditions, named, strict=True) if not names],
    )
    shown = ([own[0], ELLIPSIS, own[-1]] if own[_MOST_LISTED:] else own for own in groups)
    limits = [script.box(item) for group in shown for item in group]
    lines = packed(limits, row(notation.sign(","), notation.space("thin")), printer.room / 5)
    return notation.big(operator, lines if notation.built_up else limits, None, printer.style)


def _sides(condition: Tree) -> Iterator[Tree]:
    """With each name that a side lists."""
    body = condition.body if isinstance(condition, For) else condition
    for side in body.operands if isinstance(body, Compare) else ():
        yield from side.arguments if isinstance(side, Extra) and side.function == "all_of" else (side,)


def _extra(printer: Setter, tree: Extra) -> Piece:
    notation = printer.notation
    match tree.function, tree.arguments:
        case "all_of", names:
            return Piece(printer.listed(elided(names)), Level.RELATION)
        case "tuple", parts:
            return printer.bracketed(printer.listed(parts))
        case "range", [matrix]:
            return _applied(printer, notation.operator("range"), (matrix,))
        case "partial", [_, _]:
            return printer.piece(Binary("/", *(Extra("partial", (own,)) for own in tree.arguments)))
        case "partial", [x]:
            return Piece(row(notation.sign("∂"), printer.box(x, Level.POWER)), Level.POWER)
        case "interior", [cone]:
            return _operand(printer, [notation.operator("int")], cone)
        case kind, shape if kind in WHOLE_VALUES:
            return Piece(space_of(printer, (kind,), shape))
        case "cases", [*arguments]:
            return arrays.cases(printer, arguments)
        case "subdifferential", [Apply() as body, argument] if body.arguments[:1] == (argument,):
            return Piece(row(notation.sign("∂"), printer.box(body, Level.PRODUCT)), Level.PRODUCT, open=True)
        case "subdifferential", [Binary("*", weight, Apply(name) as body), x] if (
            body.arguments[0] == x and (function := written_as(name)) and (function.has_one_kink or name == "norm")
        ):
            scaled = printer.closed(weight).box, notation.space("thin"), notation.sign("∂"), printer.box(body)
            return Piece(row(*scaled), Level.PRODUCT, open=True)
        case "subdifferential", [body, argument]:
            partial = printer.with_scripts(Piece(notation.sign("∂")), printer.script.box(argument))
            return Piece(
                row(partial.box, notation.space("thin"), printer.box(body, Level.POWER)), Level.PRODUCT, open=True
            )
        case _, [Bracket(), body, *_]:
            head = extremum_head(printer, tree)
            # The limits of min and max would run into each other.
            crowded = notation.built_up and isinstance(body, Extra)
            return _operand(printer, [row(head, notation.space("thin")) if crowded else head], body)
    raise TypeError(f"no way to typeset {tree}")
