"""What the table records of each function."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr, Head, Symbol
from dualderive.expr.arrays import from_one, sizes, stack
from dualderive.expr.linear import all_negative, quotient
from dualderive.prove import Facts
from dualderive.syntax import Apply, Tree

# What an argument may be. `entry`: anything, taken entry by entry. `list`: a scalar, vector, matrix or `e for i in I`,
# taken whole. `vector`, `matrix`, `square`, `symmetric`, `scalar`: just that. `constant`: a scalar of parameters.
Slot: TypeAlias = Literal["entry", "list", "vector", "matrix", "square", "symmetric", "scalar", "constant"]

CONVEX, CONCAVE = 1, -1
TABLE: dict[str, Function] = {}
_SPELT_WITH: dict[str, list[Function]] = {}


@dataclass(frozen=True)
class Tilt:
    """The question sup over u of ⟨slopes, u⟩ - weight·G(u), where G is the function if convex and minus it if concave.

    The weight is nonnegative and may hold multipliers. At weight 0 the function still keeps its closed domain.
    """

    call: Call
    weight: Expr
    slopes: Mapping[int, Array]  # for each of the function's `moving` slots
    facts: Facts
    invent: Callable[[str, Domain], Array]  # a new unknown over the given axes

    @property
    def slope(self) -> Expr:
        return self.slopes[0].scalar

    def fixed(self, slot: int) -> Expr:
        return self.call.arguments[slot].scalar


@dataclass(frozen=True)
class Conjugate:
    """The supremum is `value` where the conditions hold and +∞ elsewhere; with invented unknowns, the least such."""

    value: Expr = ZERO
    conditions: tuple[Constraint, ...] = ()
    maximiser: Mapping[int, Array] = field(default_factory=dict)
    # A maximiser that is one only up to a null space, written with the invented unknowns.
    point: Array | None = field(default=None, kw_only=True)
    # Ends "Otherwise ...": how the variable, `{}`, runs off so that the terms have no bound.
    escape: str = ""


class Function(Head):
    """One function of the table. An instance registers itself under its `name`."""

    written = ""  # its name in a problem file; none if only spellings and conjugates lead to it
    slots: tuple[Slot, ...] = ("entry",)
    variadic = False  # the last slot repeats
    matrix_valued = False
    spelt_with: tuple[str, ...] = ()  # the outermost functions of its paper spellings, whose calls `recognised` sees
    # For the manual: what it is, and calls of it, in the names that docs/make_functions.py declares.
    summary = ""
    usages: tuple[str, ...] = ()
    # A CVXPY expression in its arguments `{0}`, `{1}`, ...: for one call, or with `entry` slots for many at once.
    cvxpy = ""

    # For the notes: what it means for a multiplier to be a subgradient of it.
    reading = ""

    shape = CONVEX
    increasing = 0  # +1 or -1 if monotone in every entry
    even = False  # depends only on its entries' magnitudes, and grows with them
    homogeneous = False  # f(tu) = t·f(u) for t >= 0
    jointly_homogeneous = False  # the same, with all its arguments scaled together
    # A weight of the wrong sign, plus any linear term, has no bound over the domain.
    unbounded_if_reversed = False
    vanishes_only_at_zero = False  # it is nonnegative, and 0 only where its first argument is
    sees_only_product = False  # f(z, K) depends on z only through K·z

    def __init__(self, name: str) -> None:
        self.name = name
        TABLE[name] = self
        for outer in self.spelt_with:
            _SPELT_WITH.setdefault(outer, []).append(self)

    def __call__(self, *arguments: Expr | Array, scale: Expr | None = None) -> Expr:
        arrays = tuple(argument if isinstance(argument, Array) else Array.of(argument) for argument in arguments)
        return Call(self, arrays, scale=scale).expr

    def __repr__(self) -> str:
        return self.name

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        """How a problem file writes it."""
        return Apply(self.written, tuple(arguments))

    def evaluate(self, np: Any, *arguments: Any) -> Any:
        """Its value on NumPy arrays, infinite outside the closed domain. Leading axes run over many calls.

        A `list` or `vector` is the last axis and a matrix the last two.
        """
        raise NotImplementedError

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        """It in SymPy's functions, inside its domain, if it is smooth there. A `list` is a Python list."""
        return None

    def curvature(self, call: Call, facts: Facts) -> int:
        """CONVEX or CONCAVE in its moving arguments jointly, or 0 if neither is proved."""
        return self.shape

    def missing(self, call: Call, facts: Facts) -> str:
        """The declaration that would settle its curvature or its conjugate."""
        return ""

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        """What its constant arguments must meet for it to be defined."""
        return ()

    def moving(self, call: Call, facts: Facts) -> tuple[int, ...]:
        """The slots that its conjugate is taken in. The others must be free of unknowns."""
        return (0,)

    def monotonicity(self, call: Call, slot: int, facts: Facts) -> int:
        """+1 or -1 if it only rises or only falls with each entry of an argument, from the argument's value on."""
        return facts.entry_sign(call.arguments[0]) if self.even and slot == 0 else self.increasing

    def domain(self, call: Call) -> tuple[Constraint, ...]:
        """The closure of its domain."""
        return ()

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        return None

    def gradient(self, call: Call) -> Mapping[int, Array] | None:
        """In each moving slot; None if it is not differentiable inside its domain."""
        return None

    def is_steep(self, call: Call, facts: Facts) -> bool:
        """Whether its gradient grows without bound at the edge of its domain, so that no optimum lies there."""
        return True

    def is_barrier(self, call: Call, facts: Facts) -> bool:
        """Whether it is infinite at the edge of its domain, so that no feasible point lies there."""
        return False

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        """An equal expression, on an equal domain, that is nearer the normal form. The call has no scale."""
        return None

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        """This function, if the call of another one is its paper spelling."""
        return None

    def collapsed(self, call: Call) -> tuple[Constraint, ...] | None:
        """If a zero argument or scale leaves it 0 on a set and infinite elsewhere: that set."""
        return None

    def sublevel(self, call: Call, weight: Expr, bound: Expr) -> Constraint | None:
        """A plainer way to say weight · call <= bound, for a positive weight and a nonnegative bound."""
        return None

    def separated(self, call: Call, variable: Symbol) -> tuple[Expr, Expr] | None:
        """The call as a product of a factor without the variable and a function of the variable alone."""
        return None

    def perspective(self, call: Call, scale: Expr) -> Expr | None:
        """Its perspective, if that is in the table under another name."""
        return None


