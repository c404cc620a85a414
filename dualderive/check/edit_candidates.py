"""The edits that would each undo one likely slip in a claimed dual, the likeliest first."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import yaml

from dualderive.check import mutations
from dualderive.check.edits import Claim, Entry
from dualderive.check.instance_checks import Examiner
from dualderive.check.mutations import Mutation, negated, quoted
from dualderive.check.programs import AGREEMENT, Data, Optimum, apart, distance, unit_of
from dualderive.errors import DualderiveError
from dualderive.expr import Constraint, Symbol, declared_domain
from dualderive.model import Problem
from dualderive.numeric.evaluate import value_of
from dualderive.numeric.instance import Instance
from dualderive.parse import parse_tree, parse_value
from dualderive.render.plain import plain
from dualderive.syntax import Binary, Name, Number, Subscript, Sum, Transpose, Tree
from dualderive.trees import call, names_in, negation, numeral, rewritten, subtrees, terms_of

_SIGNS = ("nonnegative", "nonpositive", "positive", "psd", "pd", "symmetric")


@dataclass(frozen=True, eq=False)
class Evidence:
    """An instance on which the claim was tried."""

    examiner: Examiner
    data: Data
    truth: Optimum
    claimed: Optimum
    refutes: bool

    def accepts(self, optimum: Optimum) -> bool:
        """Whether it is the true one; where the claim was only slightly off, it must be much nearer than that."""
        missed = apart(self.claimed, self.truth) if self.refutes and self.claimed.finite else math.inf
        return apart(optimum, self.truth) <= min(AGREEMENT, missed / 10)


@dataclass(frozen=True)
class Edit:
    change: str
    place: tuple[int, int]
    shown: str
    texts: Mapping[yaml.Node, str] = field(default_factory=dict)
    constraint: str = ""


class Editor:
    def __init__(self, claim: Claim, evidence: Sequence[Evidence], derived: Problem | None) -> None:
        self.claim, self.evidence, self.derived, problem = claim, evidence, derived, claim.problem
        self.objective = claim.entries([problem.span])[0]
        self.constraints = claim.entries(constraint.span for constraint in problem.constraints)
        definitions = claim.entries(symbol.span for symbol in problem.abbreviations)
        self.trees = {
            entry: parse_tree(entry.node.value) for entry in (self.objective, *self.constraints, *definitions)
        }
        scalars = [symbol for symbol in problem.given if not symbol.domain.indices]
        self.sizes = [symbol.name for symbol in scalars if symbol.role == "size"]
        self.scalars = [symbol.name for symbol in scalars if symbol.role == "parameter"]

    def edits(self) -> Iterator[Edit]:
        problem = self.claim.problem
        yield from self._senses()
        yield from self._mutated(lambda tree: mutations.names(tree, [self.sizes]))
        yield from self._mutated(lambda tree: mutations.stars(tree, self._named("norm"), self._named("convex")))
        yield from self._fitted()
        yield from self._attributes()
        yield from self._mutated(mutations.signs)
        yield from self._mutated(mutations.directions)
        too_few = self.derived is not None and len(conditions(problem)) < len(conditions(self.derived))
        yield from self._added(self._derived_constraints()) if too_few else ()
        for entry in self.constraints:
            yield Edit("this constraint is left out", entry.place, entry.text, {entry.node: "0 <= 1"})
        yield from self._mutated(mutations.operations)
        yield from self._mutated(mutations.surplus_terms)
        yield from self._mutated(lambda tree: mutations.numbers(tree, self._numbers()))
        by = [numeral(2), *map(Name, self.sizes + self.scalars), numeral(4)]
        yield from self._mutated(lambda tree: mutations.factors(tree, by))
        yield from self._mutated(lambda tree: mutations.wrapped(tree, self._wrappers()))
        for text, entry in itertools.product(self._derived_constraints(), self.constraints):
            yield Edit(f"this constraint is `{text}`", entry.place, text, {entry.node: text})
        yield from () if too_few else self._added(self._derived_constraints())
        alike = [
            [s.name for s in own if _alike(s, first)] for own in (problem.variables, self._data()) for first in own
        ]
        yield from self._mutated(lambda tree: mutations.names(tree, list(map(list, dict.fromkeys(map(tuple, alike))))))

    def _named(self, mapping: str) -> list[str]:
        return [symbol.name for symbol in self.claim.problem.given if symbol.kind.mapping == mapping]

    def _numbers(self) -> list[Tree]:
        """Those of the derived dual that the claim has too few of."""
        if self.derived is None:
            return []
        trees = filter(None, (self.derived.written, *(own.written for own in self.derived.constraints)))
        theirs, ours = (
            Counter(part for tree in own for part in subtrees(tree) if isinstance(part, Number))
            for own in (trees, self.trees.values())
        )
        return list(theirs - ours)

    def _data(self) -> list[Symbol]:
        return [symbol for symbol in self.claim.problem.given if symbol.role == "parameter"]

    def _wrappers(self) -> dict[str, Sequence[Callable[[Tree], Tree]]]:
        found: dict[str, Sequence[Callable[[Tree], Tree]]] = {}
        for symbol in self._data():
            if symbol.domain.rank == 2:
                found[symbol.name] = [(lambda tree: call("inv", tree)) if symbol.symmetric else Transpose]
            elif not symbol.domain.indices:
                found[symbol.name] = [lambda tree: Binary("^", tree, numeral(2)), lambda tree: call("sqrt", tree)]
        return found

    def _mutated(self, mutate: Callable[[Tree], Iterator[Mutation]]) -> Iterator[Edit]:
        for entry, tree in self.trees.items():
            for own in mutate(tree):
                text = plain(own.tree)
                yield Edit(own.change, self._place(entry, own.at), text, {entry.node: text})

    def _place(self, entry: Entry, part: Tree) -> tuple[int, int]:
        """Where a part starts in the file: the text's words are matched to the source's, which may be folded."""
        start, end = entry.node.start_mark, entry.node.end_mark
        if part.span is None or "\n" in entry.node.value.rstrip():
            return entry.place
        wanted = sum(not character.isspace() for character in entry.node.value[: part.span.column - 1])
        lines = self.claim.text.splitlines()[start.line : end.line + 1]
        places = [
            (start.line + row + 1, column + 1)
            for row, line in enumerate(lines)
            for column, character in enumerate(line)
            if not character.isspace() and (row or (column >= start.column and entry.node.style not in (">", "|")))
        ]
        wanted += entry.node.style in ("'", '"')
        return places[wanted] if wanted < len(places) else entry.place

    def _senses(self) -> Iterator[Edit]:
        entry, sense = self.objective, self.claim.problem.sense
        other, opposite = "maximize" if sense == "minimize" else "minimize", plain(negated(self.trees[self.objective]))
        change = f"the objective is negated and `{sense}` is `{other}`"
        yield Edit(change, entry.place, f"{other}: {opposite}", {entry.key: other, entry.node: opposite})
        yield Edit(f"`{sense}` is `{other}`", entry.place, f"{other}: {entry.text}", {entry.key: other})
        yield Edit("the objective is negated", entry.place, f"{sense}: {opposite}", {entry.node: opposite})

    def _attributes(self) -> Iterator[Edit]:
        for entry in self.claim.entries(variable.span for variable in self.claim.problem.variables):
            names = [name.strip() for name in re.split(r",(?![^\[]*\])", entry.key.value)]
            own = [word for word in entry.text.split() if word in _SIGNS]
            rest = [word for word in entry.text.split() if word not in _SIGNS]
            for sign in ("", "nonnegative", "nonpositive", *(("psd", "symmetric") if "matrix" in entry.text else ())):
                if [sign] != (own or [""]):
                    text = " ".join([sign, *rest]).strip() or "scalar"
                    what = f"declared {sign}" if sign else f"not required to be {own[0]}"
                    listed = " and ".join(", ".join(name.split("[")[0] for name in names).rsplit(", ", 1))
                    change = f"{listed} {'is' if len(names) == 1 else 'are'} {what}"
                    yield Edit(change, entry.place, f"{entry.key.value}: {text}", {entry.node: text})
        for variable in self.claim.problem.variables:
            if len(variable.domain.indices) == variable.domain.rank:
                yield from self._added(f"{variable.name} {relation} 0" for relation in (">=", "<="))

    def _added(self, texts: Iterator[str]) -> Iterator[Edit]:
        place = (self.constraints or [self.objective])[-1].place
        return (Edit(f"the constraint `{text}` is added", place, f"- {text}", constraint=text) for text in texts)

    def _derived_constraints(self) -> Iterator[str]:
        """Those of the derived dual, with its variables matched to the claim's in each way, and with either sign."""
        if self.derived is None:
            return
        bodies = {s.name: s.written for s in self.derived.abbreviations if s.written and not s.domain.outer.indices}
        for constraint in self.derived.constraints:
            if (tree := constraint.written) is None:
                continue
            for _ in bodies:
                tree = _renamed(tree, bodies)
            words = set(names_in(tree))
            used = [variable for variable in self.derived.variables if variable.name in words]
            matches = [
                sorted((own for own in self.claim.problem.variables if _alike(own, s)), key=lambda o: o.name != s.name)
                for s in used
            ]
            for chosen in itertools.islice((c for c in itertools.product(*matches) if len(set(c)) == len(c)), 6):
                renamed = _renamed(tree, {old.name: Name(new.name) for old, new in zip(used, chosen, strict=True)})
                flips = itertools.islice(itertools.product((False, True), repeat=len(chosen)), 4)
                flipped = (_negated(renamed, {s.name for s, f in zip(chosen, own, strict=True) if f}) for own in flips)
                yield from map(plain, flipped)

    def _fitted(self) -> Iterator[Edit]:
        """A missing constant, or a factor on the whole objective, is read off the values without solving anything."""
        pairs = [(own, own.truth.value or 0.0, own.claimed.value) for own in self.evidence]
        known = [(own, true, said) for own, true, said in pairs if said is not None and math.isfinite(true - said)]
        entry, tree = self.objective, self.trees[self.objective]
        instances = [Instance(self.claim.problem, own.data, check=False) for own, _, _ in known]
        scales = [unit_of(own.truth, own.claimed) for own, _, _ in known]
        for constant in self._constants() if known else ():
            try:
                family = parse_value(plain(constant), self.claim.problem)
                if family.domain.indices or family.body.unknown:
                    continue
                values = [value_of(family.body, instance) for instance in instances]
            except DualderiveError:
                continue
            if share := _common_ratio([true - said for _, true, said in known], values, scales):
                term = _times(abs(share), constant)
                text = plain(Sum((*terms_of(tree), (1 if share > 0 else -1, term))))
                change = f"the constant {quoted(term)} is {'added' if share > 0 else 'subtracted'}"
                yield Edit(change, entry.place, text, {entry.node: text})
            for operator, power in (("*", 1), ("/", -1)) if all(values) else ():
                scaled = [said * value**power for (_, _, said), value in zip(known, values, strict=True)]
                if (share := _common_ratio([true for _, true, _ in known], scaled, scales)) and share > 0:
                    factor = _times(share**power, constant)
                    text = plain(Binary(operator, *((factor, tree) if power > 0 else (tree, factor))))
                    change = f"the objective is {'multiplied' if power > 0 else 'divided'} by {plain(factor)}"
                    yield Edit(change, entry.place, text, {entry.node: text})

    def _constants(self) -> Iterator[Tree]:
        yield numeral(1)
        yield from map(Name, self.sizes + self.scalars)
        for problem in (self.derived, self.claim.primal):
            yield from (term for _, term in terms_of(problem.written)) if problem and problem.written else ()
        for name in self.sizes + self.scalars:
            yield from (call("log", Name(name)), Binary("*", Name(name), call("log", Name(name))))
        for symbol in self._data():
            if symbol.domain.indices:
                yield from (call("sum", Name(symbol.name)), Binary("^", call("norm", Name(symbol.name)), numeral(2)))


