"""Names for the multipliers and variables that the engine brings in."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterable, Iterator, Sequence

from dualderive.expr import Constraint, Domain, Symbol
from dualderive.expr.kinds import REAL, Kind
from dualderive.model.problem import Problem

# By role, in the order that textbooks reach for them.
CHOICES = {
    "inequality": "lambda mu alpha beta gamma kappa rho sigma omega",
    "equality": "nu eta theta pi tau zeta phi psi",
    "matrix": "Z W Y S U V Lambda Theta Gamma",
    "cone": "y z s u",
    "row": "y u v w",
    "variable": "y z u s r t v q",
    "matrix variable": "Y U V M S",
    "bound": "t s r tau",
    "weights": "alpha beta gamma mu kappa rho",
    "price": "mu nu eta beta rho",
    "slope": "nu u z eta theta zeta phi psi omega v",
    "point": "z u s v",
    "copy": "u z v s",
    "conjugate": "y v u s z",
    "total": "d W D w",
    "residual": "r s q v",
    "linear part": "q r s c v",
    "quadratic part": "H P Q M",
}
_MOST_LETTERS = 4


def numbered(stem: str, first: int = 1) -> Iterator[str]:
    return (f"{stem}{number}" for number in itertools.count(first))


class Namer:
    def __init__(self, problem: Problem) -> None:
        domains = [symbol.domain for symbol in problem.symbols] + [c.domain for c in problem.constraints]
        indices = {index.hint for domain in domains for index in domain.outer.indices}
        named = {constraint.name for constraint in problem.constraints if constraint.name}
        named |= {symbol.name for symbol in problem.origin.symbols} if problem.origin else set()
        self._taken = set(map(_spelling, {symbol.name for symbol in problem.symbols} | indices | named))

    def copy(self) -> Namer:
        twin = copy.copy(self)
        twin._taken = set(self._taken)
        return twin

    def free(self, name: str) -> bool:
        return _spelling(name) not in self._taken

    def take(self, candidates: Iterable[str]) -> str:
        name = next(filter(self.free, candidates))
        self._taken.add(_spelling(name))
        return name

    def pick(self, role: str) -> str:
        letters = CHOICES[role].split()
        return self.take(itertools.chain(letters, numbered(letters[0])))

    def series(self, stems: Iterable[str], suffixes: Sequence[object]) -> list[str]:
        """One stem with each suffix."""
        stems = list(stems)
        longer = (f"{stems[0]}{letter * k}" for k in itertools.count(1) for letter in "abc")
        stem = next(s for s in itertools.chain(stems, longer) if all(self.free(f"{s}{end}") for end in suffixes))
        return [self.take([f"{stem}{suffix}"]) for suffix in suffixes]

    def numbered(self, role: str, count: int) -> list[str]:
        letters = CHOICES[role].split()
        names = self.series([*filter(self.free, letters), *letters], range(1, count + 1))
        self._taken.add(names[0][:-1])
        return names

    def variable(self, role: str, domain: Domain, kind: Kind = REAL) -> Symbol:
        if domain.rank == 2:
            role = "matrix variable" if role in ("variable", "bound") else "matrix"
        return Symbol(self.pick(role), "variable", domain, kind)


def _spelling(name: str) -> str:
    """`lambda1` and `lambda_1` are typeset alike."""
    return name.replace("_", "")


def _role(constraint: Constraint) -> str:
    if constraint.cone is not None:
        return "cone"
    return "matrix" if constraint.domain.rank == 2 else "equality" if constraint.is_equation else "inequality"


def is_sign_bound(constraint: Constraint) -> bool:
    if abs(len(constraint.left.terms) - len(constraint.right.terms)) > 1:
        return False  # without subtracting a long row's sides
    excess = constraint.excess
    return len(excess.terms) == 1 and excess.unknown and not constraint.is_equation


def multiplier_names(problem: Problem, namer: Namer | None = None, as_rows: bool = False) -> tuple[str | None, ...]:
    """One for each constraint; None for a kept one. `as_rows` numbers them as a linear program's rows."""
    namer = namer or Namer(problem)
    priced = [(k, c) for k, c in enumerate(problem.constraints) if not c.kept]
    names: dict[int, str] = {}
    sharing: dict[str, list[int]] = {}
    for k, constraint in priced:
        if constraint.name:
            sharing.setdefault(constraint.name, []).append(k)
    for name, own in sharing.items():
        names |= zip(own, [name] if len(own) == 1 else namer.series([name], range(1, len(own) + 1)), strict=True)
    unnamed = [(k, c) for k, c in priced if not c.name]
    roles: dict[tuple[str, bool], list[int]] = {}
    rows = {k for k, c in unnamed if not is_sign_bound(c)}
    written_out = len(rows) > 1 and as_rows
    scalars = all(not variable.domain.indices for variable in problem.variables)
    # The multipliers of sign bounds are mostly slacks, so they are named last and leave no holes in a numbering.
    for k, constraint in sorted(unnamed, key=lambda own: is_sign_bound(own[1])):
        role = "row" if written_out and k in rows else _role(constraint)
        roles.setdefault((role, is_sign_bound(constraint)), []).append(k)
    for (role, _), own in roles.items():
        alike = role == "row" or len(own) > _MOST_LETTERS or (scalars and len(own) > 1)
        names |= zip(own, namer.numbered(role, len(own)) if alike else [namer.pick(role) for _ in own], strict=True)
    return tuple(names.get(k) for k in range(len(problem.constraints)))
