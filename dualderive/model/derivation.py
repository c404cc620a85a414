"""Everything that a derivation found, as data for the renderers and the checks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from dualderive.errors import Diagnostic
from dualderive.expr import Constraint, Expr, Family, Symbol
from dualderive.model.notes import Step
from dualderive.model.problem import Problem
from dualderive.model.signs import Convention


@dataclass(frozen=True, slots=True)
class Multiplier:
    """A multiplier of the Lagrangian. Its domain is its constraint's, index for index."""

    symbol: Symbol
    constraint: Constraint  # of the reformulated problem
    position: int | None  # of that constraint in the primal; None if the engine brought it in


@dataclass(frozen=True)
class Optimality:
    """What holds at optima. The formulas use the primal's variables, the dual's, and those in `definitions`."""

    # Other symbols that the formulas mention (a slack multiplier, a new variable), each at its own `domain.indices`,
    # in terms of the primal's and the dual's variables and of the symbols before it.
    definitions: Mapping[Symbol, Expr] = field(default_factory=dict)
    # The KKT conditions by kind: `primal feasibility`, `dual feasibility`, `complementary slackness`, `stationarity`.
    kkt: Mapping[str, tuple[Constraint, ...]] = field(default_factory=dict)
    # Primal variables, at their own `domain.indices`, in the dual's variables alone.
    recovery: Mapping[Symbol, Expr] = field(default_factory=dict)
    # A formula that rests on a multiplier holds only where this is not 0.
    recovery_weights: Mapping[Symbol, Family] = field(default_factory=dict)
    # At any feasible pair each entry is nonnegative, and all add up to the distance between the two objectives.
    gap: tuple[Family, ...] = ()
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Derivation:
    primal: Problem  # as parsed
    convention: Convention
    steps: tuple[Step, ...]  # from the primal to the dual, or to the infimum that remains
    convex: bool
    reformulated: Problem  # in normal form, with the new variables and their constraints
    multipliers: tuple[Multiplier, ...]
    lagrangian: Expr  # in the reformulated problem's variables and the multipliers
    # g before any simplification: the objective where the constraints hold, infinite elsewhere. Its variables are the
    # multipliers, then any auxiliary ones, over which g is the best value. None if an infimum remains.
    dual_function: Problem | None = None
    dual: Problem | None = None
    # Each multiplier, at its own `domain.indices`, in the dual's variables. A rescaled one has its variable's name.
    # One with no formula is missing.
    multiplier_values: Mapping[Symbol, Expr] = field(default_factory=dict)
    # Each new variable, at its own `domain.indices`, in the primal's variables.
    new_variables: Mapping[Symbol, Expr] = field(default_factory=dict)
    optimality: Optimality = field(default_factory=Optimality)
    # Why there is no dual. With neither this nor a dual, the functions are abstract and the min-max form is the answer.
    obstacle: Diagnostic | None = None


@dataclass(frozen=True)
class Conjugation:
    """f*(v) = sup over x of ⟨v, x⟩ - f(x), where f is a problem's objective on its feasible set."""

    primal: Problem
    steps: tuple[Step, ...]
    slopes: Mapping[Symbol, Symbol]  # the v of each variable
    # f* is its optimal value: the slopes are among its parameters, and usually it has no variables.
    function: Problem | None = None
    maximiser: Mapping[Symbol, Expr] = field(default_factory=dict)  # each at its own `domain.indices`
    obstacle: Diagnostic | None = None
