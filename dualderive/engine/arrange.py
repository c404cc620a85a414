"""Puts each term of a constraint on the side where an author would."""

from __future__ import annotations

from dataclasses import replace

from dualderive.analysis.occurrences import has_call
from dualderive.expr import ZERO, Constraint, Expr

FLIPPED = {"<=": ">=", ">=": "<=", "<": ">", ">": "<", "==": "==", "<<": ">>", ">>": "<<"}
CLOSED = {"<": "<=", ">": ">="}


def _signed(expr: Expr, sign: int) -> Expr:
    return Expr({term: c for term, c in expr.terms.items() if c * sign > 0})


def arranged(constraint: Constraint, columns: bool = False) -> Constraint:
    """With `columns`, as a row of a linear program in numbers: every unknown on the left and the constant on the right."""
    if constraint.cone is not None:
        return constraint
    whole = constraint.left - constraint.right
    moving = whole.where(lambda term: term.unknown)
    calls = moving.where(has_call)
    lead = calls or moving or whole.where(lambda term: bool(term.symbols or term.free)) or whole
    fixed = whole - lead
    mixed = _signed(lead, 1) and _signed(lead, -1)
    if not mixed:
        flip = not _signed(lead, 1)
    elif fixed and not calls:
        flip = not _signed(fixed, -1)
    else:
        flip = (
            constraint.relation in ("<=", "<<")
            if not calls and constraint.relation != "=="
            else next(iter(lead.terms.values())) < 0
        )
    if columns and mixed and not fixed:
        flip = False
    if flip:
        whole, lead, fixed = -whole, -lead, -fixed
    relation = FLIPPED[constraint.relation] if flip else constraint.relation
    if columns or calls:
        left = lead
    elif mixed and not fixed:
        left = _signed(lead, 1)
    elif fixed.number is None and not _signed(fixed, -1) and (len(lead.terms) > 1 or any(t.bound for t in lead.terms)):
        left = whole  # A'ν + c >= 0 reads better than A'ν >= -c
    else:
        left = lead
    if calls and not _signed(fixed, -1) and fixed.number is None:
        left = whole
    return replace(
        constraint, left=left, relation=relation, right=left - whole if left != whole else ZERO, written=None
    )


def closed(constraint: Constraint) -> Constraint:
    return replace(constraint, relation=CLOSED.get(constraint.relation, constraint.relation))
