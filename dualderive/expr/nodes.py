"""Scalar expressions in index form: immutable nodes, equal up to the names of bound indices and the order of terms.

An `Expr` is a rational combination of `Term`s. A term is a guarded sum over bound indices of a product of atoms:

    Σ_{i, j} [1 <= i] [i <= n] [(i, j) in E] · A[i, j] · x[j]

Ranges, subsets and `if` are all guards, so exchanging sums or taking an adjoint is a relabelling. A false guard drops
its term unevaluated. Index expressions are `Expr`s too. Terms, factors and guards remember the order they came in.

A complex number is a sum too. `IMAGINARY` and `Conjugated` are atoms, and the real part of u is (u + ū)/2.

Never look inside a `Term` or an `Array` that binds indices: `Expr.products()` and `Array.open()` hand out their
contents with fresh indices, and `Product.close()` and `Array.of()` bind them again. Nothing can then be captured.
"""

from __future__ import annotations

import binascii
import functools
import itertools
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from fractions import Fraction
from types import FunctionType
from typing import Any, Literal, Self, TypeAlias, TypeVar

from dualderive.errors import Span
from dualderive.expr.kinds import COMPLEX, HERMITIAN, REAL, Kind
from dualderive.immutable import immutable
from dualderive.syntax import Tree

Rational: TypeAlias = int | Fraction
Role: TypeAlias = Literal["size", "set", "cone", "function", "parameter", "variable", "abbreviation", "digit"]
Renaming: TypeAlias = "Mapping[Index, Index]"

_Twin = TypeVar("_Twin", bound="Node")

_NOTHING: frozenset[Any] = frozenset()
_blank = object.__new__
_fresh_numbers = itertools.count(1)
_FEW_TERMS = 6  # for which sorting out the ones that vanish is not worth it


def _reduced(number: Rational) -> Rational:
    return number if type(number) is int or number.denominator != 1 else number.numerator


@functools.lru_cache(maxsize=1024)
def _code(text: str) -> int:
    """A hash that is the same in every process."""
    return binascii.crc32(text.encode())


class Node:
    """`free` holds its free indices, `symbols` every symbol in it, `unknown` whether it depends on a variable.

    `complex` says that some factor of it need not be real. It may be `real` all the same, as u + ū is.
    """

    __slots__ = ("_hash", "_key", "_outline", "complex", "depth", "free", "symbols", "unknown")
    complex: bool
    free: frozenset[Index]
    symbols: frozenset[Symbol]
    unknown: bool
    depth: int

    def __init_subclass__(cls) -> None:
        """Python tunes a function's code to one class at a time, so each class gets its own copy of the hot ones."""
        for name in ("_seal", "_twin", "_as_sum", "renamed", "outline", "__hash__", "__eq__"):
            if isinstance(own := getattr(cls, name), FunctionType):
                setattr(cls, name, FunctionType(own.__code__.replace(), own.__globals__, name, own.__defaults__))

    def _seal(self, key: Hashable, parts: Iterable[Node], symbol: Symbol | None = None) -> None:
        free, depth, is_complex = _NOTHING, 0, False
        symbols, unknown = (frozenset((symbol,)), symbol.unknown) if symbol else (_NOTHING, False)
        more_symbols = []
        for part in parts:
            if part.free:
                free = free | part.free if free else part.free
            if part.symbols:
                if symbols:
                    more_symbols.append(part.symbols)
                else:
                    symbols = part.symbols
                if part.unknown:
                    unknown = True
            if part.depth > depth:
                depth = part.depth
            if part.complex:
                is_complex = True
        self._key, self._hash, self._outline = key, 0 if key is None else hash(key), 0
        self.symbols = symbols.union(*more_symbols) if more_symbols else symbols
        self.free, self.unknown, self.depth = free, unknown, depth
        self.complex = is_complex

    def _twin(self, kind: type[_Twin], key: Hashable, names: Renaming | None = None) -> _Twin:
        """An unfilled node with this one's symbols and, as renamed, its indices. It spares sealing, the hot spot."""
        twin = _blank(kind)
        if names is None:
            twin.free, twin._outline = self.free, 0
        elif len(self.free) == 1:
            (only,) = self.free
            twin.free, twin._outline = names[only].free, self._outline
        else:
            twin.free, twin._outline = frozenset([names.get(index, index) for index in self.free]), self._outline
        twin._key, twin._hash, twin.complex = key, 0 if key is None else hash(key), self.complex
        twin.symbols, twin.unknown, twin.depth = self.symbols, self.unknown, self.depth
        return twin

    def _as_sum(self, terms: Mapping[Term, Rational], names: Renaming | None = None) -> Expr:
        """Of terms that hold just what this node does."""
        return self._twin(Expr, None, names)._hold(terms)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self._hash == other._hash and self._key == other._key)

    def renamed(self, names: Renaming) -> Self:
        """With free indices renamed one to one. To identify two indices or to shift one, `substitute`."""
        for index in self.free:
            if index in names:
                return self._renamed(names)
        return self

    def outline(self, marks: Mapping[Index, int]) -> int:
        """A repeatable hash that tells no indices apart but the marked ones."""
        if marks and not marks.keys().isdisjoint(self.free):
            if len(self.free) > 1:
                return self._outlined(marks)
            (only,) = self.free
            return hash((self._outline or self.outline({}), marks[only]))
        if not self._outline:
            self._outline = self._outlined({})
        return self._outline

    def _renamed(self, names: Renaming) -> Self:
        raise NotImplementedError

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        raise NotImplementedError


@immutable
class Domain:
    """The index tuples that meet the guards. The last `rank` indices are the axes of a vector or matrix."""

    indices: tuple[Index, ...] = ()
    guards: tuple[Guard, ...] = ()
    rank: int = 0

    @staticmethod
    def of_shape(*sizes: Expr, hints: Sequence[str] = "ijkl") -> Domain:
        axes = tuple(Index.fresh(hint) for hint in hints[: len(sizes)])
        guards = [guard for axis, size in zip(axes, sizes, strict=True) for guard in between(ONE, axis.expr, size)]
        return Domain(axes, tuple(guards), len(axes))

    @property
    def axes(self) -> tuple[Index, ...]:
        return self.indices[len(self.indices) - self.rank :]

    @property
    def outer(self) -> Domain:
        """The family: this domain without its axes."""
        if not self.rank:
            return self
        guards = tuple(guard for guard in self.guards if guard.free.isdisjoint(self.axes))
        return Domain(self.indices[: len(self.indices) - self.rank], guards)

    @property
    def inner(self) -> Domain:
        """The axes alone, with the family's indices free."""
        return self.along(self.axes, self.rank)

    @property
    def entries(self) -> tuple[Expr, ...]:
        return tuple(index.expr for index in self.indices)

    def __mul__(self, inner: Domain) -> Domain:
        return Domain(self.indices + inner.indices, self.guards + inner.guards, inner.rank)

    def with_rank(self, rank: int) -> Domain:
        return Domain(self.indices, self.guards, rank)

    def along(self, indices: Collection[Index], rank: int = 0) -> Domain:
        """These indices, with the guards that speak of any of them."""
        return Domain(tuple(indices), tuple(guard for guard in self.guards if not guard.free.isdisjoint(indices)), rank)

    def without(self, indices: Collection[Index]) -> Domain:
        """The other indices, and the guards that `along` leaves."""
        others = tuple(index for index in self.indices if index not in indices)
        return Domain(others, tuple(guard for guard in self.guards if guard.free.isdisjoint(indices)))

    def map(self, change: Callable[[Expr], Expr]) -> Domain:
        return Domain(self.indices, tuple(guard.map(change) for guard in self.guards), self.rank)

    def substitute(self, values: Mapping[Index, Expr]) -> Domain:
        """For indices that are free in its guards."""
        return Domain(self.indices, tuple(guard.substitute(values) for guard in self.guards), self.rank)

    def renamed(self, names: Renaming) -> Domain:
        indices = tuple(names.get(index, index) for index in self.indices)
        return Domain(indices, tuple(guard.renamed(names) for guard in self.guards), self.rank)

    def fresh(self) -> Domain:
        return self.renamed(_fresh_names(self.indices, _hints_of(self.indices)))

    def guards_at(self, place: Sequence[Expr]) -> tuple[Guard, ...]:
        """The conditions for `place` to be in the domain."""
        values = dict(zip(self.indices, place, strict=True))
        return tuple(guard.substitute(values) for guard in self.guards)

    def sum(self, body: Expr) -> Expr:
        return summation(self.indices, self.guards, body)


