"""A function with the weight 0 leaves its closed domain, and nothing else.

Its conic form still asks for a finite bound t >= 1/x, which rules out x = 0. Such a bound can grow at no cost, and in
the limit its cone holds only the other legs' signs.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dualderive.numeric.evaluate import Numbers
from dualderive.numeric.solver.cones import Exponential
from dualderive.numeric.solver.program import Program, loose_rows


def without_weightless(program: Program, bounds: Numbers) -> Program:
    """`bounds` marks the variables that stand for values of functions. New rows follow the given inequalities."""
    while (loose := _weightless_rows(program, bounds)).any():
        cones, freed, kept = program.cones, loose.copy(), np.zeros(len(loose), bool)
        for own in cones.curved:
            legs = own.rows[:, own.legs]
            if own.collapses:
                touched = loose[own.rows].any(axis=1, keepdims=True)
                freed[own.rows], kept[legs] = touched, touched & ~loose[legs]
            else:
                freed[own.rows] = own.face(loose[legs])[0]
        rest = replace(program.without_rows(freed), b=np.where(freed, cones.inward, program.b))
        program = rest.with_rows(program.A[kept], program.b[kept])
    return program


def _weightless_rows(program: Program, bounds: Numbers) -> Numbers:
    """The rows of each bound that costs nothing, and that makes all of them easier to meet as it moves one way."""
    cones, easier = program.cones, np.zeros(len(program.b))
    easier[cones.equations : cones.linear] = easier[cones.legs] = 1
    for own in cones.curved:
        if isinstance(own, Exponential):
            easier[own.rows] = [-1, 0, 1]
    return loose_rows(program.A, easier, bounds & (program.c == 0) & (np.diff(program.P.indptr) == 0))
