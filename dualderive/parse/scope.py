"""What names mean at one place in a problem, and what is known there."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace

from dualderive.errors import Diagnostic, InputError, Span
from dualderive.expr import Call, Constraint, Domain, Expr, Family, Guard, Index, Symbol
from dualderive.expr.kinds import SIZE, Kind
from dualderive.expr.linear import atoms, inline, is_unknown
from dualderive.functions import function_of
from dualderive.immutable import immutable, mutable
from dualderive.parse import limits
from dualderive.parse.report import AlreadyReported, Report
from dualderive.parse.values import Value
from dualderive.prove import Facts, satisfied
from dualderive.syntax import Tree

_OPPOSITE = {"<=": ">", ">=": "<", "<": ">=", ">": "<=", "==": "!=", "!=": "=="}


class Names:
    """The symbols of a problem. Each is declared when it is first needed, so declarations may come in any order."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.symbols: dict[str, Symbol] = {}  # each after those that it mentions
        self.waiting: dict[str, Callable[[], Symbol]] = {}
        self.refused: set[str] = set()
        self.ragged: set[Symbol] = set()  # sizes with one index, whose range is known only from their uses
        self.rows: set[str] = set()  # abbreviations of row vectors
        self.is_size: Callable[[str], bool] = lambda name: False  # of a name that nothing has introduced yet
        self._in_progress: list[str] = []

    def __contains__(self, name: object) -> bool:
        return name in self.symbols or name in self.waiting or name in self.refused

    def find(self, name: str, span: Span | None) -> Symbol | None:
        if name in self.waiting:
            if name in self._in_progress:
                circle = " -> ".join([*self._in_progress[self._in_progress.index(name) :], name])
                raise InputError(f"`{name}` is defined in terms of itself: {circle}", span, "break the circle")
            if len(self._in_progress) >= limits.DEEPEST_BRACKETS:
                raise limits.too_deep(span, "declarations that use later ones")
            self._in_progress.append(name)
            with self.report.attempt():
                self.symbols[name] = self.waiting[name]()
            del self.waiting[self._in_progress.pop()]
            if name not in self.symbols:
                self.refused.add(name)
        if name in self.refused:
            raise AlreadyReported
        return self.symbols.get(name)

    def add_size(self, name: str, domain: Domain, span: Span | None) -> Symbol:
        self.symbols[name] = Symbol(name, "size", domain, SIZE, span=span)
        self.ragged.update([self.symbols[name]] * (len(domain.indices) == 1))
        return self.symbols[name]


@mutable
class Context:
    """What the whole problem shares while it is read."""

    names: Names
    allowance: limits.Allowance
    evaluate: Callable[[Tree, Scope], Value]
    facts: Facts = field(default_factory=Facts)
    vanished: list[Family] = field(default_factory=list)
    # Checks that wait for the assumptions, which cannot be read before the declarations. None once they are read.
    postponed: list[Callable[[], None]] | None = field(default_factory=list)
    # What a written-out problem asks for over and over: entries at numbers, shapes, and scalars' descriptions.
    entries: dict[tuple[Symbol, tuple[Tree, ...]], Expr] = field(default_factory=dict)
    shapes: dict[Symbol, tuple[Expr, ...] | None] = field(default_factory=dict)
    scalars: dict[str, Kind] = field(default_factory=dict)
    # While a problem's constraints are read: the checks that wait for them all.
    owed: list[Callable[[Sequence[Constraint]], None]] | None = None
    depth: int = 0
    trusted: bool = True  # no assumption was refused, so what is not proved is worth a complaint
    loose_guards: bool = False  # the entry being read may have guards that always or never hold

    def assume(self, constraint: Constraint) -> None:
        self.facts = self.facts.assuming([constraint])

    def once_assumed(self, check: Callable[[], None], first: bool = False) -> None:
        if self.postponed is None:
            check()
        else:
            self.postponed.insert(0 if first else len(self.postponed), check)

    def settle(self, trusted: bool) -> None:
        checks, self.postponed, self.trusted = self.postponed or [], None, trusted
        for check in checks:
            with self.names.report.attempt():
                check()


@immutable
class Scope:
    context: Context
    indices: Mapping[str, Index] = field(default_factory=dict)
    domain: Domain = field(default_factory=Domain)  # the indices in force, with their ranges and conditions
    ranges: tuple[Guard, ...] = ()  # the guards that are not conditions
    sizing: bool = False  # a name that is not declared is a size
    is_later: Callable[[str], bool] = lambda name: False  # of an abbreviation that is not defined yet

    @property
    def facts(self) -> Facts:
        return self.context.facts.given(self.domain.guards)

    def value(self, tree: Tree) -> Value:
        return self.context.evaluate(tree, self)

    def values(self, trees: Sequence[Tree]) -> list[Value]:
        """The terms of a sum or the sides of a relation, whose errors do not follow from one another."""
        found: list[Value] = []
        errors: list[Diagnostic] = []
        for tree in trees:
            try:
                found.append(self.context.evaluate(tree, self))
            except limits.TooLarge:
                raise
            except InputError as error:
                errors += error.diagnostics
                if len(errors) >= limits.MOST_ERRORS:
                    break
        if errors:
            first, *more = {error.message: error for error in reversed(errors)}.values()
            raise InputError(first.message, first.span, first.hint, more)
        return found

    def knows(self, name: str) -> bool:
        return name in self.context.names or self.context.names.is_size(name)

    def given(self, guards: Sequence[Guard]) -> Scope:
        return replace(self, domain=Domain(self.domain.indices, (*self.domain.guards, *guards))) if guards else self

    def binding(self, domain: Domain, names: Sequence[str] = ()) -> Scope:
        indices = {**self.indices, **dict(zip(names, domain.indices, strict=False))}
        inside = (self.domain * domain).with_rank(0)
        return replace(self, indices=indices, domain=inside, ranges=self.ranges + domain.guards)

    def with_sizing(self, sizing: bool) -> Scope:
        return self if sizing == self.sizing else replace(self, sizing=sizing)

    def refutes(self, constraint: Constraint) -> bool:
        """Whether it is proved to fail at every index, in a place that is not proved empty."""
        if not constraint.entrywise:
            return False
        opposite = replace(constraint, relation=_OPPOSITE[constraint.relation])
        return self.facts.satisfies(opposite) and not self.facts.given(constraint.domain.guards).impossible()

    def require(self, constraint: Constraint, complaint: InputError) -> None:
        """Makes an assumption of what the problem needs in order to mean anything, unless it is proved."""

        def check() -> None:
            if satisfied(constraint, self.facts):
                return
            if self.refutes(constraint):
                raise complaint
            free = constraint.left.free | constraint.right.free
            fixed = Domain((), tuple(guard for guard in self.domain.guards if not guard.free))
            self.context.assume(constraint.within(self.domain if free else fixed))

        self.context.once_assumed(check, first=True)

    def note_vanished(self, expr: Expr, axes: Domain) -> None:
        """Keeps the domains of the calls in an expression that has cancelled or been multiplied by 0."""
        if expr.unknown:
            for atom, around in atoms(inline(expr, is_unknown), self.domain * axes):
                if isinstance(atom, Call) and atom.unknown and function_of(atom).domain(atom):
                    self.context.vanished.append(Family(around.with_rank(0), atom.expr))

    def finished(self, body: Expr, axes: Domain, span: Span | None, copies: int = 1) -> Expr:
        """The body of an objective, an abbreviation or one side of a relation, checked against the limits."""
        self.context.allowance.check(body, span, copies)
        return self.facts.given(axes.guards).prune(body) if self.context.loose_guards else body
