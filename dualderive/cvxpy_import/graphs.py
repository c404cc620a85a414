"""Restates the atoms and cones that the format lacks in those that it has, with new variables where need be."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import cvxpy
import numpy
from cvxpy.reductions.dcp2cone.canonicalizers import CANON_METHODS

from dualderive.cvxpy_import.declarations import unsupported
from dualderive.cvxpy_import.translator import function_for, is_number, kind, rule_for

_INNER_PROBLEMS = ("indicator", "PartialProblem")
_SELECTING = ("index", "special_index", "upper_tri", "diag_mat", "Trace")


def in_known_terms(model: Any) -> Any:
    """A model with the same optimum. Its first constraints stand for the given ones."""
    rewriter = _Rewriter(model.is_dcp())
    objective = type(model.objective)(rewriter.expression(model.objective.expr))
    constraints = [own for constraint in model.constraints for own in rewriter.constraint(constraint)]
    return cvxpy.Problem(objective, constraints + rewriter.added)


class _Rewriter:
    def __init__(self, convex: bool) -> None:
        self.added: list[Any] = []
        self._convex = convex  # only then does a bound on a function do as well as the function
        self._done: dict[int, tuple[Any, Any]] = {}
        self._kept: dict[int, Any] = {}

    def expression(self, expression: Any) -> Any:
        if id(expression) not in self._done:
            plain = not expression.args or (is_number(expression) and kind(expression) not in _INNER_PROBLEMS)
            self._done[id(expression)] = expression, expression if plain else self._atom(expression)
        return self._done[id(expression)][1]

    def _atom(self, atom: Any) -> Any:
        name = kind(atom)
        if name in _INNER_PROBLEMS:
            return self._joined(atom)
        if any(own.size == 0 for own in atom.args):
            return self._without_empty_arguments(atom)
        if name in _SELECTING:
            self._keep_domains(atom.args[0])
        if self._convex and name == "Power" and _clips_its_base(atom):
            return self._with_new_arguments(atom.copy([cvxpy.pos(atom.args[0])]))
        if self._convex and name == "QuadForm" and not atom.args[0].is_affine() and atom.args[0].size > 1:
            return self._with_new_arguments(atom.copy([self._bound(atom.args[0]), atom.args[1]]))
        graph = _graph_of(atom) if self._convex else None
        if graph is None or atom.is_constant():
            return self._with_new_arguments(atom)
        arguments = [own if own.is_affine() else self._bound(own) for own in atom.args]
        try:
            value, constraints = graph(_copy(atom, arguments), arguments)
        except (ValueError, NotImplementedError):  # some have a conic form only for a given solver
            raise unsupported(f"the CVXPY atom {name}") from None
        self._require(constraints)
        return self.expression(value)

    def _joined(self, inner: Any) -> Any:
        """An indicator's constraints, or a partial optimum's variables and constraints, become the model's."""
        if not self._convex:
            raise unsupported(f"the CVXPY transform {kind(inner)} in a model that is not DCP")
        if kind(inner) == "indicator":
            self._require(inner.args)
            return cvxpy.Constant(0)
        self._require(inner.args[0].constraints)
        return self.expression(inner.args[0].objective.expr)

    def _without_empty_arguments(self, atom: Any) -> Any:
        parts = [own for own in atom.args if own.size]
        for own in atom.args:
            if not own.size:
                self._keep_domains(own)
        if kind(atom) in ("Hstack", "Vstack", "Concatenate"):
            return self.expression(type(atom)(*parts, *(atom.get_data() or ())))
        function = function_for(atom)
        if kind(atom) not in ("Sum", "MulExpression") and not (function and function.vanishes_only_at_zero):
            raise unsupported(f"the CVXPY atom {kind(atom)} of an empty array")
        return cvxpy.Constant(numpy.zeros(atom.shape))

    def _keep_domains(self, expression: Any) -> None:
        """CVXPY holds every entry to its function's domain, even one that is left out afterwards."""
        if id(expression) in self._kept or (expression.size and expression.is_affine()):
            return
        self._kept[id(expression)] = expression
        if expression.size:
            expression = self.expression(expression)
            self._require([own for own in _domain(expression) if own.variables()])
        for own in expression.args:
            self._keep_domains(own)

    def _with_new_arguments(self, node: Any) -> Any:
        return _copy(node, [self.expression(own) for own in node.args])

    def _bound(self, expression: Any) -> Any:
        bound = cvxpy.Variable(expression.shape)
        self._require([expression <= bound if expression.is_convex() else expression >= bound])
        return bound

    def _require(self, constraints: list[Any]) -> None:
        found = [own for constraint in constraints for own in self.constraint(constraint)]
        self.added += found

    def constraint(self, constraint: Any) -> Iterator[Any]:
        relations = _without_cones(constraint) if constraint.size else []
        for side in () if relations else constraint.args:
            self._keep_domains(side)
        for position, own in enumerate(relations):
            rewritten = self._with_new_arguments(own)
            if position:
                self.added.append(rewritten)
            else:
                yield rewritten


