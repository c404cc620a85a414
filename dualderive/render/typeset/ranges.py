"""What indices run over: under a sum, and after a constraint."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from dualderive import lazy
from dualderive.render.typeset.boxes import Box, Cost, joined, row
from dualderive.render.typeset.notation import Style
from dualderive.render.typeset.setter import Setter
from dualderive.syntax import Clause, For, Logic, Member, Name, Number, Range, Subscript, Tree
from dualderive.trees import ONE, names_in

_PLURAL = lazy.pattern(r"[A-Z][a-z]{2,}(?<!max)(?<!min)|[A-Za-z][a-z_]{2,}s")


def is_set(printer: Setter, tree: Tree) -> bool:
    """Whether a size reads as a set, `Foods` or `Y[i]`, and not as a number."""
    name = tree.base if isinstance(tree, Subscript) else tree
    symbol = printer.names.symbols.get(name.text) if isinstance(name, Name) else None
    if symbol is None or symbol.role != "size":
        return False
    if symbol.name[0].isupper() and (symbol.domain.indices or symbol in printer.names.ground_sets):
        return True
    return bool(_PLURAL.fullmatch(symbol.name))


def set_name(printer: Setter, tree: Tree) -> Box | None:
    base, indices = (tree.base, tree.indices) if isinstance(tree, Subscript) else (tree, ())
    if not isinstance(base, Name) or base.text not in printer.names.symbols:
        return None
    symbol = printer.names.symbols[base.text]
    if symbol.role not in ("set", "cone") and symbol.kind.mapping != "set" and not is_set(printer, tree):
        return None
    return printer.names.box(printer.names.glyph(base.text), printer.indices(indices) if indices else None)


def _span(over: Tree) -> Range:
    return over if isinstance(over, Range) else Range(ONE, over)


def _enumerated(printer: Setter, over: Tree) -> Box:
    span = _span(over)
    first, last = span.first, span.last
    if isinstance(first, Number) and isinstance(last, Number) and 0 <= last.value - first.value <= 2:
        return printer.listed(Number(first.value + step) for step in range(int(last.value - first.value) + 1))
    comma = printer.notation.sign(",") if printer is printer.script else printer.notation.comma(cost=Cost.FACTOR)
    return joined((printer.box(first), printer.notation.sign("…"), printer.box(last)), comma)


def container(printer: Setter, tree: Tree) -> Box:
    """A set, a cone, or a range as the set of its members."""
    if isinstance(tree, Name | Subscript | Range | Number):
        return set_name(printer, tree) or printer.bracketed(_enumerated(printer, tree), "{}").box
    return printer.box(tree)


def _indices(printer: Setter, names: Sequence[str]) -> Box:
    boxes = [printer.names.box(printer.names.glyph(name)) for name in names]
    return printer.notation.listed(boxes, printer.style)


def _coordinates(printer: Setter, clause: Clause) -> Box:
    names = _indices(printer, clause.names)
    return printer.bracketed(names).box if len(clause.names) > 1 else names


def conjuncts(condition: Tree | None) -> tuple[Tree, ...]:
    if isinstance(condition, Logic) and condition.operator == "and":
        return condition.operands
    return () if condition is None else (condition,)


def statements(printer: Setter, family: For) -> list[Box]:
    """`i, j = 1, …, n`, `(u, v) ∈ E` and each condition."""
    found = []
    for (over, _), run in groupby(family.clauses, lambda c: (c.over, c.names if len(c.names) > 1 else ())):
        names = printer.notation.listed([_coordinates(printer, clause) for clause in run], printer.style)
        members = set_name(printer, over)
        relation = printer.infix("∈" if members else "=", Cost.FACTOR)
        found.append(row(names, relation, members or _enumerated(printer, over)))
    return found + [row(printer.box(condition), nested=True) for condition in conjuncts(family.condition)]


def trailing(printer: Setter, family: For) -> Box:
    notation = printer.notation
    listed = joined(statements(printer.inline, family), notation.comma("word"))
    if not family.clauses or printer.style is Style.INLINE:
        return row(printer.connective("for" if family.clauses else "if"), listed)
    return row(notation.comma("quad" if printer.style is Style.DISPLAY else "thin", Cost.CLAUSE), listed)


def _picks_out(condition: Tree, clause: Clause) -> bool:
    """Whether the condition alone says what the index runs over."""
    if not isinstance(condition, Member) or condition.negated or isinstance(clause.over, Range):
        return False
    container = condition.container
    named = (*condition.items, *(container.indices if isinstance(container, Subscript) else ()))
    return len(clause.names) == 1 and Name(clause.names[0]) in named


def _decided_at(condition: Tree, clauses: Sequence[Clause]) -> int:
    """The position of the last clause whose index the condition mentions."""
    names = set(names_in(condition))
    return max((position for position, clause in enumerate(clauses) if names.intersection(clause.names)), default=0)


def limits(printer: Setter, family: For) -> list[tuple[list[Box], Box | None]]:
    """For each index, the lines below its operator and the one above."""
    script, found = printer.script, list[tuple[list[Box], Box | None]]()
    first, *others = family.clauses
    alike = all(len(clause.names) == 1 and clause.over == first.over for clause in family.clauses)
    if others and alike and family.condition is None and printer.notation.built_up and not set_name(script, first.over):
        names, span = _indices(script, [clause.names[0] for clause in family.clauses]), _span(first.over)
        return [([row(names, script.infix("="), script.box(span.first))], script.box(span.last))]
    for position, clause in enumerate(family.clauses):
        names = _coordinates(script, clause)
        conditions = [own for own in conjuncts(family.condition) if _decided_at(own, family.clauses) == position]
        lines = [script.box(condition) for condition in conditions]
        members = set_name(script, clause.over)
        if conditions and _picks_out(conditions[0], clause) and (members or isinstance(clause.over, Name)):
            alone = isinstance(conditions[0], Member) and conditions[0].items == (Name(clause.names[0]),)
            found.append((lines if alone else [row(names, script.infix(":"), lines[0]), *lines[1:]], None))
        elif members:
            found.append(([row(names, script.infix("∈"), members), *lines], None))
        else:
            span = _span(clause.over)
            found.append(([row(names, script.infix("="), script.box(span.first)), *lines], script.box(span.last)))
    return found
