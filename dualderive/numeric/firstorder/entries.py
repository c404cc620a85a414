"""Calls whose argument is entries of the variables, each scaled and shifted, as in a regulariser or a ball."""

from __future__ import annotations

import numpy as np

from dualderive.analysis.occurrences import Occurrence, in_one_entry
from dualderive.expr import Domain, Family, unknowns
from dualderive.immutable import immutable
from dualderive.numeric.evaluate import Numbers, evaluate
from dualderive.numeric.firstorder.affine import Space


@immutable
class Entries:
    """The argument of a call over a domain is scales · (x[columns] - centres), with no column twice."""

    columns: Numbers
    scales: Numbers
    centres: Numbers
    weights: Numbers  # of the call that each is in


def entries_of(around: Domain, own: Occurrence, space: Space) -> Entries | None:
    axes, body = own.call.arguments[0].open()
    domain = around * own.domain * axes
    if not in_one_entry(body):
        return None
    if any(argument.unknown for argument in own.call.arguments[1:]) or own.call.scale is not None:
        return None
    if not set(unknowns(body)).issubset(space.variables):
        return None
    argument = space.affine(Family(domain, body))
    selection = argument.selection()
    if selection is None or not selection[1].all() or len(np.unique(selection[0])) < len(selection[0]):
        return None
    weights = evaluate(Family(domain, own.weight), space.instance)
    return Entries(*selection, -argument.offset / selection[1], weights)