def _copy(node: Any, arguments: list[Any]) -> Any:
    return node if all(new is old for new, old in zip(arguments, node.args, strict=True)) else node.copy(arguments)


def needs_sign(power: Any) -> bool:
    """Whether CVXPY makes the base nonnegative. It spares powers of 2, and without `approx` every even exponent."""
    exponent, base = float(power.p.value), power.args[0]
    is_even = exponent > 0 and exponent % 2 == 0
    spared = is_even and (type(power).__name__ == "Power" or math.log2(exponent).is_integer())
    return not (spared or exponent in (0, 1) or base.is_nonneg() or base.is_constant())


def _clips_its_base(power: Any) -> bool:
    """CVXPY raises a bound t >= f(x) to the power, so for a convex f it is t that keeps the sign: pos(f)^p."""
    base = power.args[0]
    return (
        is_number(power.p) and power.p.value > 1 and not base.is_affine() and not base.is_nonneg() and power.is_incr(0)
    )


def _domain(atom: Any) -> list[Any]:
    """The atom's own, without its arguments'."""
    if kind(atom) == "Power":
        return [atom.args[0] >= 0] if is_number(atom.p) and needs_sign(atom) else []
    return list(atom._domain()) if atom.args else []


def _graph_of(atom: Any) -> Any:
    """CVXPY's own conic form of an atom that has no rule. The exact one, where there is an approximate one too."""
    name, function = kind(atom), function_for(atom)
    if rule_for(atom) and not (function and function.cvxpy_obstacle(atom)):
        return None
    return next((graph for own, graph in CANON_METHODS.items() if own.__name__ == name), None)


def _without_cones(constraint: Any) -> list[Any]:
    """Plain relations that say the same: the main one first, and none if it always holds."""
    name, sides = kind(constraint), constraint.args
    if name == "SOC":
        return [cvxpy.pnorm(sides[1], 2, axis=constraint.axis if sides[1].ndim == 2 else None) <= sides[0]]
    if name == "RSOC":
        first, second, entries = (cvxpy.vec(own, order="F") if k < 2 else own for k, own in enumerate(sides))
        rows = [entries] if first.size == 1 else list(entries if constraint.axis else entries.T)
        return [cvxpy.quad_over_lin(row, first[k]) <= 2 * second[k] for k, row in enumerate(rows)]
    if name == "ExpCone":
        return [sides[0] + cvxpy.rel_entr(sides[1], sides[2]) <= 0]
    if name == "PowCone3D":
        x, y, z = (cvxpy.vec(own, order="C") for own in sides)
        weight = numpy.broadcast_to(numpy.ravel(constraint.alpha.value), x.shape)
        return _below_a_mean(z, [x, y], [weight, 1 - weight])
    if name == "PowConeND":
        factors, weights = sides[0], constraint.alpha.value
        factors, weights = (factors.T, weights.T) if constraint.axis else (factors, weights)
        return _below_a_mean(cvxpy.vec(sides[1], order="C"), list(factors), list(weights))
    return _where_finite(constraint) if name == "Inequality" else [constraint]


def _below_a_mean(z: Any, factors: list[Any], weights: list[Any]) -> list[Any]:
    """|z| is at most the product of each factor to its weight, entry by entry."""
    mean = cvxpy.Variable(z.shape)
    shares = [cvxpy.multiply(weight, cvxpy.rel_entr(mean, own)) for own, weight in zip(factors, weights, strict=True)]
    return [sum(shares[1:], shares[0]) <= 0, cvxpy.abs(z) <= mean]


def _where_finite(constraint: Any) -> list[Any]:
    """Without the entries that an infinite bound leaves free."""
    for side, slack in enumerate((-numpy.inf, numpy.inf)):
        bound, other = constraint.args[side], constraint.args[1 - side]
        if is_number(bound) and isinstance(values := bound.value, numpy.ndarray | float) and numpy.any(values == slack):
            values = numpy.broadcast_to(values, constraint.shape)
            if not (kept := values != slack).any():
                return []
            other = other if other.shape == constraint.shape else other + numpy.zeros(constraint.shape)
            return [other[kept] <= values[kept] if side else values[kept] <= other[kept]]
    return [constraint]
