"""What the table records of each function."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from typing import Any, Literal, TypeAlias

from dualderive.errors import Unfinished
from dualderive.expr import ONE, ZERO, Array, Call, Constraint, Domain, Expr, Head, Rational, Symbol
from dualderive.expr.arrays import sizes
from dualderive.functions.formats import CvxpyReader, Notation, Site
from dualderive.functions.libraries import HELPERS, np
from dualderive.immutable import immutable
from dualderive.prove import Facts
from dualderive.syntax import Apply, Tree

# What an argument may be. `entry`: anything, taken entry by entry. `list`: a scalar, vector, matrix or `e for i in I`,
# taken whole. `vector`, `matrix`, `square`, `symmetric`, `scalar`: just that. `constant`: a scalar of parameters.
Slot: TypeAlias = Literal["entry", "list", "vector", "matrix", "square", "symmetric", "scalar", "constant"]

RANKS: dict[Slot, int] = {"list": 1, "vector": 1, "matrix": 2, "square": 2, "symmetric": 2}

CONVEX, CONCAVE = 1, -1
TABLE: dict[str, Function] = {}
WRITTEN_AS: dict[str, list[Function]] = {}  # by each name and alias in a problem file
SPELT_WITH: dict[str, list[Function]] = {}


@immutable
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


@immutable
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
    """One function of the table. An instance registers itself under its `name`.

    In a template, `{0}`, `{1}`, ... are the arguments. That of a `variadic` function has two, and is folded.
    """

    # In a problem file.
    written = ""  # its name there; none if only spellings and conjugates lead to it
    aliases: tuple[str, ...] = ()
    foreign_names: tuple[str, ...] = ()  # what other tools call it; they get a hint
    slots: tuple[Slot, ...] = ("entry",)
    variadic = False  # the last slot repeats
    default: int | None = None  # of its last argument, if that may be left out
    takes_matrices = True  # a matrix in its `list` slot can only mean all the entries
    matrix_valued = False
    vector_of = ""  # what it lists of its matrix, if its value is a vector although it is `matrix_valued`
    starred = False  # the dual of an abstract function, whose name is written as its first argument
    trace_of: Function | None = None  # it is the trace of that matrix function
    spelt_with: tuple[str, ...] = ()  # the outermost functions of its paper spellings, whose calls `recognised` sees
    spellings: tuple[str, ...] = ()  # templates of the same function, for a file in which a name hides it

    # In the manual: what it is, and calls of it, in the names that docs/make_functions.py declares.
    summary = ""
    usages: tuple[str, ...] = ()

    # In the notes.
    paper = ""  # a template of the formula that stands for it; if there is none, it has its `notation`
    notation = Notation()
    # What gives it a value at the edge of its domain, where its formula has none.
    convention: Literal["", "entropies", "quotients", "pseudo-inverses"] = ""
    advice = ""  # the declaration that would settle its curvature or its conjugate
    reading = ""  # what it means for a multiplier to be a subgradient of it

    # In generated code. With `{axis}` a template serves for many lists at once, as any does for many entries.
    numpy = ""  # its value on arrays, whose leading axes run over many calls; NaN counts as outside the domain
    sparse = ""  # the same from the nonzeros of a sparse matrix, entry by entry or along the axis numbered `{along}`
    cvxpy = ""
    cvxpy_perspective = ""  # with the scale `{t}`; for many entries at once, in an array of this `{shape}`
    cvxpy_of_root = ""  # if it `sees_only_product`: in terms of R·z, where R'R = K
    cvxpy_atoms: tuple[str, ...] = ()  # the CVXPY classes that `from_cvxpy` reads, besides one of its own name
    cvxpy_takes_complex = False  # or else complex arguments are written in real numbers first
    sympy_class = ""  # the SymPy class that is read as it

    # Its traits.
    shape = CONVEX
    value_sign = ""  # `positive` or `nonnegative`, if it always is
    confined: tuple[int, ...] = ()  # the arguments that its domain holds nonnegative, or semidefinite
    barrier = False  # it is infinite at the edge of its domain, so that no feasible point lies there
    increasing = 0  # +1 or -1 if monotone in every entry
    even = False  # depends only on its entries' magnitudes, and grows with them
    homogeneous = False  # f(tu) = t·f(u) for t >= 0
    jointly_homogeneous = False  # the same, with all its arguments scaled together
    homogeneity: Rational | None = None  # its `degree`, if that is another fixed number
    euclidean = False  # it is the root of the sum of its entries' squares
    signs: tuple[int, ...] = ()  # it is the greatest, or if concave the least, of its entries times these
    # A weight of the wrong sign, plus any linear term, has no bound over the domain.
    unbounded_if_reversed = False
    hides_domain = False  # its `paper` formula has a value outside its domain, so a problem goes on stating that
    vanishes_only_at_zero = False  # it is nonnegative, and 0 only where its first argument is
    sees_only_product = False  # f(z, K) depends on z only through z'Kz, and so only through K·z
    symmetric_in_sign = False  # f(-u) = f(u) in its first argument, as it is with `even` or `sees_only_product`

    def __init__(self, name: str) -> None:
        if name in TABLE:
            raise ValueError(f"the table already has a function named {name}")
        self.name = name
        TABLE[name] = self
        for word in filter(None, (self.written, *self.aliases)):
            WRITTEN_AS.setdefault(word, []).append(self)
        for outer in self.spelt_with:
            SPELT_WITH.setdefault(outer, []).append(self)

    def __call__(self, *arguments: Expr | Array, scale: Expr | None = None) -> Expr:
        arrays = tuple(argument if isinstance(argument, Array) else Array.of(argument) for argument in arguments)
        return Call(self, arrays, scale=scale).expr

    def __repr__(self) -> str:
        return self.name

    def has(self, method: str) -> bool:
        """Whether its class says more there than the default."""
        return getattr(type(self), method) is not getattr(Function, method)

    def slots_for(self, count: int) -> tuple[Slot, ...]:
        return (self.slots + self.slots[-1:] * count)[:count]

    @property
    def entrywise(self) -> bool:
        return self.slots[0] == "entry"

    @property
    def has_domain(self) -> bool:
        return bool(self.confined) or self.has("domain")

    @property
    def has_one_kink(self) -> bool:
        """Whether it is a function of one scalar that is linear on each side of 0."""
        return self.homogeneous and self.slots == ("entry",)

    # Writing it.

    def tree(self, call: Call, arguments: Sequence[Tree]) -> Tree:
        """How a problem file writes it."""
        return Apply(self.written, tuple(arguments))

    def value_sizes(self, call: Call) -> tuple[Expr, ...]:
        """Of its value, if it is `matrix_valued`."""
        return sizes(call.arguments[0])[::-1]

    def factors(self, call: Call) -> tuple[Expr, ...] | None:
        """Its `paper` formula, if that is a product whose factors should mingle with the others in a term."""
        return None

    def spelt(self, call: Call) -> Expr | None:
        """The formula in other functions that files and notes write, and that is read back as it."""
        return None

    def on_paper(self, rank: int | None, definite: Callable[[], bool]) -> str:
        """`paper`, for a first argument of this rank, or None for `e for i in I`.

        `definite` says whether each matrix whose pseudo-inverse the problem takes is proved to have an inverse.
        """
        return self.paper

    def formula(self, sympy: Any, *arguments: Any) -> Any:
        """It in SymPy's functions, inside its domain, if it is smooth there. A `list` is read with `summed`.

        If it `sees_only_product`, its one argument is z'Kz.
        """
        return None

    def in_sympy(self, sympy: Any, *arguments: Any) -> Any:
        """The same, smooth or not. With None it stays a call that `evalf` can evaluate."""
        native = self.sympy_class and self.entrywise
        return getattr(sympy, self.sympy_class)(*arguments) if native else self.formula(sympy, *arguments)

    # On numbers.

    def in_numpy(self, arguments: Sequence[str], many: bool = True) -> str:
        if not self.numpy:
            raise Unfinished(f"{self.written or self.name} has no value on numbers")
        if self.variadic:
            return functools.reduce(self.numpy.format, arguments)
        return self.numpy.format(*arguments, axis=", axis=-1" * many)

    def evaluate(self, *arguments: Any) -> Any:
        """By `numpy`; infinite outside the closed domain. A `list` is the last axis, and a matrix the last two."""
        if self.slots[0] in ("symmetric", "matrix") and not (finite := np.isfinite(arguments[0])).all():
            # LAPACK raises an error where other functions give NaN, as for X/w at w = 0.
            value = self.evaluate(np.where(finite, arguments[0], 0), *arguments[1:])
            return np.where(finite.all(axis=(-2, -1), keepdims=self.matrix_valued), value, np.nan)
        with np.errstate(all="ignore"):
            value = _compiled(self, len(arguments))(*arguments)
        return np.where(np.isnan(value), self.shape * np.inf, value) if self.has_domain else value

    def subgradient(self, *arguments: Any) -> Sequence[Any]:
        """On arrays as in `evaluate`, one for each argument, or None for a constant one.

        A function of scalars that has a `gradient` needs none.
        """
        raise NotImplementedError

    # To CVXPY and back.

    def needs_epigraph(self, call: Call, site: Site) -> bool:
        """By default, if it has one, unless its `cvxpy` template serves for the call's whole family."""
        if self.entrywise:
            serves = not any(a.free for a, slot in zip(call.arguments, self.slots, strict=False) if slot == "constant")
        else:
            serves = site.is_regular(call) and (not call.free or "{axis}" in self.cvxpy)
        return (self.has("epigraph") or self.has("summand")) and not (self.cvxpy and serves and call.scale is None)

    def epigraph(self, call: Call, site: Site) -> Expr:
        """A bound on the call, or on its perspective, that is tight at best: in simpler functions and new variables."""
        if not site.is_regular(call):
            site.require(*self.domain(call))
        axes, entry = call.arguments[0].open()
        return axes.sum(self.summand(call, entry))

    def from_cvxpy(self, atom: Any, reader: CvxpyReader) -> Tree:
        """By default, for a function of entries or of one list."""
        if self.entrywise:
            return Apply(self.written, tuple(reader.operands(atom)))
        return reader.reduced(atom, lambda vector: Apply(self.written, (vector,)))

    def of_doubled(self, call: Call) -> Expr | None:
        """Its value on complex arrays, from this call on [Re z, Im z] and [[Re X, -Im X], [Im X, Re X]].

        That real matrix has each eigenvalue and each singular value of X twice.
        """
        return None

    def cvxpy_obstacle(self, atom: Any) -> str:
        """What the atom is, if its settings make it another function: "geo_mean with unequal weights"."""
        return ""

    # Its mathematics.

    def degree(self, call: Call) -> Expr | None:
        """The p with f(tu) = t^p·f(u) for t > 0, where u is its first argument."""
        return ONE if self.homogeneous else None if self.homogeneity is None else ONE * self.homogeneity

    def summand(self, call: Call, entry: Expr) -> Expr:
        """Its term for one entry, if it is a sum over its list."""
        raise NotImplementedError

    def definition(self, call: Call) -> Expr | None:
        """An equal expression in simpler functions."""
        return None

    def entropy_reference(self, call: Call) -> Expr | None:
        """The r, if it is u·log(u/r) or the negative of that."""
        return None

    def curvature(self, call: Call, facts: Facts) -> int:
        """CONVEX or CONCAVE in its moving arguments jointly, or 0 if neither is proved."""
        return self.shape

    def missing(self, call: Call, facts: Facts) -> str:
        return self.advice

    def sign(self, call: Call, facts: Facts) -> str:
        return self.value_sign

    def requires(self, call: Call) -> tuple[Constraint, ...]:
        """What its constant arguments must meet for it to be defined."""
        return ()

    def moving(self, call: Call, facts: Facts) -> tuple[int, ...]:
        """The slots that its conjugate is taken in. The others must be free of unknowns."""
        return (0,)

    def monotonicity(self, call: Call, slot: int, facts: Facts) -> int:
        """+1 or -1 if it only rises or only falls with each entry of an argument, from the argument's value on."""
        return facts.entry_sign(call.arguments[0]) if self.even and slot == 0 else self.increasing

    def matrix_monotonicity(self, call: Call, facts: Facts) -> int:
        """The same for its first argument, a symmetric matrix, in the semidefinite order."""
        return 0

    def domain(self, call: Call) -> tuple[Constraint, ...]:
        """The closure of its domain."""
        relations = {k: ">>" if self.slots[k] == "symmetric" else ">=" for k in self.confined}
        return tuple(Constraint(*call.arguments[k].open(), relation, ZERO) for k, relation in relations.items())

    def conjugate(self, tilt: Tilt) -> Conjugate | None:
        return None

    def gradient(self, call: Call) -> Mapping[int, Array] | None:
        """In each moving slot; None if it is not differentiable inside its domain."""
        return None

    def is_smooth(self, call: Call, facts: Facts) -> bool:
        """Whether its `gradient` is proved to hold throughout the inside of its domain."""
        return True

    def is_steep(self, call: Call, facts: Facts) -> bool:
        """Whether its gradient grows without bound at the edge of its domain, so that no optimum lies there."""
        return True

    def is_barrier(self, call: Call, facts: Facts) -> bool:
        return self.barrier

    def simplify(self, call: Call, facts: Facts) -> Expr | None:
        """An equal expression, on an equal domain, that is nearer the normal form. The call has no scale."""
        return None

    def of_scalar_matrix(self, call: Call, entry: Expr, size: Expr, facts: Facts) -> Expr | None:
        """Its value at entry·I, where that is data of at least one row."""
        return None

    def recognised(self, call: Call, facts: Facts) -> Expr | None:
        """This function, if the call of another one is its paper spelling."""
        return None

    def weighted(self, call: Call, weight: Expr, facts: Facts, is_beside: Callable[[Expr], bool]) -> Expr | None:
        """weight · call in fewer factors of unknowns, as for x·log(x). `is_beside` finds other terms of its sum."""
        return None

    def times(self, call: Call, other: Call, facts: Facts) -> Expr | None:
        """The product of two calls as one."""
        return None

    def times_numerator(self, top: Expr, bottom: Expr) -> Expr:
        """top · f(top/bottom), if that is convex in both."""
        raise NotImplementedError

    def of_product(self, call: Call, powers: Sequence[tuple[Expr, Expr]]) -> Expr:
        """The call taken apart, if its argument is the product of these nonnegative bases to these exponents."""
        raise NotImplementedError

    def collapsed(self, call: Call) -> tuple[Constraint, ...] | None:
        """If a zero argument or scale leaves it 0 on a set and infinite elsewhere: that set."""
        if call.scale is not None and not call.arguments[0].open()[1] and self.is_barrier(call, Facts()):
            return (Constraint(Domain(), call.scale, "==", ZERO),)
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

    # For the kernel, which compares two spellings of an expression by writing both in a few primitives.

    def in_primitives(self, call: Call, facts: Facts) -> Expr | None:
        """An equal expression, on the whole closed domain. None for a primitive. The call has no scale."""
        return self.definition(call)

    def inside_domain(self, call: Call, facts: Facts) -> Expr | None:
        """A formula that is equal to it inside its domain, and whose closure it is. The call has no scale."""
        return None

    def perspective_inside_domain(self, call: Call, scale: Expr) -> Expr | None:
        """The same for its perspective, if t·f(u/t) is not the plainest."""
        return None

    def closed_domain(self, call: Call) -> tuple[Constraint, ...]:
        """Where the call may stand, scale and all."""
        return self.domain(call) + (() if call.scale is None else (Constraint(Domain(), call.scale, ">=", ZERO),))

    def needs_of_data(self, call: Call) -> Iterable[Constraint | Call]:
        """What a call on data must meet to have a value. The call itself stands for: its matrix has an inverse."""
        return self.closed_domain(call)

    def pieces(self, call: Call) -> Sequence[Array]:
        """If it is the greatest of some entries: those. The call has no scale."""
        return ()

    def runs_off_reversed(self, call: Call, on_an_orthant: bool, facts: Facts) -> bool:
        """`unbounded_if_reversed`, where its argument may be held to one sign. The call has no scale."""
        return self.unbounded_if_reversed and not on_an_orthant

    def conjugate_if_not_convex(self, call: Call, slopes: Array, facts: Facts) -> Conjugate | None:
        """At weight 1 and with no scale, where the conditions include that it is convex after all."""
        return None


@functools.cache
def _compiled(function: Function, count: int) -> Any:
    names = [f"_{position}" for position in range(count)]
    return numpy_function(names, function.in_numpy(names))


def numpy_function(parameters: Sequence[str], text: str) -> Any:
    """The text is made of the table's templates and of numbers, and holds nothing of the user's."""
    return eval(f"lambda {', '.join(parameters)}: {text}", {"np": np, "TABLE": TABLE, **HELPERS})


def written_as(word: str, count: int = 1) -> Function | None:
    """The function that a problem file means by a name with so many arguments. Any norm stands for them all."""
    candidates = WRITTEN_AS.get(word)
    return next((f for f in candidates if f.variadic == (count > 1)), candidates[0]) if candidates else None


def of_sympy_class(name: str) -> Function | None:
    return next((function for function in TABLE.values() if function.sympy_class == name), None)


def function_of(call: Call) -> Function:
    assert isinstance(call.head, Function)
    return call.head