@immutable(eq=False)
class Symbol:
    """A declared name. Two symbols are equal only if they are the same object.

    `domain` covers the family's indices, then the shape's axes. A ragged size (`Y[i]`) has one too. A set's axes are
    its members' coordinates, a cone's axis is its dimension, and a function's axes are its argument's.
    """

    name: str
    role: Role
    domain: Domain = Domain()
    kind: Kind = REAL
    member_of: Expr | None = None  # `member(V)`: an integer in 1..V
    value: Any = None  # a constant: a rational, or nested tuples of them
    definition: Expr | None = None  # an abbreviation's entry at `domain.indices`
    written: Tree | None = field(default=None, repr=False)  # an abbreviation's body as the user wrote it
    span: Span | None = field(default=None, repr=False)
    # Symbols are ordered by when they were declared, so that no result depends on a name.
    serial: int = field(default_factory=_fresh_numbers.__next__, repr=False)
    _entry: list[Expr] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.definition is not None and not self.definition.real:
            hermitian = self.domain.rank == 2 and Array.of(self.definition, self.domain.inner).hermitian
            object.__setattr__(self, "kind", HERMITIAN if hermitian else COMPLEX)

    @property
    def unknown(self) -> bool:
        return self.role == "variable" or (self.definition is not None and self.definition.unknown)

    def with_kind(self, kind: Kind) -> Symbol:
        """Another symbol of this name."""
        return replace(self, kind=kind)

    @property
    def symmetric(self) -> bool:
        """In its last two indices; if it is complex, Hermitian."""
        return self.kind.symmetric

    @property
    def integral(self) -> bool:
        if self.member_of is not None or type(self.value) is int:
            return True
        if self.definition is not None:
            return self.definition.integral
        return self.kind.discrete

    @property
    def entry(self) -> Expr:
        """The entry at its own `domain.indices`."""
        if not self._entry:
            self._entry.append(self.at(*self.domain.entries))
        return self._entry[0]

    def at(self, *place: Expr) -> Expr:
        return Entry(self, place).expr

    def __repr__(self) -> str:
        return self.name


@immutable(eq=False)
class Digit(Symbol):
    """An index k over 1..m·n is a pair of indices, over 1..m and 1..n. This vector has one of the two at each k."""

    sizes: tuple[Expr, ...] = ()
    position: int = 0

    @staticmethod
    def pair(*sizes: Expr) -> tuple[Digit, ...]:
        if sizes not in _DIGITS:
            domain = Domain.of_shape(math.prod(sizes, start=ONE))
            _DIGITS[sizes] = tuple(
                Digit(f"digit{k + 1}", "digit", domain, member_of=size, sizes=sizes, position=k)
                for k, size in enumerate(sizes)
            )
        return _DIGITS[sizes]


_DIGITS: dict[tuple[Expr, ...], tuple[Digit, ...]] = {}


def _splits(*nodes: Node) -> Collection[tuple[Expr, ...]]:
    """The sizes of the digits in them."""
    return _DIGITS and {symbol.sizes for node in nodes for symbol in node.symbols if type(symbol) is Digit}


class Atom(Node):
    __slots__ = ("_expr",)
    _expr: Expr | None

    @property
    def expr(self) -> Expr:
        if self._expr is None:
            term = self._twin(Term, (0, None, frozenset(((self, 1),))))
            term.bound, term.guards, term.factors, term.atom = (), (), {self: 1}, self
            term._hints, term._tied, term._opening = (), False, None
            self._expr = term.times(1)
        return self._expr

    @property
    def term(self) -> Term:
        (term,) = self.expr.terms
        return term

    @property
    def contents(self) -> Expr:
        """Its value, without brackets."""
        return self.inner if isinstance(self, Group) else self.expr

    def map(self, change: Callable[[Expr], Expr]) -> Expr:
        """Rebuilt with `change` applied to each expression directly inside it."""
        raise NotImplementedError

    def barred(self) -> Atom:
        """Its complex conjugate. The imaginary unit has none that is an atom."""
        return Conjugated(self) if self.complex else self


class _ImaginaryUnit(Atom):
    __slots__ = ()

    def __init__(self) -> None:
        self._seal("1j", ())
        self.complex, self._expr = True, None

    def map(self, change: Callable[[Expr], Expr]) -> Expr:
        return self.expr

    def barred(self) -> Atom:
        return self

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        return 5

    def __repr__(self) -> str:
        return "1j"


IMAGINARY: Atom = _ImaginaryUnit()


class Conjugated(Atom):
    """The complex conjugate of an entry of a symbol or of a matrix function. Build one with `barred` or `conj`."""

    __slots__ = ("atom",)

    def __init__(self, atom: Atom) -> None:
        self.atom, self._expr = atom, None
        self._seal((atom, "bar"), (atom,))

    def map(self, change: Callable[[Expr], Expr]) -> Expr:
        return change(self.atom.expr).conj()

    def barred(self) -> Atom:
        return self.atom

    def _renamed(self, names: Renaming) -> Conjugated:
        return Conjugated(self.atom._renamed(names))

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        return hash((7, self.atom.outline(marks)))

    def __repr__(self) -> str:
        return f"conj({self.atom})"


class Index(Atom):
    """An index, which is also a number. It is equal only to itself. `hint` is the name to print, where it is free."""

    __slots__ = ("hint", "number")
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, number: int, hint: str) -> None:
        self.number, self.hint, self._expr = number, hint, None
        self._outline, self.complex = 0, False
        self.free, self.symbols, self.unknown, self.depth = frozenset((self,)), _NOTHING, False, 0

    @staticmethod
    def fresh(hint: str) -> Index:
        return Index(next(_fresh_numbers), hint)

    @staticmethod
    @functools.cache
    def numbered(number: int) -> Index:
        """The one that stands in this place of a canonical order. It has no hint: what binds it keeps that."""
        return Index(number, "")

    def map(self, change: Callable[[Expr], Expr]) -> Expr:
        return self.expr

    def _renamed(self, names: Renaming) -> Index:
        return names[self]

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        return 1

    def __repr__(self) -> str:
        return f"{self.hint}#{self.number}"


def _fresh_names(indices: Iterable[Index], hints: Iterable[str]) -> dict[Index, Index]:
    return dict(zip(indices, [Index(next(_fresh_numbers), hint) for hint in hints]))  # noqa: B905


def _hints_of(indices: Iterable[Index]) -> tuple[str, ...]:
    return tuple([index.hint for index in indices])


def _place_key(place: Sequence[Hashable], symmetric: bool) -> Hashable:
    return (*place[:-2], frozenset(place[-2:])) if symmetric else tuple(place)


def _index_outline(index: Index, marks: Mapping[Index, int]) -> int:
    """That of `index.expr`."""
    return hash((_ANY_INDEX, marks[index])) if index in marks else _ANY_INDEX


