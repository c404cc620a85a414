"""A linear program written in numbers, with a column for each variable."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

from dualderive.render.lift import Declaration
from dualderive.render.precedence import Level, signed_terms
from dualderive.render.typeset.boxes import EMPTY, Box, row
from dualderive.render.typeset.listing import SIGNS, Listing
from dualderive.render.typeset.printer import Printer
from dualderive.syntax import Binary, Compare, Name, Number, Subscript, Tree
from dualderive.trees import ONE, ZERO, numeral, subtrees

_MOST_VARIABLES = 20
_ATTRIBUTES = (("nonnegative",), ("positive",), ("nonpositive",), ())
# Each variable's sign and term; under ONE, the constant's.
_Terms = dict[Tree, tuple[int, Tree]]


def _entries(declaration: Declaration) -> list[Tree] | None:
    """x, or x₁, x₂ and x₃."""
    name, sizes = Name(declaration.name), [size.value for size in declaration.shape if isinstance(size, Number)]
    if declaration.clauses or len(sizes) < len(declaration.shape) or declaration.attributes not in _ATTRIBUTES:
        return None
    if sum(sizes) > _MOST_VARIABLES:
        return None
    places = itertools.product(*(range(1, int(size) + 1) for size in sizes))
    return [Subscript(name, tuple(map(numeral, place))) if place else name for place in places]


def _terms(tree: Tree, variables: Sequence[Tree]) -> _Terms | None:
    """If the tree is a sum of numbers times different variables."""
    found: _Terms = {}
    for sign, term in signed_terms(tree):
        match term:
            case Number():
                variable: Tree = ONE
            case Binary("/", Binary("*", Number(top), variable), Number(bottom)) if bottom:
                term = Binary("*", Number(top / bottom), variable)
            case Binary("/", variable, Number(bottom)) if bottom:
                term = Binary("*", Number(1 / bottom), variable)
            case Binary("*", Number(), variable) | variable:
                pass
        if variable in found or not (variable in variables or isinstance(term, Number)):
            return None
        found[variable] = (sign, term)
    return found


def in_columns(printer: Printer, listing: Listing, spelt: Callable[[Tree], Tree]) -> tuple[list[list[Box]], str] | None:
    """The rows of the objective, of each constraint and of the variables' signs, and their columns' alignment."""
    if len(listing.variables) > _MOST_VARIABLES or not listing.constraints or listing.definitions or listing.constants:
        return None
    groups = [_entries(declaration) for declaration in listing.variables]
    attributes = {
        entry: d.attributes for d, group in zip(listing.variables, groups, strict=True) for entry in group or ()
    }
    variables, unknowns = list(attributes), {Name(declaration.name) for declaration in listing.variables}
    if None in groups or not 1 < len(variables) <= _MOST_VARIABLES:
        return None
    sums = [_terms(spelt(listing.objective), variables)]
    margins = [(EMPTY, EMPTY, EMPTY)]
    for constraint in listing.constraints:
        tree = spelt(constraint.tree)
        if not isinstance(tree, Compare) or len(tree.operands) > 3:
            return None
        *lower, middle, upper = tree.operands
        if any(isinstance(part, Name) and part in unknowns for bound in (*lower, upper) for part in subtrees(bound)):
            return None
        first, last = (printer.notation.sign_between_cells(printer.relation(tree.relations[k])) for k in (0, -1))
        sums.append(_terms(middle, variables))
        margins.append((row(printer.box(lower[0]), first) if lower else EMPTY, last, printer.box(upper)))
    linear = [terms for terms in sums if terms is not None]
    if len(linear) < len(sums):
        return None
    heads = [*variables, *[ONE] * any(ONE in terms for terms in linear)]
    rows = [
        [lower, *_cells(printer, terms, heads), *rest] for terms, (lower, *rest) in zip(linear, margins, strict=True)
    ]
    for own in _ATTRIBUTES:
        if chosen := [variable for variable in variables if attributes[variable] == own]:
            rows.append(_sign_row(printer, chosen, own, heads))
    return rows, "r" + "rl" * len(heads) + "r"


def _cells(printer: Printer, terms: _Terms, heads: Sequence[Tree]) -> list[Box]:
    cells, started = [], False
    for head in heads:
        sign, term = terms.get(head, (1, None))
        box = EMPTY if term is None else printer.box(term, Level.PRODUCT)
        if term is not None and started:
            cells += [printer.notation.sign_between_cells("+" if sign > 0 else "−"), box]
        else:
            cells += [EMPTY, row(printer.notation.sign("−"), box) if sign < 0 else box]
        started = started or term is not None
    return cells[1:]


def _sign_row(printer: Printer, chosen: Sequence[Tree], attributes: Sequence[str], heads: Sequence[Tree]) -> list[Box]:
    notation, cells = printer.notation, [EMPTY]
    for head in heads:
        comma = EMPTY if head == chosen[-1] else notation.sign(",")
        cells += [printer.box(head), comma] if head in chosen else [EMPTY, EMPTY]
    if not attributes:
        return [*cells[:-1], notation.sign_between_cells("∈"), notation.sign("ℝ")]
    return [*cells[:-1], notation.sign_between_cells(printer.relation(SIGNS[attributes[0]])), printer.box(ZERO)]
