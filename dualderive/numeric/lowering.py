"""Builds a problem's CVXPY model on one instance after another."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

import cvxpy as cp
import scipy.sparse as sp

from dualderive.expr import Symbol
from dualderive.functions.libraries import HELPERS
from dualderive.model import Problem
from dualderive.numeric.built import Model
from dualderive.numeric.cancellation import Cancellation
from dualderive.numeric.conditions import DataConditions
from dualderive.numeric.evaluate import with_numbers
from dualderive.numeric.instance import Instance
from dualderive.numeric.runtime import arrays, cones
from dualderive.numeric.source.script import Names, Script, compiled
from dualderive.numeric.source.writer import Writer
from dualderive.numeric.statements import ModelWriter, convex_form, prepared


class Lowering:
    """Of a problem in `convex_form`."""

    def __init__(self, normal: Problem) -> None:
        self.prepared, self._variables = prepared(normal), normal.variables
        self.data_conditions = DataConditions(self.prepared)
        self.cancellation = Cancellation(self.prepared, frozenset(normal.variables))
        self._builders: dict[frozenset[Symbol], tuple[list[Symbol], Callable[..., Any]]] = {}

    def build(self, instance: Instance) -> Model:
        inputs, builder = self._builder(frozenset())
        values = {symbol: instance.value(symbol) for symbol in inputs}
        inputs, builder = self._builder(frozenset(symbol for symbol, own in values.items() if sp.issparse(own)))
        objective, others, priced, variables = with_numbers(lambda: builder(*(values[symbol] for symbol in inputs)))
        problem = cp.Problem(objective, [*(constraint for own in priced.values() for constraint in own), *others])
        return Model(problem, dict(zip(self._variables, variables, strict=True)), priced)

    def _builder(self, sparse: frozenset[Symbol]) -> tuple[list[Symbol], Callable[..., Any]]:
        if sparse not in self._builders:
            script = Script(Names())
            writer = Writer(script, self.prepared.facts(), symbolic=True, sparse=sparse)
            objective = ModelWriter(writer, priced=True).write(self.prepared)
            variables = ", ".join(writer.stored(symbol).text for symbol in self._variables)
            lines = ["priced = {}", *script.lines, f"return {objective}, constraints, priced, [{variables}]"]
            inputs = [symbol for symbol in writer.used if symbol.role != "variable"]
            self._builders[sparse] = (
                inputs,
                compiled(map(script.names.of, inputs), lines, vars(arrays) | vars(cones) | HELPERS),
            )
        return self._builders[sparse]


_lowerings: dict[int, Lowering] = {}


def lowered(problem: Problem) -> Lowering:
    """The problem's lowering, which is kept for as long as the problem is."""
    if id(problem) not in _lowerings:
        _lowerings.setdefault(id(problem), Lowering(convex_form(problem)))
        weakref.finalize(problem, _lowerings.pop, id(problem), None)
    return _lowerings[id(problem)]