class Entry(Atom):
    """One scalar entry of a symbol: `place` has an expression for each index of the symbol's domain."""

    __slots__ = ("_picks", "_place", "symbol")

    def __init__(self, symbol: Symbol, place: tuple[Expr, ...]) -> None:
        self.symbol, self._place, self._expr = symbol, place, None
        # Most of a place is plain indices, which are renamed far more often than they are read as expressions.
        self._picks = picks = tuple([own if type(own := part.atom) is Index else part for part in place])
        self._seal((symbol, _place_key(picks, len(place) > 1 and symbol.kind.mirrored)), place, symbol)
        if symbol.kind.values == "complex":
            self.complex = not symbol.symmetric or place[-1] != place[-2]

    @property
    def place(self) -> tuple[Expr, ...]:
        if len(self._place) < len(self._picks):
            self._place = tuple([pick.expr if isinstance(pick, Index) else pick for pick in self._picks])
        return self._place

    def barred(self) -> Atom:
        if self.complex and self.symbol.symmetric:
            return Entry(self.symbol, (*self.place[:-2], self.place[-1], self.place[-2]))
        return super().barred()

    def map(self, change: Callable[[Expr], Expr]) -> Expr:
        return Entry(self.symbol, tuple(map(change, self.place))).expr

    def _renamed(self, names: Renaming) -> Entry:
        picks = tuple([names.get(own, own) if type(own) is Index else own.renamed(names) for own in self._picks])
        key = _place_key(picks, True) if len(picks) > 1 and self.symbol.kind.mirrored else picks
        twin = self._twin(Entry, (self.symbol, key), names)
        twin.symbol, twin._picks, twin._place, twin._expr = self.symbol, picks, (), None
        return twin

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        place = [_index_outline(own, marks) if type(own) is Index else own.outline(marks) for own in self._picks]
        return hash((_code(self.symbol.name), _place_key(place, self.symbol.kind.mirrored)))

    def __repr__(self) -> str:
        return f"{self.symbol.name}{list(self.place) if self.place else ''}"


class Group(Atom):
    """A bracketed expression that is not multiplied out: a denominator, a power's base, a factor with unknowns."""

    __slots__ = ("inner",)

    def __init__(self, inner: Expr) -> None:
        self.inner, self._expr = inner, None
        self._seal((inner,), (inner,))
        self.complex = self.complex and not inner.real

    def barred(self) -> Atom:
        return Group(self.inner.conj()) if self.complex else self

    def map(self, change: Callable[[Expr], Expr]) -> Expr:
        return grouped(change(self.inner))

    def _renamed(self, names: Renaming) -> Group:
        inner = self.inner._renamed(names)
        twin = self._twin(Group, (inner,), names)
        twin.inner, twin._expr = inner, None
        return twin

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        return hash((2, self.inner.outline(marks)))

    def __repr__(self) -> str:
        return f"({self.inner})"


class Array(Node):
    """A function's argument: a body over bound indices. A scalar has none, a matrix its row and its column."""

    __slots__ = ("_body", "_bound", "_guards", "_hints", "_opening", "_symmetric")

    def __init__(self, bound: tuple[Index, ...], hints: tuple[str, ...], guards: tuple[Guard, ...], body: Expr) -> None:
        self._bound, self._hints, self._guards, self._body = bound, hints, guards, body
        self._opening: tuple[Domain, Expr] | None = None
        self._symmetric: bool | None = None
        self._seal((bound, frozenset(guards), body), (*guards, body))
        if bound:
            self.free = self.free.difference(bound)
            self.depth = bound[-1].number

    @staticmethod
    def of(body: Expr, domain: Domain = Domain()) -> Array:  # noqa: B008
        if not domain.indices and not domain.guards:
            return Array((), (), (), body)
        guards = tuple(dict.fromkeys(guard for guard in domain.guards if guard.truth is not True))
        depth = max([body.depth, *(guard.depth for guard in guards)])
        names = {index: Index.numbered(k) for k, index in enumerate(domain.indices, depth + 1)}
        guards = tuple([guard.renamed(names) for guard in guards])
        return Array(tuple(names.values()), _hints_of(names), guards, body.renamed(names))

    @property
    def rank(self) -> int:
        return len(self._bound)

    @property
    def scalar(self) -> Expr:
        assert not self._bound, "the argument is not a scalar"
        return self._body

    @property
    def is_zero(self) -> bool:
        return not self._body

    def powers(self) -> Iterator[tuple[Atom, Rational]]:
        return self._body.powers()

    @property
    def symmetric(self) -> bool:
        """Whether it is a matrix that is plainly its own transpose. `prove.is_symmetric` tries harder."""
        if self._symmetric is None:
            domain, body = self.open()
            swap = dict(zip(domain.indices, domain.entries[::-1], strict=True))
            square = self.rank == 2 and {guard.substitute(swap) for guard in domain.guards} == set(domain.guards)
            self._symmetric = square and body.substitute(swap) == body
        return self._symmetric

    @property
    def real(self) -> bool:
        return not self.complex or self.open()[1].real

    @property
    def hermitian(self) -> bool:
        """Whether it is a matrix that is plainly its own conjugate transpose."""
        if not self.complex or self.rank != 2:
            return self.symmetric
        domain, body = self.open()
        return Array.of(body.conj(), Domain(domain.indices[::-1], domain.guards)) == self

    def open(self) -> tuple[Domain, Expr]:
        if not self._bound:
            return Domain((), self._guards), self._body
        names = _fresh_names(self._bound, self._hints)
        guards = tuple([guard.renamed(names) for guard in self._guards])
        return Domain(tuple(names.values()), guards, len(names)), self._body.renamed(names)

    def reopen(self, taken: frozenset[Index]) -> tuple[Domain, Expr]:
        """As `Term.reopen`."""
        if self._opening is None:
            self._opening = self.open()
        return self._opening if taken.isdisjoint(self._opening[0].indices) else self.open()

    def at(self, *place: Expr) -> Expr:
        return self._body.substitute(dict(zip(self._bound, place, strict=True)))

    def map(self, change: Callable[[Expr], Expr], guards_too: bool = False) -> Array:
        domain, body = self.open()
        if guards_too:
            domain = domain.map(change)
        return Array.of(change(body), domain)

    def _renamed(self, names: Renaming) -> Array:
        names = {old: new for old, new in names.items() if old in self.free}
        guards = tuple([guard.renamed(names) for guard in self._guards])
        return Array(self._bound, self._hints, guards, self._body.renamed(names))

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        return hash((self.rank, frozenset(g.outline(marks) for g in self._guards), self._body.outline(marks)))

    def __repr__(self) -> str:
        return f"<{self._body} for {self._bound} if {self._guards}>" if self._bound else repr(self._body)


class Head:
    """What the core knows of a function; `dualderive.functions` has the rest."""

    name: str

    def sign(self, call: Call, facts: Any) -> str:
        """What `facts` prove of the value: `positive`, `nonnegative`, `nonpositive` or nothing."""
        return ""

    def is_symmetric(self, arguments: tuple[Array, ...]) -> bool:
        """Whether a matrix-valued call is symmetric."""
        return False

    def is_complex(self, call: Call) -> bool:
        """Whether its value need not be real, given that an argument is `complex`."""
        return False

    def barred(self, call: Call) -> Atom:
        """The complex conjugate of such a value."""
        return Conjugated(call)

    def definiteness(self, call: Call, facts: Any) -> int:
        """2 if a matrix-valued call is proved positive definite, 1 if semidefinite, else 0."""
        return 0


