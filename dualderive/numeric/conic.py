"""Rewrites a convex problem in normal form so that CVXPY has a vectorised form for each call, and sees its convexity.

A call that has no such form is replaced by a bound on it, in new variables and constraints. That leaves the optimum as
it is, because convexity means that the problem gains nothing from a slack bound.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from dualderive.analysis.curvature import call_curvature
from dualderive.analysis.occurrences import has_call, is_affine, occurrences
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr, Symbol, total
from dualderive.expr.linear import atoms
from dualderive.functions import CONCAVE, TABLE, function_of
from dualderive.functions.absolute import ABS, POS
from dualderive.functions.base import each, entries_sum, holds, negated
from dualderive.functions.exponential import EXP, REL_ENTR
from dualderive.functions.norms import NORM2
from dualderive.functions.of_parameters import MatrixFunction
from dualderive.functions.power import POWER, SQUARE
from dualderive.functions.quadratic import QUAD_FORM, QUAD_OVER_LIN, equal, times
from dualderive.model import Problem
from dualderive.numeric.closure import closed_at_zero
from dualderive.numeric.source.axes import is_regular, table
from dualderive.numeric.source.forms import ALONG_AN_AXIS
from dualderive.prove import Facts


def in_conic_form(problem: Problem) -> Problem:
    """The constraints keep their places, and new ones follow. One whose multiplier is lost is marked as kept."""
    rewriter = _Rewriter(problem.facts())
    objective = rewriter.expr(problem.objective, Domain())
    constraints = [rewriter.constraint(constraint) for constraint in problem.constraints]
    variables = (*problem.variables, *rewriter.variables)
    return replace(problem, objective=objective, variables=variables, constraints=(*constraints, *rewriter.added))


class _Rewriter:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.variables: list[Symbol] = []
        self.added: list[Constraint] = []

    def constraint(self, constraint: Constraint) -> Constraint:
        around = constraint.domain.with_rank(0)
        curved = [any(map(has_call, side.terms)) for side in (constraint.left, constraint.right)]
        if any(curved) and (pinned := self._pinned(constraint)):
            return pinned
        if all(curved):
            constraint = replace(constraint, left=constraint.left - constraint.right, right=ZERO)
        return constraint.map(lambda side: self.expr(side, around)) if any(curved) else constraint

    def _pinned(self, constraint: Constraint) -> Constraint | None:
        """u == 0, for u² <= 0 or u²/t <= 0, which have no interior for a solver to work in."""
        inside = self.facts.given(constraint.domain.guards)
        found, rest = occurrences(constraint.excess, inside)
        if rest or len(found) != 1 or found[0].call.head not in (SQUARE, QUAD_OVER_LIN) or found[0].call.scale:
            return None
        call, around = found[0].call, constraint.domain.with_rank(0) * found[0].domain
        affine = all(is_affine(argument.open()[1]) for argument in call.arguments)
        if not affine or not inside.given(around.guards).positive(found[0].weight):
            return None
        self.added += [own.within(around) for own in function_of(call).domain(call)]
        return replace(each(call.arguments[0], "==").within(around), kept=True)

    def expr(self, expr: Expr, around: Domain, affine: bool = False) -> Expr:
        """With `affine`, each call that is left is replaced by a variable that bounds it."""
        found, rest = occurrences(expr, self.facts)
        parts = []
        for own in (closed_at_zero(own, self.facts.given(around.guards)) for own in found):
            site = _Site(self, around * own.domain)
            value = self._call(own.call, site)
            if affine and any(map(has_call, value.terms)):
                bound = site.scalar()
                relation = ">=" if call_curvature(own.call, site.facts) == CONCAVE else "<="
                self.added.append(holds(value, relation, bound).within(site.domain))
                value = bound
            parts.append(own.domain.sum(own.weight * value))
        return total((*parts, rest)) if found else expr

    def _call(self, call: Call, site: _Site) -> Expr:
        function = function_of(call)
        form = _form(call, site)
        nested = form is None and call.scale is None and (function.increasing or self._plainly_signed(call))
        # CVXPY fails on one logarithm or power of a sum of squares, whose conic form has the shape (1,).
        if nested and not call.free and function.name in ("log", "power", "abs_power"):
            inner = (atom for atom, _ in atoms(call.arguments[0].scalar) if isinstance(atom, Call))
            nested = not any(own.head in (SQUARE, QUAD_FORM, QUAD_OVER_LIN) for own in inner)
        arguments = []
        for argument in call.arguments:
            axes, body = argument.open()
            arguments.append(Array.of(self.expr(body, (site.domain * axes).with_rank(0), not nested), axes))
        call = call.with_arguments(arguments)
        if form is not None:
            return self.expr(form(call, site), site.domain)
        exponent = call.arguments[-1].scalar.number if function is POWER else -1
        if call.scale is None and (exponent is None or (type(exponent) is int and exponent >= 0)):
            # CVXPY drops the domain of some whole powers.
            site.require(*function.domain(call))
        return call.expr

    def _plainly_signed(self, call: Call) -> bool:
        """Whether it is an even function of one call whose sign CVXPY knows."""
        found, rest = occurrences(call.arguments[0].open()[1], self.facts)
        if not function_of(call).even or rest or len(found) != 1 or found[0].call.scale is not None:
            return False
        return function_of(found[0].call).even or found[0].call.head is POS


class _Site:
    """Where a call stands: what is made for it is repeated over this domain."""

    def __init__(self, rewriter: _Rewriter, domain: Domain) -> None:
        self._rewriter, self.domain = rewriter, domain
        self.facts, self.plain_facts = rewriter.facts.given(domain.guards), rewriter.facts

    def array(self, axes: Domain, *attributes: str) -> Array:
        symbol = Symbol("bound", "variable", _quickest(self.domain * axes), frozenset(attributes))
        self._rewriter.variables.append(symbol)
        return Array.of(symbol.entry, axes)

    def scalar(self, *attributes: str) -> Expr:
        return self.array(Domain(), *attributes).scalar

    def require(self, *constraints: Constraint) -> None:
        for constraint in constraints:
            if constraint.left.unknown or constraint.right.unknown:
                whole = constraint.within(self.domain)
                whole = replace(whole, domain=_quickest(whole.domain)) if whole.entrywise else whole
                self._rewriter.added.append(self._rewriter.constraint(whole))


def _quickest(domain: Domain) -> Domain:
    """The same members, in an order that is quick to list."""
    return table(domain.indices, domain.guards).domain if domain.indices else domain


Form = Callable[[Call, _Site], Expr]


def _form(call: Call, site: _Site) -> Form | None:
    """How to rewrite a call, unless CVXPY or `runtime.cones` can take it as it is."""
    function = function_of(call)
    name, last = function.name, call.arguments[-1]
    regular = all(is_regular(argument, site.plain_facts) for argument in call.arguments)
    single = regular and not call.free
    if name == "quad_form" and function.curvature(call, site.facts) == CONCAVE:
        return lambda own, _: -own.with_arguments((own.arguments[0], negated(own.arguments[1]))).expr
    if single and (name == "quad_root" if call.scale is None else name == "quad_form" and call.scale.unknown):
        return None
    if regular and name == "quad_form" and call.scale is None and not last.free:
        return None
    if call.scale is not None:
        if name == "power" or (name == "square" and not (single and call.scale.unknown)):
            return None
        if function.homogeneous or function.jointly_homogeneous or function.perspective(call.with_scale(None), ONE):
            return _without_scale
        return _FORMS.get(name)
    needs_one = {
        "quad_over_lin": not (single and last.unknown),
        "matrix_frac": not last.unknown,
        "quad_root": True,
        "geo_mean": True,  # CVXPY would use the generalised power cone, in which Clarabel panics
        "power": bool(last.free),
        "abs_power": bool(last.free),
        "huber": bool(last.free),
    }
    plain = function.slots[0] == "entry" or single or (regular and name in ALONG_AN_AXIS)
    return _FORMS.get(name) if needs_one.get(name, not plain) else None


def _without_scale(call: Call, site: _Site) -> Expr:
    function, plain, scale = function_of(call), call.with_scale(None), _scale(call)
    site.require(holds(scale, ">="))
    if function.homogeneous:
        return plain.expr
    if function.jointly_homogeneous:
        return function(call.arguments[0], *(other.map(lambda entry: scale * entry) for other in call.arguments[1:]))
    return function.perspective(plain, scale) or ZERO


def _scale(call: Call) -> Expr:
    return ONE if call.scale is None else call.scale


def _exp(call: Call, site: _Site) -> Expr:
    bound = site.scalar()
    site.require(holds(REL_ENTR(_scale(call), bound) + call.arguments[0].scalar, "<="))
    return bound


def _soft_maximum(call: Call, site: _Site) -> Expr:
    """The least z for which the exponentials of u - z add up to 1 at most; the logistic loss has a further u of 0."""
    bound = site.scalar()
    arrays = [call.arguments[0], *([Array.of(ZERO)] if function_of(call).name == "logistic" else [])]
    mass = total(entries_sum(array.map(lambda entry: EXP(entry - bound, scale=call.scale))) for array in arrays)
    site.require(holds(mass, "<=", _scale(call)))
    return bound


def _power(call: Call, site: _Site) -> Expr:
    base = call.arguments[0].scalar
    return POWER(base if call.head is POWER else ABS(base), call.arguments[1], scale=_scale(call))


def _huber(call: Call, site: _Site) -> Expr:
    near, (value, knee) = site.scalar(), (argument.scalar for argument in call.arguments)
    return SQUARE(near, scale=call.scale) + 2 * knee * ABS(value - near)


def _extreme(call: Call, site: _Site) -> Expr:
    bound = site.scalar()
    site.require(each(call.arguments[0], ">=" if function_of(call).shape == CONCAVE else "<=", bound))
    return bound


def _largest_magnitude(call: Call, site: _Site) -> Expr:
    bound = site.scalar("nonnegative")
    site.require(each(call.arguments[0], "<=", bound), each(call.arguments[0], ">=", -bound))
    return bound


def _norm(call: Call, site: _Site) -> Expr:
    """The least t with Σ |u|^p / t^(p-1) <= t."""
    bound = site.scalar("nonnegative")
    power = TABLE["abs_power"] if call.arguments[1:] else SQUARE
    shares = call.arguments[0].map(lambda entry: power(entry, *call.arguments[1:], scale=bound))
    site.require(holds(entries_sum(shares), "<=", bound))
    return bound


def _sum_largest(call: Call, site: _Site) -> Expr:
    level = site.scalar()
    return call.arguments[1].scalar * level + entries_sum(call.arguments[0].map(lambda entry: POS(entry - level)))


def _geo_mean(call: Call, site: _Site) -> Expr:
    bound = site.scalar("nonnegative")
    site.require(holds(entries_sum(call.arguments[0].map(lambda entry: REL_ENTR(bound, entry))), "<="))
    return bound


def _quad_over_lin(call: Call, site: _Site) -> Expr:
    bottom = call.arguments[1].scalar
    if not is_regular(call.arguments[0], site.plain_facts):
        site.require(holds(bottom, ">="))
    return entries_sum(call.arguments[0].map(lambda entry: SQUARE(entry, scale=bottom)))


class _Root(MatrixFunction):
    """An R with R'R == P. Unlike sqrtm(P) it follows a change of units. It is no function of the table."""

    slots = ("symmetric",)

    def __init__(self) -> None:
        self.name = "root"

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        return False

    def definiteness(self, call: Call, facts: Facts) -> int:
        return 0


