"""What each rule finds on its way. The notes read these without loading the rules."""

from __future__ import annotations

from dataclasses import replace

from dualderive.engine.eliminate.outcome import Argument, Outcome
from dualderive.expr import ONE, Array, Call, Constraint, Expr, Symbol
from dualderive.functions.power import SQUARE
from dualderive.functions.quadratic import QUAD_FORM
from dualderive.immutable import immutable
from dualderive.model.infimum import Infimum, Region


@immutable
class Linear(Argument):
    cost: Expr  # of each entry
    region: Region

    def recorded(self, infimum: Infimum) -> Infimum:
        return replace(infimum, regions=(self.region,))


@immutable
class Chord(Argument):
    linear: Linear  # of the affine function that agrees with the terms at both ends


@immutable
class Between:
    """With the other variables fixed, the least `terms` over the bounds is `value`."""

    variable: Symbol
    ends: tuple[Expr, Expr]
    bounds: tuple[Constraint, ...]
    terms: Expr
    value: Expr


@immutable
class NestedBounds(Argument):
    inner: tuple[Between, ...]
    outer: tuple[Outcome, ...]

    def recorded(self, infimum: Infimum) -> Infimum:
        boxes = (Region(step.variable, *step.ends) for step in self.inner)
        return replace(infimum, regions=(*boxes, *(region for last in self.outer for region in last.record.regions)))


@immutable
class Projection(Argument):
    target: Expr  # at the variable's own indices


@immutable
class Parabola(Argument):
    """Each entry x stands in weight·x² + cost·x."""

    weight: Expr
    cost: Expr
    pull: Expr  # the part of -cost that the variable's sign lets act

    def recorded(self, infimum: Infimum) -> Infimum:
        return replace(infimum, weight=self.weight, call=Call(SQUARE, (Array.of(infimum.variables[0].entry),)))


@immutable
class Paraboloid(Argument):
    """Each member x of the family stands in x'·matrix·x + cost'·x."""

    matrix: Array
    vector: Array
    cost: Array
    bends: bool  # the matrix is not proved semidefinite
    definite: bool = False
    by_pseudo_inverse: bool = False
    scaled: tuple[Expr, Array] | None = None  # the matrix as a scalar times semidefinite data, if the value uses that

    def recorded(self, infimum: Infimum) -> Infimum:
        weight, matrix = self.scaled or (ONE, self.matrix)
        return replace(infimum, weight=weight, call=Call(QUAD_FORM, (self.vector, matrix)))


@immutable
class Tangent(Argument):
    """The variables' terms are `form` plus linear ones."""

    form: Expr

    def recorded(self, infimum: Infimum) -> Infimum:
        return replace(infimum, form=self.form)


@immutable
class StationaryPoint(Argument):
    """SymPy's root of the equation, which is checked at sample points and not proved."""

    equation: Constraint