class Call(Atom):
    """An opaque function of arrays. `place` picks an entry of a matrix-valued one.

    With a `scale` t it is the perspective t·f(u/t), closed at t = 0, where u is the first argument.
    `symbol` is the declaration of an abstract function.
    """

    __slots__ = ("arguments", "head", "place", "scale", "symbol")

    def __init__(
        self,
        head: Head,
        arguments: tuple[Array, ...],
        place: tuple[Expr, ...] = (),
        scale: Expr | None = None,
        symbol: Symbol | None = None,
    ) -> None:
        self.head, self.arguments, self.place, self.scale, self.symbol = head, arguments, place, scale, symbol
        self._expr = None
        key = (head.name, arguments, _place_key(place, bool(place) and head.is_symmetric(arguments)), scale, symbol)
        self._seal(key, (*arguments, *place, *([] if scale is None else [scale])), symbol)
        self.complex = self.complex and head.is_complex(self)

    def barred(self) -> Atom:
        return self.head.barred(self) if self.complex else self

    def with_arguments(self, arguments: Iterable[Array]) -> Call:
        return Call(self.head, tuple(arguments), self.place, self.scale, self.symbol)

    def with_first(self, argument: Array) -> Call:
        return self.with_arguments((argument, *self.arguments[1:]))

    def with_scale(self, scale: Expr | None) -> Call:
        return Call(self.head, self.arguments, self.place, scale, self.symbol)

    def map(self, change: Callable[[Expr], Expr], touches: Callable[[Node], bool] = lambda node: True) -> Expr:
        arguments = tuple(own.map(change, guards_too=True) if touches(own) else own for own in self.arguments)
        scale = None if self.scale is None else change(self.scale)
        return Call(self.head, arguments, tuple(map(change, self.place)), scale, self.symbol).expr

    def _renamed(self, names: Renaming) -> Call:
        arguments = tuple(argument.renamed(names) for argument in self.arguments)
        scale = None if self.scale is None else self.scale.renamed(names)
        return Call(self.head, arguments, tuple(part.renamed(names) for part in self.place), scale, self.symbol)

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        symmetric = bool(self.place) and self.head.is_symmetric(self.arguments)
        place = _place_key([part.outline(marks) for part in self.place], symmetric)
        scale = 0 if self.scale is None else self.scale.outline(marks)
        return hash((_code(self.head.name), tuple(a.outline(marks) for a in self.arguments), place, scale))

    def __repr__(self) -> str:
        scale = "" if self.scale is None else f"; scale {self.scale}"
        return f"{self.head.name}({', '.join(map(repr, self.arguments))}{scale}){list(self.place) or ''}"


GuardKind: TypeAlias = Literal[">=", ">", "==", "!=", "in", "not in", "or"]


class Guard(Node):
    """A condition on indices and data. Build one with `compare`, `between`, `member` or `either`.

    `>=`, `>`, `==` and `!=` compare `expr` with 0. `in` and `not in` ask whether `parts` (the family's indices, then
    the member's coordinates) are in the set `symbol`. `or` holds if all the guards of one of its `branches` do.
    """

    __slots__ = ("_bound_twins", "_parts", "_pattern", "branches", "end", "kind", "symbol")
    # Most guards are an end of a range: slope·(index - limit) >= 0, in whole numbers, with no index in the limit.
    # Those are renamed so often that their `parts` are made from a pattern's, and only if they are read.
    end: tuple[Index, int, Expr] | None
    _pattern: tuple[Index, Expr]
    _parts: tuple[Expr, ...] | None
    _bound_twins: dict[Index, Guard]  # the same end for each numbered index, shared by all that have the pattern

    def __init__(
        self,
        kind: GuardKind,
        parts: tuple[Expr, ...],
        symbol: Symbol | None = None,
        branches: tuple[tuple[Guard, ...], ...] = (),
    ) -> None:
        self.kind, self._parts, self.symbol, self.branches, self.end = kind, parts, symbol, branches, None
        if kind == ">=" and len((expr := parts[0]).free) == 1:
            (index,) = expr.free
            if (slope := expr.slope(index)) in (1, -1) and expr.integral:
                self.end, self._pattern = (index, int(slope), expr.solved_for(index)), (index, expr)
                self._bound_twins = {}
        sides = frozenset((parts[0], -parts[0])) if kind in ("==", "!=") else parts
        key = self.end or (kind, sides, symbol, frozenset(map(frozenset, branches)) if branches else None)
        self._seal(key, (*parts, *itertools.chain(*branches)) if branches else parts, symbol)

    @property
    def parts(self) -> tuple[Expr, ...]:
        if self._parts is None:
            assert self.end is not None
            self._parts = (self._pattern[1]._renamed({self._pattern[0]: self.end[0]}),)
        return self._parts

    @property
    def expr(self) -> Expr:
        return (self._parts or self.parts)[0]

    @property
    def truth(self) -> bool | None:
        """Its value, if that depends on nothing."""
        if self.kind == "or":
            if any(all(guard.truth for guard in branch) for branch in self.branches):
                return True
            return False if all(any(g.truth is False for g in branch) for branch in self.branches) else None
        if self.free or self.symbols or (number := self.expr.number) is None:
            return None
        return {">=": number >= 0, ">": number > 0, "==": number == 0, "!=": number != 0}[self.kind]

    def negated(self) -> tuple[Guard, ...]:
        """Guards that together hold exactly where this one fails."""
        if self.kind == "or":
            return tuple(g for branch in self.branches for g in either(*(guard.negated() for guard in branch)))
        if self.symbol:
            return (Guard("not in" if self.kind == "in" else "in", self.parts, self.symbol),)
        return (compare(self.expr, {">=": "<", ">": "<=", "==": "!=", "!=": "=="}[self.kind], ZERO),)

    def map(self, change: Callable[[Expr], Expr]) -> Guard:
        branches = tuple(tuple(guard.map(change) for guard in branch) for branch in self.branches)
        return Guard(self.kind, tuple(map(change, self.parts)), self.symbol, branches)

    def substitute(self, values: Mapping[Index, Expr]) -> Guard:
        if values.keys().isdisjoint(self.free):
            return self
        if self.end is not None:
            index, slope, limit = self.end
            if type(new := values[index].atom) is Index:
                return self._renamed({index: new})
            if (place := values[index].number) is not None and (end := limit.number) is not None:
                return Guard(">=", (constant(slope * (place - end)),))
        return self.map(lambda part: part.substitute(values))

    def _renamed(self, names: Renaming) -> Guard:
        if self.end is None:
            return self.map(lambda part: part.renamed(names))
        index, slope, limit = self.end
        if (twin := self._bound_twins.get(new := names[index])) is None:
            twin = self._twin(Guard, end := (new, slope, limit), names)
            twin.kind, twin._parts, twin.symbol, twin.branches = ">=", None, None, ()
            twin.end, twin._pattern, twin._bound_twins = end, self._pattern, self._bound_twins
            if not new.hint:
                self._bound_twins[new] = twin
        return twin

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        if self.end is not None and not marks:
            return hash((_code(">="), (self._pattern[1].outline(marks),), _NOTHING))
        parts = [part.outline(marks) for part in self.parts]
        if self.kind in ("==", "!="):
            parts = sorted((parts[0], (-self.expr).outline(marks)))
        branches = frozenset(frozenset(guard.outline(marks) for guard in branch) for branch in self.branches)
        return hash((_code(self.kind + (self.symbol.name if self.symbol else "")), tuple(parts), branches))

    def __repr__(self) -> str:
        if self.kind == "or":
            return " or ".join(map(repr, self.branches))
        return f"{self.parts} {self.kind} {self.symbol}" if self.symbol else f"{self.expr} {self.kind} 0"


def _pins(guards: Iterable[Guard]) -> dict[Index, Rational]:
    """The indices that these set to numbers, as in each term of a vector or a matrix that is written out."""
    pins = {}
    for guard in guards:
        if guard.kind == "==" and not guard.symbols and len(guard.free) == 1:
            (index,), terms = guard.free, guard.expr.terms
            if (slope := terms.get(index.term, 0)) in (1, -1) and len(terms) == 1 + (UNIT in terms):
                pins[index] = -slope * terms.get(UNIT, 0)
    return pins


def compare(left: Expr, relation: str, right: Expr) -> Guard:
    """The guard `left relation right`, for `<`, `<=`, `==`, `!=`, `>=` or `>`."""
    difference = right - left if relation in ("<", "<=") else left - right
    if relation in ("==", "!="):
        return Guard("==" if relation == "==" else "!=", (difference,))
    if relation in ("<=", ">="):
        return Guard(">=", (difference,))
    return Guard(">=", (difference - 1,)) if difference.integral else Guard(">", (difference,))


def between(first: Expr, value: Expr, last: Expr) -> tuple[Guard, Guard]:
    return compare(value, ">=", first), compare(value, "<=", last)


def member(subset: Symbol, *place: Expr) -> Guard:
    return Guard("in", place, subset)


