"""Declarations as an author states them: x ∈ ℝⁿ, λ > 0, E ⊆ V × V, f convex."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from dualderive.render.lift import Declaration
from dualderive.render.typeset import ranges
from dualderive.render.typeset.boxes import Box, Cost, joined, row
from dualderive.render.typeset.listing import SIGNS, Listing, member
from dualderive.render.typeset.names import elided
from dualderive.render.typeset.printer import Printer
from dualderive.render.typeset.spaces import MATRIX_ATTRIBUTES, space_of
from dualderive.syntax import Apply, ApplyMember, For, Keyword, Name, Subscript, Tree
from dualderive.trees import ZERO, subtrees


def _names(printer: Printer, run: Sequence[Declaration]) -> Box:
    return printer.listed(elided([member(declaration) for declaration in run]))


def _family(declaration: Declaration) -> For:
    return For(member(declaration), declaration.clauses, declaration.condition)


def _alike(declarations: Iterable[Declaration], with_signs: bool) -> list[list[Declaration]]:
    """Those that can share one statement."""

    def kind(d: Declaration) -> object:
        shown = [own for own in d.attributes if with_signs or own not in SIGNS or own in MATRIX_ATTRIBUTES]
        return d.clauses, d.condition, tuple(shown), d.shape, d.member_of, d.symbol.role, d.symbol.kind.mapping

    runs: dict[object, list[Declaration]] = {}
    for declaration in declarations:
        runs.setdefault(kind(declaration), []).append(declaration)
    return list(runs.values())


def _signed(printer: Printer, run: Sequence[Declaration], attribute: str) -> Box:
    return row(_names(printer, run), printer.infix(printer.relation(SIGNS[attribute])), printer.box(ZERO))


def signs(printer: Printer, variables: Sequence[Declaration]) -> list[Box]:
    """`x, y ≥ 0`, as constraints. Those with no range after them share a line."""
    runs: dict[object, tuple[str, list[Declaration]]] = {}
    for variable in variables:
        for attribute in (own for own in variable.attributes if own in SIGNS):
            runs.setdefault((attribute, variable.clauses, variable.condition), (attribute, []))[1].append(variable)
    boxes = [(_signed(printer, run, attribute), run[0]) for attribute, run in runs.values()]
    families = [row(box, ranges.trailing(printer, _family(first))) for box, first in boxes if first.clauses]
    whole = [box for box, first in boxes if not first.clauses]
    return families + [joined(whole, printer.notation.comma("quad", Cost.WORD))] * bool(whole)


def described(printer: Printer, listing: Listing, spelt: Callable[[Tree], Tree]) -> list[str | Box]:
    """What follows a problem's display: its variables, its data and what is assumed of them."""
    several = len(listing.variables) > 1 or any(variable.clauses for variable in listing.variables)
    rows: list[list[str | Box]] = [[printer.box(own), " is a row of ", printer.box(own.base)] for own in _rows(listing)]
    glosses = [*rows, *printer.names.glosses.values()]
    glosses += [["the inequalities hold entry by entry"]] * listing.bounds_entries
    sentences: dict[str, list[list[str | Box]]] = {
        "with variable" + "s" * several: _stated(printer, listing.variables, with_signs=False),
        "The data are": _stated(printer, listing.given, with_signs=True),
        "We assume that": [[printer.box(spelt(fact))] for fact in listing.facts],
        "Here": [[part for own in glosses for part in ("; ", *own)][1:]] * bool(glosses),
    }
    parts: list[str | Box] = []
    for opening, items in sentences.items():
        if items:
            parts += [f"{' ' * bool(parts)}{opening} ", *_listed(items), "."]
    return parts


def _rows(listing: Listing) -> Iterable[Subscript]:
    """One for each matrix that stands with a single index, which could pick a column as well."""
    declared = (*listing.variables, *listing.given)
    matrices = {Name(own.name) for own in declared if len(own.shape) == 2 and not own.clauses}
    trees = (listing.objective, *(own.tree for own in listing.constraints), *listing.definitions) if matrices else ()
    picked = [own for tree in trees for own in subtrees(tree) if isinstance(own, Subscript) and len(own.indices) == 1]
    return {own.base: own for own in reversed(picked) if own.base in matrices}.values()


def _listed(items: Sequence[Sequence[str | Box]]) -> list[str | Box]:
    """Semicolons part the items if any but the last has a range of its own, with commas in it."""
    nested = any(" for " in item for item in items[:-1])
    separator, last = ("; ", "; and " if len(items) > 2 else ", and ") if nested else (", ", " and ")
    if not nested and " for " in items[-1]:
        last = ", and "
    parts = list(items[0])
    for position, item in enumerate(items[1:], 2):
        parts += [last if position == len(items) else separator, *item]
    return parts


def _stated(printer: Printer, declarations: Sequence[Declaration], with_signs: bool) -> list[list[str | Box]]:
    """Families come last, those over one range together, and the range once after them."""
    by_range: dict[object, list[list[Declaration]]] = {}
    for run in sorted(_alike(declarations, with_signs), key=lambda run: bool(run[0].clauses)):
        by_range.setdefault((run[0].clauses, run[0].condition), []).append(run)
    items: list[list[str | Box]] = []
    for runs in by_range.values():
        statements = [_statement(printer, run, with_signs) for run in runs]
        if runs[0][0].clauses:
            family = joined(ranges.statements(printer, _family(runs[0][0])), printer.notation.comma("word"))
            items.append([*_listed(statements), " for ", family])
        else:
            items += statements if len(by_range) < 3 else [_listed(statements)]
    return items


def _of_a_dot(norm: Declaration) -> Tree:
    dot, name = (Keyword("dot"),), member(norm)
    return ApplyMember(norm.name, dot, name.indices) if isinstance(name, Subscript) else Apply(norm.name, dot)


def _statement(printer: Printer, run: Sequence[Declaration], with_signs: bool) -> list[str | Box]:
    first, notation = run[0], printer.notation
    names, role, several = _names(printer, run), first.symbol.role, len(run) > 1
    if role == "set":
        factors = (ranges.container(printer, size) for size in first.shape)
        return [row(names, printer.infix("⊆"), joined(factors, printer.infix("×", Cost.FACTOR)))]
    space = space_of(printer, first.attributes, first.shape, first.member_of, with_signs)
    if role == "cone" or first.symbol.kind.mapping == "set":
        noun = "closed convex cone" if role == "cone" else "nonempty closed convex set"
        return [f"{noun}s " if several else f"a {noun} ", row(names, printer.infix("⊆"), space)]
    if role == "function":
        kind = first.symbol.kind.mapping
        noun = kind if kind in ("norm", "function") else f"{kind} function"
        words = f"{noun}s " if several else f"an {noun} " if kind == "affine" else f"a {noun} "
        if kind == "norm":
            return [words, printer.listed(map(_of_a_dot, run)), " on ", space]
        return [words, row(names, printer.infix(":"), space, printer.infix("→"), notation.sign("ℝ"))]
    sign = next((attribute for attribute in first.attributes if attribute in SIGNS), None)
    if with_signs and sign and not first.shape and first.attributes == (sign,) and first.member_of is None:
        return [_signed(printer, run, sign)]
    symmetric = any(attribute in MATRIX_ATTRIBUTES for attribute in first.attributes)
    entries = [a for a in first.attributes if a not in MATRIX_ATTRIBUTES and (with_signs or a not in SIGNS)]
    remark = [f" with {' '.join(entries)} entries"] * bool(symmetric and entries)
    return [row(names, printer.infix("∈"), space), *remark]
