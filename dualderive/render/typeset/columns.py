"""A linear program written in numbers, with a column for each variable."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from dualderive.render.lift.trees import subtrees
from dualderive.render.precedence import Level, signed_terms
from dualderive.render.typeset.boxes import EMPTY, Box, row
from dualderive.render.typeset.listing import SIGNS, Listing
from dualderive.render.typeset.paper import ZERO
from dualderive.render.typeset.printer import Printer
from dualderive.syntax import Binary, Compare, Name, Number, Tree

_CONSTANT = ""
_MOST_VARIABLES = 20


def _terms(tree: Tree, variables: Sequence[str]) -> dict[str, tuple[int, Tree]] | None:
    """Each variable's one term, if the tree is such a sum."""
    found: dict[str, tuple[int, Tree]] = {}
    for sign, term in signed_terms(tree):
        match term:
            case Number():
                name = _CONSTANT
            case Name(name) | Binary("*", Number(), Name(name)) if name in variables:
                pass
            case Binary("/", Name(name) | Binary("*", Number(), Name(name)), Number()) if name in variables:
                pass
            case _:
                return None
        if name in found:
            return None
        found[name] = (sign, term)
    return found


def _is_fixed(tree: Tree, variables: Sequence[str]) -> bool:
    return not any(isinstance(part, Name) and part.text in variables for part in subtrees(tree))


def in_columns(printer: Printer, listing: Listing, spelt: Callable[[Tree], Tree]) -> tuple[list[list[Box]], str] | None:
    """The rows of the objective, of each constraint and of the variables' signs, and their columns' alignment."""
    declared = listing.variables
    if not 1 < len(declared) <= _MOST_VARIABLES or not listing.constraints or listing.definitions or listing.constants:
        return None
    if any(d.clauses or d.shape or not set(d.attributes) <= set(SIGNS) for d in declared):
        return None
    variables = [declaration.name for declaration in declared]
    sums = [_terms(spelt(listing.objective), variables)]
    margins = [(EMPTY, EMPTY, EMPTY)]
    for constraint in listing.constraints:
        tree = spelt(constraint.tree)
        if not isinstance(tree, Compare) or len(tree.operands) > 3:
            return None
        *lower, middle, upper = tree.operands
        if not all(_is_fixed(bound, variables) for bound in (*lower, upper)):
            return None
        first, last = (printer.notation.sign_between_cells(printer.relation(tree.relations[k])) for k in (0, -1))
        sums.append(_terms(middle, variables))
        margins.append((row(printer.box(lower[0]), first) if lower else EMPTY, last, printer.box(upper)))
    linear = [terms for terms in sums if terms is not None]
    if len(linear) < len(sums):
        return None
    names = [*variables, *[_CONSTANT] * any(_CONSTANT in terms for terms in linear)]
    rows = [
        [lower, *_cells(printer, terms, names), *rest] for terms, (lower, *rest) in zip(linear, margins, strict=True)
    ]
    for attributes in sorted({declaration.attributes for declaration in declared}, reverse=True):
        rows.append(_sign_row(printer, [d.name for d in declared if d.attributes == attributes], attributes, names))
    return rows, "r" + "rl" * len(names) + "r"


def _cells(printer: Printer, terms: dict[str, tuple[int, Tree]], names: Sequence[str]) -> list[Box]:
    cells, started = [], False
    for name in names:
        sign, term = terms.get(name, (1, None))
        box = EMPTY if term is None else printer.box(term, Level.PRODUCT)
        if term is not None and started:
            cells += [printer.notation.sign_between_cells("+" if sign > 0 else "−"), box]
        else:
            cells += [EMPTY, row(printer.notation.sign("−"), box) if sign < 0 else box]
        started = started or term is not None
    return cells[1:]


def _sign_row(printer: Printer, chosen: Sequence[str], attributes: Sequence[str], names: Sequence[str]) -> list[Box]:
    notation, cells = printer.notation, [EMPTY]
    for name in names:
        comma = row(notation.sign(","), notation.space("word"), notation.space("word"))
        cells += [printer.box(Name(name)), EMPTY if name == chosen[-1] else comma] if name in chosen else [EMPTY, EMPTY]
    if not attributes:
        return [*cells[:-1], notation.sign_between_cells("∈"), notation.sign("ℝ")]
    return [*cells[:-1], notation.sign_between_cells(printer.relation(SIGNS[attributes[0]])), printer.box(ZERO)]