def either(*branches: tuple[Guard, ...]) -> tuple[Guard, ...]:
    return branches[0] if len(branches) == 1 else (Guard("or", (), branches=branches),)


class Term(Node):
    """A closed product, without its coefficient. Only a term that binds nothing may be read in place."""

    __slots__ = ("_hints", "_opening", "_tied", "atom", "bound", "factors", "guards")
    atom: Atom | None  # the atom that it is, if it is nothing more

    def __init__(
        self,
        bound: tuple[Index, ...],
        guards: tuple[Guard, ...],
        factors: Mapping[Atom, Rational],
        hints: tuple[str, ...] = (),
        tied: bool = False,
    ) -> None:
        self.bound, self.guards, self.factors, self._hints = bound, guards, factors, hints
        self._opening: Product | None = None
        self._tied = tied  # its free indices decided how the bound ones are numbered
        self._seal(_term_key(bound, guards, factors), (*guards, *factors))
        self.atom = None
        if bound:
            self.free = self.free.difference(bound)
            self.depth = max([index.number for index in bound])
        elif len(factors) == 1 and not guards:
            ((atom, exponent),) = factors.items()
            self.atom = atom if exponent == 1 else None

    @property
    def expr(self) -> Expr:
        return self.times(1)

    def times(self, coefficient: Rational) -> Expr:
        """For one that is not 0."""
        expr = self._twin(Expr, None)
        expr.terms, expr._by_pin, expr.atom = {self: coefficient}, None, self.atom if coefficient == 1 else None
        return expr

    @property
    def has_plain_ranges(self) -> bool:
        """Whether it has no guards but the two ends of each of its sums."""
        ends = self.guards and [guard for guard in self.guards if guard.end and guard.end[0] in self.bound]
        return len(ends) == len(self.guards) == 2 * len(self.bound)

    @property
    def is_plain(self) -> bool:
        """Whether it is moreover a product of entries at plain indices."""
        return self.has_plain_ranges and all(
            type(atom) is Entry and {Index}.issuperset(map(type, atom._picks)) for atom in self.factors
        )

    def calls(self) -> Iterator[Call]:
        return (atom for atom, _ in _powers([self]) if isinstance(atom, Call))

    def open(self, coefficient: Rational = 1) -> Product:
        if not self.bound:
            return Product(coefficient, (), self.guards, self.factors)
        names = _fresh_names(self.bound, self._hints)
        guards = tuple([guard.renamed(names) for guard in self.guards])
        factors = {atom.renamed(names): exponent for atom, exponent in self.factors.items()}
        return Product(coefficient, tuple(names.values()), guards, factors)

    def reopen(self, taken: frozenset[Index]) -> Product:
        """With the same indices as last time, unless one is `taken`: then what was found out about them still serves.

        The caller must meet no other free index than those taken, and must bind these again before it hands them on.
        """
        if self._opening is None:
            self._opening = self.open()
        return self._opening if taken.isdisjoint(self._opening.indices) else self.open()

    def _renamed(self, names: Renaming, twins: Mapping[Guard, Guard] | None = None) -> Term:
        """`twins` has some guards as they are renamed."""
        if self.atom is not None:
            return self.atom._renamed(names).term
        if self.bound:
            names = {old: names[old] for old in self.free if old in names}
        own = self.open() if self._tied else self
        guards = tuple([(twins and twins.get(guard)) or guard.renamed(names) for guard in own.guards])
        factors = {atom.renamed(names): exponent for atom, exponent in own.factors.items()}
        if isinstance(own, Product):
            return Product(1, own.indices, guards, factors)._bound()
        twin = self._twin(Term, _term_key(self.bound, guards, factors), names)
        twin.bound, twin.guards, twin.factors = self.bound, guards, factors
        twin.atom, twin._hints, twin._tied, twin._opening = None, self._hints, False, None
        return twin

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        return _product_outline(self.guards, self.factors, marks)

    def __repr__(self) -> str:
        factors = [repr(atom) + (f"^{exponent}" if exponent != 1 else "") for atom, exponent in self.factors.items()]
        binder = f"Σ{list(self.bound)}" if self.bound else ""
        return binder + "".join(f"[{guard}]" for guard in self.guards) + ("·".join(factors) or "1")


def _powers(terms: Iterable[Term]) -> Iterator[tuple[Atom, Rational]]:
    for term in terms:
        for atom, exponent in term.factors.items():
            if exponent == 1 and type(atom) is Entry:
                continue
            yield (atom := atom.atom if isinstance(atom, Conjugated) else atom), exponent
            if isinstance(atom, Group):
                yield from _powers(atom.inner.terms)
            elif isinstance(atom, Call):
                for inner in (*[own._body for own in atom.arguments], atom.scale or ZERO):
                    yield from _powers(inner.terms)


def _term_key(bound: Sequence[Index], guards: Sequence[Guard], factors: Mapping[Atom, Rational]) -> Hashable:
    return len(bound), frozenset(guards) if guards else None, frozenset(factors.items())


def _product_outline(guards: Iterable[Guard], factors: Mapping[Atom, Rational], marks: Mapping[Index, int]) -> int:
    outlines = [guard.outline(marks) for guard in guards]
    outlines += [hash((atom.outline(marks), 2 * exponent + 1)) for atom, exponent in factors.items()]
    return hash(tuple(sorted(outlines)))


UNIT = Term((), (), {})