_ROOT = _Root()


def _rooted(call: Call) -> Array:
    return times(_ROOT.of(call.arguments[1]), call.arguments[0])


def _quad_form(call: Call, site: _Site) -> Expr:
    return entries_sum(_rooted(call).map(SQUARE)) if call.scale is None else QUAD_OVER_LIN(_rooted(call), call.scale)


def _matrix_frac(call: Call, site: _Site) -> Expr:
    """The least |z|² with u == R'z for R'R == P, which also keeps u in the range of a singular P."""
    root = site.array(call.arguments[0].open()[0])
    factor, axes = _ROOT.of(call.arguments[1]), call.arguments[1].open()[0]
    site.require(equal(call.arguments[0], times(Array.of(factor.at(*axes.entries[::-1]), axes), root)))
    return entries_sum(root.map(SQUARE))


_FORMS: dict[str, Form] = {
    "exp": _exp,
    "logistic": _soft_maximum,
    "log_sum_exp": _soft_maximum,
    "power": _power,
    "abs_power": _power,
    "huber": _huber,
    "max": _extreme,
    "min": _extreme,
    "norm1": lambda call, site: entries_sum(call.arguments[0].map(ABS)),
    "norm2": _norm,
    "norm_p": _norm,
    "norm_inf": _largest_magnitude,
    "sum_largest": _sum_largest,
    "geo_mean": _geo_mean,
    "quad_over_lin": _quad_over_lin,
    "quad_form": _quad_form,
    "quad_root": lambda call, site: NORM2(_rooted(call)),
    "matrix_frac": _matrix_frac,
}