def conditions(problem: Problem) -> list[Constraint]:
    """Its constraints on the variables, with the signs that they are declared to have."""
    signs = (own for variable in problem.variables for own in declared_domain(variable))
    return [own for own in (*problem.constraints, *signs) if own.excess.unknown]


def _alike(symbol: Symbol, other: Symbol) -> bool:
    own, others = symbol.domain, other.domain
    names = [sorted(s.name for guard in domain.guards for s in guard.symbols) for domain in (own, others)]
    return len(own.indices) == len(others.indices) and names[0] == names[1]


def _renamed(tree: Tree, values: Mapping[str, Tree]) -> Tree:
    return rewritten(tree, lambda part: values.get(part.text, part) if isinstance(part, Name) else part)


def _negated(tree: Tree, names: set[str]) -> Tree:
    def change(part: Tree) -> Tree:
        if isinstance(part, Subscript) and isinstance(part.base, Sum) and len(part.base.terms) == 1:
            return negation(Subscript(part.base.terms[0][1], part.indices))
        return negation(part) if isinstance(part, Name) and part.text in names else part

    return rewritten(tree, change)


def _times(share: Fraction, tree: Tree) -> Tree:
    return numeral(share) if tree == numeral(1) else tree if share == 1 else Binary("*", numeral(share), tree)


def _common_ratio(values: Sequence[float], units: Sequence[float], scales: Sequence[float]) -> Fraction | None:
    """The simple fraction by which the units give the values, if there is one."""
    value, unit = max(zip(values, units, strict=True), key=lambda pair: abs(pair[1]))
    if not (unit and math.isfinite(value / unit)):
        return None
    share = Fraction(value / unit).limit_denominator(16)
    misses = (distance(v, share * u, abs(v) + scale) for v, u, scale in zip(values, units, scales, strict=True))
    return share if max(misses) <= 10 * AGREEMENT else None