class Expr(Node):
    """A scalar: rational multiples of terms. Arithmetic multiplies out; `grouped` holds a factor together."""

    __slots__ = ("_by_pin", "atom", "terms")
    atom: Atom | None  # the atom that it is, if it is nothing more
    _by_pin: tuple[Index, dict[Rational | None, list[tuple[int, Term]]]] | None

    def __init__(self, terms: Mapping[Term, Rational]) -> None:
        self._seal(None, terms)
        self._hold(terms)

    def _hold(self, terms: Mapping[Term, Rational]) -> Expr:
        self.terms, self._by_pin, self.atom = terms, None, None
        if len(terms) == 1:
            ((term, coefficient),) = terms.items()
            if coefficient == 1:
                self.atom = term.atom
        return self

    def __hash__(self) -> int:
        """On demand, since most expressions are only steps towards others."""
        if not self._hash:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is Expr and self.terms == other.terms)

    @property
    def number(self) -> Rational | None:
        """Its value, if it is a plain number."""
        if self.symbols or self.free or len(self.terms) > 1:
            return None
        return self.terms.get(UNIT) if self.terms else 0

    def powers(self) -> Iterator[tuple[Atom, Rational]]:
        """The factors at every depth, but for plain entries. They are not opened, so ask them nothing about indices."""
        return _powers(self.terms)

    def calls(self) -> Iterator[Call]:
        """Those among its `powers`."""
        return (atom for atom, _ in _powers(self.terms) if isinstance(atom, Call))

    @property
    def integral(self) -> bool:
        return all(
            type(coefficient) is int
            and all(
                type(exponent) is int
                and exponent > 0
                and (isinstance(atom, Index) or (isinstance(atom, Entry) and atom.symbol.integral))
                for atom, exponent in term.factors.items()
            )
            for term, coefficient in self.terms.items()
        )

    @property
    def real(self) -> bool:
        """Whether it is plainly its own conjugate. `prove.is_real` tries harder."""
        return not self.complex or self.conj() == self

    def conj(self) -> Expr:
        if not self.complex:
            return self
        parts = []
        for own in self.products():
            number = -own.coefficient if IMAGINARY in own.factors else own.coefficient
            factors = {atom.barred(): exponent for atom, exponent in own.factors.items()}
            parts.append(Product(number, own.indices, own.guards, factors).close())
        return total(parts)

    def products(self) -> Iterator[Product]:
        """Each term, opened with fresh indices."""
        return map(Term.open, self.terms, self.terms.values())

    def where(self, keep: Callable[[Term], object]) -> Expr:
        kept = {term: coefficient for term, coefficient in self.terms.items() if keep(term)}
        return self if len(kept) == len(self.terms) else Expr(kept) if kept else ZERO

    def with_terms_replaced(self, values: Mapping[Term, Expr]) -> Expr:
        """With these in the places of some of its terms."""
        if not values:
            return self
        if len(self.terms) == 1:
            ((term, coefficient),) = self.terms.items()
            return values[term] * coefficient
        pairs: list[tuple[Term, Rational]] = []
        for term, coefficient in self.terms.items():
            pairs += (values[term] * coefficient).terms.items() if term in values else [(term, coefficient)]
        return _gathered(pairs)

    def map_products(self, change: Callable[[Product], Expr], which: Callable[[Term], object]) -> Expr:
        """With the chosen terms opened and changed. The others stay as they are, which spares binding them again."""
        values = {term: change(term.open(c)) for term, c in self.terms.items() if which(term)}
        return total([values[t] if t in values else t.times(c) for t, c in self.terms.items()]) if values else self

    def holding(self, symbol: Symbol) -> Expr:
        """The terms that mention the symbol."""
        return self.where(lambda term: symbol in term.symbols)

    def guarded(self, guards: Sequence[Guard]) -> Expr:
        """This where the guards hold, and 0 elsewhere."""
        return summation((), guards, self)

    def slope(self, index: Index) -> Rational | None:
        """The c in c·index + (terms without it), if it has that form."""
        own = index.term
        for term in self.terms:
            if index in term.free and term != own:
                return None
        return self.terms.get(own, 0)

    def solved_for(self, index: Index) -> Expr:
        """The index's value where this is 0, if its `slope` is 1 or -1."""
        slope = self.terms[index.term]
        rest = {term: -slope * c for term, c in self.terms.items() if index not in term.free}
        return ONE if rest == ONE.terms else Expr(rest)

    def substitute(self, values: Mapping[Index, Expr]) -> Expr:
        """With expressions in the place of free indices, all at once."""
        if isinstance(atom := self.atom, Index):
            return values.get(atom, self)
        if (replaced := values.keys()).isdisjoint(self.free):
            return self
        if (names := self._as_renaming(values)) is not None:
            return self._renamed(names)
        possible = self
        for index, value in values.items():
            if len(possible.terms) > _FEW_TERMS and (number := value.number) is not None:
                possible = possible._possible_at(index, number)
        return possible.rewrite(
            lambda node: not replaced.isdisjoint(node.free),
            lambda atom: values[atom] if isinstance(atom, Index) else None,
        )

    def _possible_at(self, index: Index, number: Rational) -> Expr:
        """Without the terms that pin the index elsewhere. They are sorted once, for all the entries that are read."""
        sorted_by, found = self._by_pin or (None, {})
        if sorted_by is not index:
            found = {}
            for position, term in enumerate(self.terms):
                found.setdefault(_pins(term.guards).get(index), []).append((position, term))
            self._by_pin = index, found
        return Expr({term: self.terms[term] for _, term in sorted([*found.get(None, ()), *found.get(number, ())])})

    def _as_renaming(self, values: Mapping[Index, Expr]) -> Renaming | None:
        """If the values only give indices new names, and the normal form does not depend on those."""
        names = {}
        for index in self.free:
            if not isinstance(new := values[index].atom if index in values else index, Index):
                return None
            names[index] = new
        plain = all(
            all(type(atom) is Entry and not atom.depth for atom in term.factors)
            and all(guard.kind == ">=" or (len(guard.free) == 1 and not term.bound) for guard in term.guards)
            for term in self.terms
        )
        return names if plain and len(set(names.values())) == len(names) and not _splits(self) else None

    def rewrite(self, touches: Callable[[Node], bool], replace: Callable[[Atom], Expr | None]) -> Expr:
        """Replaces atoms, outermost first, in the nodes that `touches` picks. `None` means: look inside it."""
        return _Rewriting(touches, replace).expr(self)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Expr | Rational) -> Expr:
        return total((self, other if isinstance(other, Expr) else constant(other)))

    def __radd__(self, other: Rational) -> Expr:
        return constant(other) + self

    def __neg__(self) -> Expr:
        return self._as_sum({term: -c for term, c in self.terms.items()}) if self.terms else self

    def __sub__(self, other: Expr | Rational) -> Expr:
        if not isinstance(other, Expr):
            return self + -other if other else self
        if not (self.terms and other.terms):
            return -other if other.terms else self
        return _gathered([*self.terms.items(), *[(term, -c) for term, c in other.terms.items()]])

    def __rsub__(self, other: Rational) -> Expr:
        return constant(other) - self

    def __mul__(self, other: Expr | Rational) -> Expr:
        number = other.number if isinstance(other, Expr) else other
        if number is not None:
            if number == 1:
                return self
            return self._as_sum({t: _reduced(c * number) for t, c in self.terms.items()}) if number else ZERO
        assert isinstance(other, Expr)
        if (number := self.number) is not None:
            return other * number
        rights = list(other.products())
        if len(self.terms) * len(rights) <= _FEW_TERMS:
            return total([(left * right).close() for left in self.products() for right in rights])
        parts, pinned = [], [(right, _pins(right.guards).items()) for right in rights]
        for left in self.products():
            pins = _pins(left.guards)
            meeting = (right for right, own in pinned if not pins or all(pins.get(i, at) == at for i, at in own))
            parts += [(left * right).close() for right in meeting]
        return total(parts)

    def __rmul__(self, other: Rational) -> Expr:
        return self * other

    def __truediv__(self, other: Expr | Rational) -> Expr:
        """Division by parameters. `linear.quotient` also cancels a common factor."""
        if number := other.number if isinstance(other, Expr) else other:
            return self * (number if number in (1, -1) else Fraction(1, number))
        if not isinstance(other, Expr):
            raise ZeroDivisionError
        if len(other.terms) == 1:
            ((term, coefficient),) = other.terms.items()
            if not term.bound and not term.guards:
                # Factor by factor, so that a bracket cancels before it can be multiplied out.
                inverse = Product(Fraction(1) / coefficient, (), (), {a: -e for a, e in term.factors.items()})
                return total((product * inverse).close() for product in self.products())
        return self * other**-1

    def __pow__(self, exponent: Rational) -> Expr:
        """A power that multiplies nothing out. With unknowns it must be a whole positive one: the rest are calls."""
        exponent = _reduced(exponent)
        if exponent in (0, 1):
            return self if exponent else ONE
        if not self.terms and exponent > 0:
            return ZERO
        if len(self.terms) == 1:
            ((term, coefficient),) = self.terms.items()
            whole = type(exponent) is int
            plain = not term.bound and (exponent > 0 or not term.guards)
            if plain and (whole or (coefficient > 0 and all(map(_plainly_nonnegative, term.factors)))):
                factors = {atom: _reduced(power * exponent) for atom, power in term.factors.items()}
                return _number_power(coefficient, exponent) * Product(1, (), term.guards, factors).close()
        base = self.atom if isinstance(self.atom, Group) else Group(self)
        return Expr({Term((), (), {base: exponent}): 1})

    def _renamed(self, names: Renaming) -> Expr:
        if self.atom is not None:
            return self.atom._renamed(names).expr
        if len(self.terms) <= _FEW_TERMS:
            return self._as_sum({t.renamed(names) if t.free else t: c for t, c in self.terms.items()}, names)
        # The terms of a matrix that is written out share a few guards.
        shared = dict.fromkeys([guard for term in self.terms if not term.bound for guard in term.guards])
        twins, touched = {guard: guard.renamed(names) for guard in shared}, names.keys()
        renamed = (
            t if touched.isdisjoint(t.free) else t._renamed(names, None if t.bound else twins) for t in self.terms
        )
        return self._as_sum(dict(zip(renamed, self.terms.values(), strict=True)), names)

    def _outlined(self, marks: Mapping[Index, int]) -> int:
        return hash(tuple(sorted(hash((term.outline(marks), 2 * c + 1)) for term, c in self.terms.items())))

    def __repr__(self) -> str:
        parts = [str(c) if term == UNIT else repr(term) if c == 1 else f"{c}·{term}" for term, c in self.terms.items()]
        return " + ".join(parts) or "0"