def function_of(call: Call) -> Function:
    assert isinstance(call.head, Function)
    return call.head


def simplified(expr: Expr, facts: Facts) -> Expr:
    """With guards pruned and each call in its normal form."""
    return facts.transform(expr, _simplified_call)


def simplified_constraint(constraint: Constraint, facts: Facts) -> Constraint:
    return constraint.map(lambda side: simplified(side, facts.given(constraint.domain.guards)))


def _simplified_call(call: Call, facts: Facts) -> Expr | None:
    function, scale, plain = function_of(call), call.scale, call.with_scale(None)
    if scale is None:
        spellings = (other.recognised(call, facts) for other in _SPELT_WITH.get(function.name, ()))
        changed = next((found for found in spellings if found is not None), None)
        changed = function.simplify(call, facts) if changed is None else changed
    elif function.homogeneous and facts.nonnegative(scale):
        changed = plain.expr
    elif (changed := function.perspective(plain, scale)) is None and not scale.unknown and facts.positive(scale):
        shrunk = call.arguments[0].map(lambda entry: quotient(entry, scale))
        changed = scale * plain.with_arguments((shrunk, *call.arguments[1:])).expr
    return None if changed is None else simplified(changed, facts)


def each(array: Array, relation: str, bound: Expr = ZERO) -> Constraint:
    """A relation on every entry of an array, or with `>>` on a matrix."""
    domain, body = array.open()
    return Constraint(domain, body, relation, bound)


def holds(left: Expr, relation: str, right: Expr = ZERO) -> Constraint:
    return Constraint(Domain(), left, relation, right)


def entries_sum(array: Array) -> Expr:
    domain, body = array.open()
    return domain.sum(body)


def negated(array: Array) -> Array:
    return array.map(lambda entry: -entry)


def scalars(*values: Expr) -> dict[int, Array]:
    return {slot: Array.of(value) for slot, value in enumerate(values)}


def factored(array: Array, facts: Facts, signed: bool = False) -> tuple[Expr, Array] | None:
    """A factor other than 1 that all entries share, and the rest. If `signed`, it takes a shared minus sign too."""
    domain, body = array.open()
    if not body:
        return None
    factor = facts.common_factor(body, domain) * (-1 if signed and all_negative(body) else 1)
    if factor == ONE or (not array.rank and body == factor):
        return None
    return factor, Array.of(body / factor, domain)


def positive_factor(array: Array, facts: Facts) -> tuple[Expr, Array] | None:
    found = factored(array, facts)
    return found if found and facts.positive(found[0]) else None


def concatenated(function: Function, parts: Sequence[Array], facts: Facts) -> Expr:
    """f of all the parts' entries, for an f of a list with f([a, b]) = f([f(a), f(b)]).

    A part stands whole if it is a vector whose length cannot be negative, as that of 3..n can.
    """
    if len(parts) == 1:
        return function(parts[0])
    vectors = (from_one(part) if part.rank < 2 else None for part in parts)
    whole = (vector if vector and has_length(vector, facts) else None for vector in vectors)
    return function(stack([vector or Array.of(function(part)) for vector, part in zip(whole, parts, strict=True)]))


def has_length(vector: Array, facts: Facts) -> bool:
    return all(map(facts.nonnegative, sizes(vector)))


def inner_call(call: Call, function: Function) -> Call | None:
    """The first argument, if it is just a call of that function."""
    inner = None if call.arguments[0].rank else call.arguments[0].scalar.atom
    return inner if isinstance(inner, Call) and inner.head is function and inner.scale is None else None


def exponent_of(call: Call) -> Expr:
    """Of a square or any other power."""
    return call.arguments[1].scalar if len(call.arguments) > 1 else ONE * 2


def is_zero(array: Array) -> bool:
    return not array.open()[1]


def declared(call: Call) -> Symbol:
    assert call.symbol is not None
    return call.symbol


def on_domain(np: Any, inside: Any, compute: Callable[[], Any], outside: float) -> Any:
    with np.errstate(all="ignore"):
        return np.where(inside, compute(), outside)