class _Rewriting:
    def __init__(self, touches: Callable[[Node], bool], replace: Callable[[Atom], Expr | None]) -> None:
        self._touches, self._replace = touches, replace
        self._guards: dict[Guard, Guard] = {}  # the terms of a matrix that is written out share a few

    def expr(self, expr: Expr) -> Expr:
        if not self._touches(expr):
            return expr
        return expr.with_terms_replaced({term: self._term(term) for term in expr.terms if self._touches(term)})

    def _term(self, term: Term) -> Expr:
        if term.atom is not None:
            return self._atom(term.atom)
        opened = term.open()
        guards = [self._guard(guard) if self._touches(guard) else guard for guard in opened.guards]
        if any(guard.truth is False for guard in guards):
            return ZERO
        powers = [(self._atom(atom), exponent) for atom, exponent in opened.factors.items()]
        return summation(opened.indices, guards, product_of_powers(powers))

    def _atom(self, atom: Atom) -> Expr:
        if not self._touches(atom):
            return atom.expr
        if (value := self._replace(atom)) is not None:
            return value
        return atom.map(self.expr, self._touches) if isinstance(atom, Call) else atom.map(self.expr)

    def _guard(self, guard: Guard) -> Guard:
        if guard not in self._guards or guard.depth:
            self._guards[guard] = guard.map(self.expr)
        return self._guards[guard]


ZERO = Expr({})
ONE = Expr({UNIT: 1})
_ANY_INDEX = Index.numbered(1).expr.outline({})


def constant(number: Rational) -> Expr:
    return UNIT.times(_reduced(number)) if number else ZERO


def total(parts: Iterable[Expr]) -> Expr:
    """The sum of many expressions, in linear time."""
    present = [part for part in parts if part.terms]
    if len(present) < 2:
        return present[0] if present else ZERO
    return _gathered([pair for part in present for pair in part.terms.items()])


def _gathered(pairs: Sequence[tuple[Term, Rational]]) -> Expr:
    if len(terms := dict(pairs)) == len(pairs):
        return Expr(terms)
    terms = dict.fromkeys(terms, 0)
    for term, coefficient in pairs:
        terms[term] += coefficient
    return Expr({term: _reduced(coefficient) for term, coefficient in terms.items() if coefficient})


def product_of_powers(powers: Iterable[tuple[Expr, Rational]]) -> Expr:
    """Multiplied out from the left. A run of entries is taken at once, so a long product takes linear time."""
    product, run = ONE, dict[Atom, Rational]()
    for base, exponent in powers:
        if type(atom := base.atom) is Entry and atom not in run and type(exponent) is int:
            run[atom] = exponent
            continue
        if run:
            product, run = product * Product(1, (), (), run).close(), {}
        product *= base**exponent
    return product * Product(1, (), (), run).close() if run else product


def grouped(expr: Expr) -> Expr:
    """The same value, as one factor if it has unknowns and is a sum."""
    is_sum = len(expr.terms) > 1 or any(term.bound for term in expr.terms)
    return Group(expr).expr if is_sum and expr.unknown else expr


def summation(indices: Sequence[Index], guards: Sequence[Guard], body: Expr) -> Expr:
    """The sum of `body` over the values of `indices` that meet the guards."""
    if not (indices or guards) or not body:
        return body
    indices, guards = tuple(indices), tuple(guards)
    opened = body.products()
    return total([Product(p.coefficient, indices + p.indices, guards + p.guards, p.factors).close() for p in opened])


def _plainly_nonnegative(atom: Atom) -> bool:
    if isinstance(atom, Group):
        return (atom.inner.number or 0) > 0
    return isinstance(atom, Entry) and 1 in atom.symbol.kind.signs


def _number_power(base: Rational, exponent: Rational) -> Expr:
    if base == 1:
        return ONE
    if type(exponent) is int:
        return constant(Fraction(base) ** int(exponent))
    parts = (base.numerator, base.denominator)
    if max(parts) < 2**200:
        root = Fraction(*(round(part ** (1 / exponent.denominator)) for part in parts))
        if root == 1 or exponent.denominator > 200:
            root = Fraction(0)
        if root**exponent.denominator == base:
            return constant(root**exponent.numerator)
    return Expr({Term((), (), {Group(constant(base)): exponent}): 1})


@immutable
class Product:
    """An opened term: coefficient · Σ_indices [guards] · Π factor^exponent."""

    coefficient: Rational
    indices: tuple[Index, ...]
    guards: tuple[Guard, ...]
    factors: Mapping[Atom, Rational]

    @property
    def domain(self) -> Domain:
        return Domain(self.indices, self.guards)

    @property
    def body(self) -> Expr:
        """The coefficient times the factors, with the indices free and no guards."""
        return Product(self.coefficient, (), (), self.factors).close()

    @property
    def data(self) -> Expr:
        """The product of its factors that hold no unknown."""
        return Product(1, (), (), {atom: k for atom, k in self.factors.items() if not atom.unknown}).close()

    def map(self, change: Callable[[Atom], Expr]) -> Expr:
        """Closed, with each factor's base changed."""
        powers = (change(atom) ** exponent for atom, exponent in self.factors.items())
        return self.domain.sum(math.prod(powers, start=constant(self.coefficient)))

    def without(self, *atoms: Atom) -> Product:
        """With one power of each atom taken out."""
        factors = dict(self.factors)
        for atom in atoms:
            factors[atom] -= 1
        return Product(self.coefficient, self.indices, self.guards, {a: e for a, e in factors.items() if e})

    def __mul__(self, other: Product) -> Product:
        factors = dict(self.factors)
        for atom, exponent in other.factors.items():
            factors[atom] = _reduced(factors[atom] + exponent) if atom in factors else exponent
        coefficient = _reduced(self.coefficient * other.coefficient)
        return Product(coefficient, self.indices + other.indices, self.guards + other.guards, factors)

    def close(self) -> Expr:
        """The normal form: equations solved, constant sums counted, bound indices numbered canonically."""
        if not self.guards and len(self.factors) == 1 and not self.indices:
            ((atom, exponent),) = self.factors.items()
            if exponent == 1 and not isinstance(atom, Group):
                return atom.expr * self.coefficient
        guards = _merged_guards(self.guards) if self.guards else ()
        if guards is None or not self.coefficient:
            return ZERO
        factors: dict[Atom, Rational] = {}
        loose = []
        for atom, exponent in self.factors.items():
            if atom is IMAGINARY and exponent not in (0, 1):
                number = -self.coefficient if exponent % 4 > 1 else self.coefficient
                return Product(number, self.indices, guards, {**self.factors, atom: exponent % 2}).close()
            if isinstance(atom, Entry) and atom.symbol.kind.values == "sign" and type(exponent) is int:
                exponent = exponent if atom.unknown else exponent % 2
            if isinstance(atom, Group) and not atom.unknown and _opens(atom, exponent):
                loose.append(atom.inner**exponent)
            elif exponent:
                factors[atom] = exponent
        if loose:
            body = math.prod(loose, start=Expr({Term((), (), factors): self.coefficient}))
            return summation(self.indices, guards, body)
        if not self.indices and not guards:
            return Term((), (), factors).times(self.coefficient)
        tidied = Product(self.coefficient, self.indices, guards, factors)
        if guards and (reduced := tidied._with_an_equation_solved()) is not None:
            return reduced
        if _DIGITS and guards and (reduced := tidied._with_digits_resolved()) is not None:
            return reduced
        if not self.indices:
            return Term((), guards, factors).times(self.coefficient)
        counted = tidied._with_an_index_counted()
        return tidied._bound().times(self.coefficient) if counted is None else counted

    def _with_an_equation_solved(self) -> Expr | None:
        equations = [guard for guard in self.guards if guard.kind == "=="]
        if not equations:
            return None
        choices = [(index, guard) for index in reversed(self.indices) for guard in equations if index in guard.free]
        # A free index is replaced too, always the newest, so that [i == j]·x[j] and [i == j]·x[i] are one term.
        for guard in equations:
            if guard.free and guard.free.isdisjoint(self.indices):
                newest = max(guard.free, key=lambda index: index.number)
                if any(newest in node.free and node is not guard for node in (*self.guards, *self.factors)):
                    choices.append((newest, guard))
        for index, guard in choices:
            if guard.expr.integral and (slope := guard.expr.slope(index)) in (1, -1):
                assert slope is not None
                values = {index: index.expr - guard.expr * slope}
                guards = [other.substitute(values) for other in self.guards if other is not guard]
                if any(other.truth is False for other in guards):
                    return ZERO
                others = [other for other in self.indices if other != index]
                kept = [] if index in self.indices else [guard]
                return summation(others, [*kept, *guards], self.body.substitute(values))
        return None

    def _with_digits_resolved(self) -> Expr | None:
        """Indices with equal digits are equal, and a sum that sees its index only by digits is a sum over those."""
        splits = _splits(*self.guards, *self.factors)
        for digits in [own for sizes, own in _DIGITS.items() if sizes in splits] if splits else ():
            for guard in (own for own in self.guards if own.kind == "==" and digits[0] in own.symbols):
                sides = [
                    a.place[0] for t in guard.expr.terms if isinstance(a := t.atom, Entry) and a.symbol is digits[0]
                ]
                same = {compare(own.at(sides[0]), "==", own.at(sides[1])) for own in digits} if sides[1:] else None
                if same and same <= set(self.guards):
                    guards = (*(own for own in self.guards if own not in same), compare(sides[0], "==", sides[1]))
                    return replace(self, guards=guards).close()
            for index in self.indices:
                whole = digits[0].domain.guards_at((index.expr,))
                if not set(whole) <= set(self.guards):
                    continue
                box = Domain.of_shape(*digits[0].sizes, hints=index.hint * len(digits))
                values = {Entry(own, (index.expr,)): part for own, part in zip(digits, box.entries, strict=True)}
                indices, others = (
                    tuple(i for i in self.indices if i != index),
                    [g for g in self.guards if g not in whole],
                )

                def by_digits(expr: Expr) -> Expr:
                    return expr.rewrite(lambda node: index in node.free, values.get)  # type: ignore[arg-type]  # noqa: B023

                body, tests = by_digits(self.body), [own.map(by_digits) for own in others]
                if not any(index in node.free for node in (body, *tests)):
                    return summation((*indices, *box.indices), (*tests, *box.guards), body)
        return None

    def _with_an_index_counted(self) -> Expr | None:
        used = _NOTHING.union(*[atom.free for atom in self.factors])
        for index in self.indices:
            if index in used:
                continue
            own = [guard for guard in self.guards if index in guard.free]
            if len(own) == 2 and {g.expr.slope(index) if g.kind == ">=" else 0 for g in own} == {1, -1}:
                count = own[0].expr + own[1].expr + 1
                sizes = [(term.atom, c) for term, c in count.terms.items() if term != UNIT]
                of_sizes = all(isinstance(a, Entry) and a.symbol.kind.strict and c > 0 for a, c in sizes)
                # 0·log(x) keeps the domain x >= 0, which an empty sum of log(x) does not have.
                least = any(
                    not isinstance(atom, Entry | Index)
                    or (k < 0 and not (isinstance(atom, Entry) and atom.symbol.kind.nonzero))
                    for atom, k in self.factors.items()
                )
                if of_sizes and count.integral and sum(count.terms.values()) >= least:
                    others = [other for other in self.indices if other != index]
                    return summation(others, [g for g in self.guards if g not in own], count * self.body)
        return None

    def _in_order_of_roles(self) -> tuple[list[Index], bool]:
        """The indices by the roles they play, and whether free ones had to break a tie. After those, anything may."""
        indices, places = self.indices, {index: k for k, index in enumerate(self.indices)}
        holding: list[tuple[list[Guard], dict[Atom, Rational]]] = [([], {}) for _ in indices]
        for guard in self.guards:
            for index in guard.free:
                if index in places:
                    holding[places[index]][0].append(guard)
        for atom, exponent in self.factors.items():
            for index in atom.free:
                if index in places:
                    holding[places[index]][1][atom] = exponent
        order: list[int] = []
        waiting, roles = list(range(len(indices))), [0] * len(indices)
        marks: dict[Index, int] = {}
        stale, tied = waiting, False
        while len(waiting) > 1:
            for k in stale:
                marks[indices[k]] = 2
                roles[k] = _product_outline(*holding[k], marks)
                del marks[indices[k]]
            waiting.sort(key=roles.__getitem__)
            counts = Counter(map(roles.__getitem__, waiting))
            if len(counts) == len(waiting):
                break
            # An index whose role is its own goes first: marking it may break its neighbours' ties.
            rarest = min(counts, key=counts.__getitem__)
            nodes = () if tied or counts[rarest] == 1 else (*self.guards, *self.factors)
            if free := {i: hash((i.number, not i.hint)) for node in nodes for i in node.free if i not in places}:
                marks, stale, tied = marks | free, waiting, True
                continue
            order.append(waiting.pop(bisect_left(waiting, rarest, key=roles.__getitem__)))
            marks[indices[order[-1]]] = 2 + len(order)
            near = _NOTHING.union(*[node.free for part in holding[order[-1]] for node in part])
            stale = [places[index] for index in near if index in places and index not in marks]
        return [indices[k] for k in order + waiting], tied

    def _bound(self) -> Term:
        """With its indices numbered canonically."""
        order, tied = self._in_order_of_roles() if len(self.indices) > 1 else (list(self.indices), False)
        depth = max([node.depth for node in (*self.guards, *self.factors)], default=0)
        names = {index: Index.numbered(k) for k, index in enumerate(order, depth + 1)}
        guards = tuple([guard.renamed(names) for guard in self.guards])
        factors = {atom.renamed(names): exponent for atom, exponent in self.factors.items()}
        return Term(tuple(names[index] for index in self.indices), guards, factors, _hints_of(self.indices), tied)


def _opens(group: Group, exponent: Rational) -> bool:
    """Whether a power of bracketed parameters needs its brackets no longer."""
    if type(exponent) is not int:
        return False
    terms = group.inner.terms
    return exponent == 1 or (len(terms) == 1 and not any(term.bound or term.guards for term in terms))


def _merged_guards(guards: Sequence[Guard]) -> tuple[Guard, ...] | None:
    """Without repeats and weaker bounds, opposite bounds that meet as an equation; None if they contradict."""
    # Comparisons have a bearing on each other only if they speak of the same things.
    subjects = {(guard.free, guard.symbols) for guard in guards if guard.kind in (">=", "==") and guard.free}
    if len(subjects) == len(guards):
        return tuple(guards)
    kept: dict[Hashable, Guard] = {}
    for guard in guards:
        if (truth := guard.truth) is not None:
            if not truth:
                return None
        elif guard.kind != ">=":
            kept[guard] = guard
        else:
            terms = guard.expr.terms
            direction = frozenset(item for item in terms.items() if item[0] != UNIT)
            if direction not in kept or terms.get(UNIT, 0) < kept[direction].expr.terms.get(UNIT, 0):
                kept[direction] = guard
    for key, guard in list(kept.items()):
        if key not in kept:
            continue
        if not isinstance(key, frozenset):
            if guard.kind in ("!=", "not in") and guard.negated()[0] in kept:
                return None
        elif (opposite_key := frozenset((term, -c) for term, c in key)) in kept:
            room = guard.expr.terms.get(UNIT, 0) + kept[opposite_key].expr.terms.get(UNIT, 0)
            if room < 0:
                return None
            if room == 0:
                kept[key] = Guard("==", guard.parts)
                del kept[opposite_key]
    return tuple(dict.fromkeys(kept.values()))
