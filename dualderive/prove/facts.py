"""What the declarations prove about signs and index ranges. A `False` means only that no proof was found."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import field
from typing import Any, TypeAlias

from dualderive.expr import (
    IMAGINARY,
    ONE,
    UNIT,
    ZERO,
    Array,
    Atom,
    Call,
    Conjugated,
    Constraint,
    Domain,
    Entry,
    Expr,
    Group,
    Guard,
    Index,
    Node,
    Product,
    Rational,
    Symbol,
    Term,
    constant,
    total,
)
from dualderive.expr.kinds import REAL, Kind
from dualderive.expr.linear import (
    atoms,
    common_factor,
    content,
    denominator_of,
    denominators,
    exact_quotient,
    multiply_out,
    times_atom,
)
from dualderive.expr.nodes import product_of_powers
from dualderive.expr.ranges import Interval, at_an_end, implied_ranges, try_loops
from dualderive.immutable import mutable
from dualderive.prove.constants import leaves, with_values
from dualderive.prove.elimination import Inequality, contradiction
from dualderive.prove.matrices import is_semidefinite_form
from dualderive.prove.witnesses import Inference, Method, Witness

# A sign is 2 for positive, 1 for nonnegative, their negatives, or 0 for unknown.
_SIGNS = {"positive": 2, "nonnegative": 1, "nonpositive": -1, "negative": -2, "": 0}
_COMPOUND = frozenset((Call, Group, Conjugated))
_MOST_CASE_SPLITS = 3
_MOST_TERMS = 60
_DEEPEST_PROOF = 12
_MOST_STEPS = 250
_MOST_GATHERED = 600  # terms that one proof gathers facts about
# Once so many long searches have failed, each on an expression of over so many atoms, later ones get a part of that.
_MOST_LONG_FAILURES, _LONG_EXPRESSION, _CUT = 2, 25, 12

Change: TypeAlias = "Callable[[Call, Facts], Expr | None]"


@mutable
class _Effort:
    """Spent on the proof in hand, under any guards."""

    depth: int = 0
    steps: int = 0
    terms: int = 0  # that it has gathered facts about
    premises: list[Witness] = field(default_factory=list)  # what it has used so far
    long_failures: list[Expr] = field(default_factory=list)  # of earlier proofs, also under fewer assumptions

    @property
    def spent(self) -> bool:
        cut = 1 if len(self.long_failures) < _MOST_LONG_FAILURES else _CUT
        return self.depth > 0 and (cut * self.steps > _MOST_STEPS or cut * self.terms > _MOST_GATHERED)

    @property
    def exhausted(self) -> bool:
        return self.depth >= _DEEPEST_PROOF or self.spent

    def descend(self, levels: int) -> None:
        self.steps, self.terms = (self.steps + 1, self.terms) if self.depth else (0, 0)
        self.depth += levels


@mutable
class _Shared:
    """What follows from the assumptions alone, under any guards."""

    settled: dict[Change, set[Node]] = field(default_factory=dict)
    # For each term, the assumptions at the indices where they mention it, with what that asks of those.
    instances: dict[Term, list[tuple[Constraint, list[Guard]]]] = field(default_factory=dict)
    about: dict[Symbol, list[int]] = field(default_factory=dict)
    placed: dict[Hashable, Constraint] = field(default_factory=dict)


class Facts:
    """The assumptions, the attributes of every symbol, and the guards in force at one place."""

    def __init__(
        self, assumptions: Sequence[Constraint] = (), guards: tuple[Guard, ...] = (), wider: Facts | None = None
    ) -> None:
        self.assumptions, self.guards = tuple(assumptions), guards
        self._in_force = frozenset(guards)
        assumed = wider.indices if wider else _free_in(self.assumptions)
        # Those that it may know something of.
        self.indices: frozenset[Index] = assumed.union(*[guard.free for guard in guards])
        self._known: dict[tuple[Expr, bool], Inference | None] = {}
        self._narrower: dict[tuple[Guard, ...], Facts] = {}
        self._rows: list[Inequality] | None = None
        self._pruned: dict[Guard, tuple[Guard, ...] | None] = {}
        self._effort: _Effort = wider._effort if wider else _Effort()
        self._shared: _Shared = wider._shared if wider else _Shared()
        self._answers: dict[tuple[Hashable, int], tuple[int, list[Witness]]] = {}
        self.memo: dict[Hashable, Any] = {}  # for what others conclude from these facts

    def given(self, guards: Iterable[Guard]) -> Facts:
        new = tuple([guard for guard in guards if guard not in self._in_force])
        if not new:
            return self
        if (narrower := self._narrower.get(new)) is None:
            narrower = self._narrower[new] = self._with_guards(self.guards + new)
        return narrower

    def assuming(self, constraints: Iterable[Constraint]) -> Facts:
        facts = Facts((*self.assumptions, *constraints), self.guards)
        facts._effort.long_failures = self._effort.long_failures
        return facts

    def _with_guards(self, guards: tuple[Guard, ...]) -> Facts:
        return Facts(self.assumptions, guards, self)

    def witnessed(self, holds: Callable[[Facts], object]) -> tuple[Witness, ...] | None:
        """What a successful proof rested on."""
        outer, self._effort.premises = self._effort.premises, []
        proved = holds(self)
        premises, self._effort.premises = self._effort.premises, outer
        return tuple(premises) if proved else None

    def recalled(self, question: Hashable, answer: Callable[[], int]) -> int:
        """Worked out once for each depth of the search, with what it rested on."""
        effort = self._effort
        if (known := self._answers.get(key := (question, effort.depth))) is None:
            outer, effort.premises = effort.premises, []
            known, effort.premises = (answer(), effort.premises), outer
            if not effort.exhausted:
                self._answers[key] = known
        effort.premises += known[1]
        return known[0]

    def nonnegative(self, expr: Expr) -> bool:
        return self._holds(expr, strict=False)

    def positive(self, expr: Expr) -> bool:
        return self._holds(expr, strict=True)

    def sign(self, expr: Expr) -> int:
        """1 if it is nonnegative, -1 if nonpositive, 0 if neither is proved."""
        return 1 if self.nonnegative(expr) else -1 if self.nonnegative(-expr) else 0

    def nonzero(self, expr: Expr) -> bool:
        if self.positive(expr) or self.positive(-expr):
            return True
        if Guard("!=", (expr,)) in self._in_force:
            return True
        for term in expr.terms:
            for fact in self._instances(term):
                if fact.relation == "!=" and fact.excess in (expr, -expr):
                    return True
        if len(expr.terms) != 1 or (term := next(iter(expr.terms))).bound or term.guards:
            return False
        return all(
            exponent < 0
            or atom is IMAGINARY
            or (isinstance(atom, Conjugated) and self.nonzero(atom.atom.expr))
            or (isinstance(atom, Entry) and atom.symbol.kind.values == "sign")
            or (isinstance(atom, Group) and self.nonzero(atom.inner))
            or (atom.expr != expr and self.nonzero(atom.expr))
            for atom, exponent in term.factors.items()
        )

    def everywhere(self, array: Array, holds: Callable[[Facts, Expr], bool]) -> bool:
        domain, body = array.open()
        return holds(self.given(domain.guards), body)

    def entry_sign(self, array: Array) -> int:
        domain, body = array.reopen(self.indices)
        return self.given(domain.guards).sign(body)

    def satisfies(self, constraint: Constraint) -> bool:
        """Whether an entrywise constraint holds throughout its domain."""
        inside, slack = self.given(constraint.domain.guards), -constraint.excess
        if constraint.is_equation:
            return inside.nonnegative(slack) and inside.nonnegative(-slack)
        if constraint.relation == "!=":
            return inside.nonzero(slack)
        return constraint.entrywise and inside._holds(slack, strict=constraint.strict)

    def implies(self, guard: Guard) -> bool:
        if guard.truth or guard in self._in_force:
            return True
        if guard.kind in (">=", ">"):
            return self._holds(guard.expr, strict=guard.kind == ">")
        if guard.kind == "==":
            return self.nonnegative(guard.expr) and self.nonnegative(-guard.expr)
        if guard.kind == "!=":
            return self.nonzero(guard.expr)
        if guard.kind == "or":
            return self.given(guard.negated()).impossible()
        equations = {own.expr for own in self.guards if own.kind == "=="}
        return any(
            all(a == b or a - b in equations or b - a in equations for a, b in zip(own.parts, guard.parts, strict=True))
            for own in (self.guards if equations else ())
            if own.kind == guard.kind and own.symbol is guard.symbol
        )

    def impossible(self) -> bool:
        """Whether the guards in force contradict each other."""
        for guard in self.guards:
            if guard.truth is False or (guard.kind in ("not in", "!=") and guard.negated()[0] in self._in_force):
                return True
        return self._refutes([])

    def nonempty(self, domain: Domain) -> bool:
        found, facts = try_loops(domain), self
        if found is None:
            return False
        for generator in found.generators:
            if not isinstance(generator, Interval) or not facts.nonnegative(generator.last - generator.first):
                return False
            index = generator.index.expr
            facts = facts.given(Guard(">=", (room,)) for room in (index - generator.first, generator.last - index))
        return all(map(facts.implies, found.conditions))

    def in_range(self, expr: Expr) -> bool:
        """Whether each entry and each subset in it exists here."""
        for atom, around in atoms(expr):
            needed = [guard for own in around.guards for guard in _existence(own)]
            needed += atom.symbol.domain.guards_at(atom.place) if isinstance(atom, Entry) else ()
            if needed and not all(map(self.given(around.guards).implies, needed)):
                return False
        return True

    def defines(self, expr: Expr) -> bool:
        """Whether it has a value here, without the guards that it stood under: no entry is missing, no divisor is 0."""
        bodies = [expr, *(body for atom, _ in atoms(expr) for body in _bodies(atom))]
        divisors = (atom for body in bodies for atom in denominators(body))
        return all(self.nonzero(atom.expr) for atom in divisors) and self.in_range(expr)

    def common_factor(self, expr: Expr, over: Domain = Domain()) -> Expr:  # noqa: B008
        """A factor that can stand outside all the terms, their guards and the domain."""
        factor = common_factor(expr, over.indices)
        if factor.number is not None or self.defines(factor):
            return factor
        always_evaluated = any(self.nonempty(over * product.domain) for product in expr.products())
        return factor if always_evaluated else constant(*factor.terms.values())

    def pruned_guards(self, indices: Sequence[Index], guards: Sequence[Guard]) -> tuple[Guard, ...] | None:
        """Without those that the rest imply, as far as the indices keep their ranges; None if they never hold."""
        if indices or (len(guards) > 1 and not self._are_unrelated(guards)):
            return self._pruned_guards(indices, guards)
        # The terms of a vector or a matrix that is written out entry by entry share a few guards.
        for guard in guards:
            if guard not in self._pruned:
                self._pruned[guard] = self._pruned_guards((), (guard,))
        possible = all(self._pruned[guard] is not None for guard in guards)
        return tuple(guard for guard in guards if self._pruned[guard]) if possible else None

    def _are_unrelated(self, guards: Sequence[Guard]) -> bool:
        """Whether each is about an index of its own, of which nothing but its range in numbers is known."""
        plain = all(len(guard.free) == 1 and not guard.symbols for guard in (*guards, *self.guards))
        return plain and len({guard.free for guard in guards}) == len(guards)

    def _pruned_guards(self, indices: Sequence[Index], guards: Sequence[Guard]) -> tuple[Guard, ...] | None:
        kept = [guard for guard in guards if guard not in self._in_force]
        plain = len(kept) == 2 * len(indices) and all(len(guard.free) == 1 for guard in kept)
        own = set(indices)
        if not kept or (plain and all(guard.kind == ">=" and guard.free <= own for guard in kept)):
            return tuple(kept)
        if self.given(kept).impossible():
            return None
        for guard in reversed(kept.copy()):
            others = [other for other in kept if other is not guard]
            if self.given(others).implies(guard) and _states_ranges(indices, others):
                kept = others
        return tuple(kept)

    def pruned_domain(self, domain: Domain) -> Domain | None:
        guards = self.pruned_guards(domain.indices, domain.guards)
        return None if guards is None else Domain(domain.indices, guards, domain.rank)

    def prune(self, expr: Expr) -> Expr:
        """Without the guards that always hold here, and the terms whose guards never do."""
        return self.transform(expr, _no_change)

    def transform(self, expr: Expr, change: Change) -> Expr:
        """Prunes, and offers each call to `change`, innermost first, with the facts in force where it stands."""
        if not (waiting := [term for term in expr.terms if not _is_bare(term)]):
            return expr
        settled = self._settled_under(change)
        waiting = [term for term in waiting if term not in settled]
        values = {term: value for term in waiting if (value := self._transformed_term(term, change)) is not None}
        if not self._effort.depth:
            settled.update(term for term in waiting if term not in values and not term.free)
        return expr.with_terms_replaced(values)

    def _settled_under(self, change: Change) -> set[Node]:
        """The nodes without free indices that `change` is known to leave alone, whatever ranges are in force."""
        return self._shared.settled.setdefault(change, set()) if all(guard.free for guard in self.guards) else set()

    def _transformed_term(self, term: Term, change: Change) -> Expr | None:
        """None if it stays as it is."""
        product = term.reopen(self.indices)
        if (guards := self.pruned_guards(product.indices, product.guards)) is None:
            return ZERO
        inside = self.given(guards)
        values: dict[Atom, Expr] = {
            atom: inside._transformed(atom, change)
            for atom in product.factors
            if isinstance(atom, Call | Group | Conjugated)
        }
        if len(guards) == len(product.guards) and all(value.atom == atom for atom, value in values.items()):
            return None
        powers = ((values.get(atom, atom.expr), exponent) for atom, exponent in product.factors.items())
        return Domain(product.indices, guards).sum(product_of_powers(powers))

    def _transformed_argument(self, argument: Array, change: Change) -> Array:
        if argument in (settled := self._settled_under(change)):
            return argument
        domain, body = argument.reopen(self.indices)
        pruned = self.pruned_domain(domain) or domain
        value = self.given(pruned.guards).transform(body, change)
        if value is not body or pruned.guards != domain.guards:
            return Array.of(value, pruned)
        if not argument.free and not self._effort.depth:
            settled.add(argument)
        return argument

    def _transformed(self, atom: Call | Group | Conjugated, change: Change) -> Expr:
        if isinstance(atom, Conjugated):
            return atom.map(lambda inner: self.transform(inner, change))
        if isinstance(atom, Group):
            inner = self.transform(atom.inner, change)
            return atom.expr if inner == atom.inner else atom.map(lambda _: inner)
        arguments = [self._transformed_argument(argument, change) for argument in atom.arguments]
        scale = None if atom.scale is None else self.transform(atom.scale, change)
        same = scale is atom.scale and all(map(operator.is_, arguments, atom.arguments))
        call = atom if same else Call(atom.head, tuple(arguments), atom.place, scale, atom.symbol)
        changed = change(call, self)
        return call.expr if changed is None else changed

    def _holds(self, expr: Expr, strict: bool) -> bool:
        if (number := expr.number) is not None:
            return number > 0 or (number == 0 and not strict)
        effort, key = self._effort, (expr, strict)
        if (inference := self._known.get(key)) is None and key not in self._known and not effort.exhausted:
            self._known[key] = None  # a proof may not rest on itself
            effort.descend(1)
            outer, effort.premises = effort.premises, []
            if method := self._proves(expr, strict):
                inference = self._known[key] = Inference(self.guards, expr, strict, method, tuple(effort.premises))
            effort.depth, effort.premises = effort.depth - 1, outer
            if effort.exhausted:
                del self._known[key]
            elif not effort.depth and not method and 2 * effort.terms > _MOST_GATHERED:
                effort.long_failures += [expr] * (sum(1 for _ in atoms(expr)) > _LONG_EXPRESSION)
        if inference is not None:
            effort.premises.append(inference)
        return inference is not None

    def _proves(self, expr: Expr, strict: bool) -> Method | None:
        may_be_guard = not strict and any(guard.symbols == expr.symbols for guard in self.guards)
        if may_be_guard and Guard(">=", (expr,)) in self._in_force:
            return "guard"
        signs = []
        for term, coefficient in expr.terms.items():
            signs.append(self._term_sign(term) * (1 if coefficient > 0 else -1))
            if signs[-1] <= 0:
                break
        if min(signs) > 0 and (not strict or max(signs) == 2):
            return "signs of terms"
        hopeless = not any(term.unknown and not isinstance(term.atom, Entry) for term in expr.terms) and any(
            self._is_unbounded(term, coefficient) for term, coefficient in expr.terms.items()
        )
        if hopeless or len(expr.terms) > _MOST_TERMS:
            return None
        self._effort.premises.clear()
        if self._refutes([(-expr - 1, False) if expr.integral and not strict else (-expr, not strict)]):
            return "refutation"
        if all(term == UNIT or isinstance(term.atom, Index) for term in expr.terms):
            return None
        self._effort.premises.clear()
        return "rewriting" if any(self._holds(simpler, strict) for simpler in self._equivalents(expr, strict)) else None

    def _is_unbounded(self, term: Term, coefficient: Rational) -> bool:
        """Whether a plain variable can take this term to -∞, which saves a search for a proof."""
        atom = term.atom
        if not isinstance(atom, Entry) or atom.symbol.role != "variable" or self._speaks_of(atom.symbol):
            return False
        return atom.symbol.kind in (REAL, Kind((1 if coefficient < 0 else -1,)))

    def _equivalents(self, expr: Expr, strict: bool) -> Iterator[Expr]:
        """Simpler expressions whose sign, if proved, is this one's."""
        if (valued := multiply_out(with_values(expr), lambda group: True)) != expr:
            yield valued
        if (denominator := denominator_of(expr)) is not None and (sign := self._atom_sign(denominator)):
            # Under a guard that fails, a divisor may be 0.
            unguarded = any(term.factors.get(denominator, 0) < 0 and not term.guards for term in expr.terms)
            if unguarded or abs(sign) == 2:
                yield times_atom(expr, denominator) * (1 if sign > 0 else -1)
        if len(expr.terms) < 2:
            return
        yield from (least for slope, least in at_an_end(expr, self.guards) if self.nonnegative(slope))
        divisors = [content(expr)] + [fact.excess for term in expr.terms for fact in self._factor_facts(term)]
        for divisor in dict.fromkeys(divisors):
            if (
                divisor != ONE
                and not (_is_linear(expr) and _is_linear(divisor))  # whose quotient could only be a number
                and (rest := exact_quotient(expr, divisor, self.nonzero)) is not None
                and rest.number is None
            ):
                yield from (rest * sign for sign in (1, -1) if self._holds(divisor * sign, strict))
        # Nonnegative terms that have nothing to do with the doubtful ones are set aside.
        signs = {term: self._term_sign(term) * (1 if c > 0 else -1) for term, c in expr.terms.items()}
        doubtful = [term for term, sign in signs.items() if sign <= 0]
        core = expr.where(lambda term: signs[term] <= 0 or any(_resembles(term, other) for other in doubtful))
        if core != expr and self._holds(core, strict and all(signs[term] < 2 for term in (expr - core).terms)):
            yield ONE
        if not strict and (summand := _common_summand(expr)) and self.given(summand[0]).nonnegative(summand[1]):
            yield ONE
        # Proof by cases on a guard that some term has.
        guard = next((g for term in expr.terms for g in term.guards if g.free.isdisjoint(term.bound)), None)
        if guard is not None:
            cases = self.given([guard]), self.given(guard.negated())
            if all(case.impossible() or case._holds(case.prune(expr), strict) for case in cases):
                yield ONE

    def _factor_facts(self, term: Term) -> Iterator[Constraint]:
        for atom in term.factors:
            if isinstance(atom, Entry) and not term.bound:
                yield from self._instances(atom.term)

    def _term_sign(self, term: Term) -> int:
        product = term.reopen(self.indices)
        inside, sign, strict = self.given(product.guards), 1, True
        for atom, exponent in product.factors.items():
            own = inside._power_sign(atom, exponent)
            if not own:
                return int((len(product.indices) > 1 or term.complex) and is_semidefinite_form(product, self))
            sign, strict = sign if own > 0 else -sign, strict and abs(own) == 2
        return sign * (2 if strict and (not product.guards or self.nonempty(product.domain)) else 1)

    def _power_sign(self, atom: Atom, exponent: Rational) -> int:
        if atom.complex:
            return 0
        sign = self._atom_sign(atom)
        if type(exponent) is not int or exponent % 2 == 0:
            base = atom.contents
            return 2 if exponent < 0 or abs(sign) == 2 or (not sign and self.nonzero(base)) else 1
        # What is divided by is not 0.
        return 2 * sign if exponent < 0 and abs(sign) == 1 else sign

    def _atom_sign(self, atom: Atom) -> int:
        return self.recalled(atom, lambda: self._new_atom_sign(atom))

    def _new_atom_sign(self, atom: Atom) -> int:
        if isinstance(atom, Call):
            sign = _SIGNS[atom.head.sign(atom, self)]
            return sign if atom.scale is None or abs(sign) < 2 else sign // 2
        if isinstance(atom, Entry):
            if atom.symbol.kind.strict and not atom.unknown:
                return 2
            if atom.symbol.definition is None and not self._speaks_of(atom.symbol):
                if not (bounds := _declared_bounds(atom)):
                    return 0
                if len(bounds) == 1 and bounds[0][0] in (atom.expr, -atom.expr):
                    return (1 + bounds[0][1]) * (1 if bounds[0][0] == atom.expr else -1)
        value = atom.contents
        if isinstance(atom, Entry) and (valued := with_values(value)) != value:
            value = valued

        def holds(expr: Expr, strict: bool) -> bool:
            return self._refutes([(-expr, not strict)]) if value.atom is atom else self._holds(expr, strict)

        return next((sign * (1 + holds(value * sign, True)) for sign in (1, -1) if holds(value * sign, False)), 0)

    def _speaks_of(self, symbol: Symbol) -> bool:
        return bool(self._about(symbol)) or any(symbol in guard.symbols for guard in self.guards)

    def _about(self, symbol: Symbol) -> Sequence[int]:
        """The positions of the assumptions that mention it."""
        if not (about := self._shared.about):
            for position, fact in enumerate(self.assumptions):
                for own in fact.symbols:
                    about.setdefault(own, []).append(position)
        return about.get(symbol, ())

    def _refutes(self, claims: list[Inequality], splits: int = _MOST_CASE_SPLITS) -> bool:
        if self._rows is None:
            guards = [*self.guards, *implied_ranges(self.guards)]
            self._rows = [(g.expr, g.kind == ">") for g in guards if g.kind in (">=", ">", "==")]
            self._rows += [(-guard.expr, False) for guard in guards if guard.kind == "=="]
        rows = claims + self._rows
        seen = {UNIT}
        for expr, _ in rows:  # grows as facts about its terms are found
            for term in expr.terms:
                if term not in seen and len(seen) < _MOST_TERMS and not self._effort.spent:
                    seen.add(term)
                    self._effort.terms += 1
                    rows += self._facts_about(term)
        if (farkas := contradiction(dict.fromkeys(rows) if self.assumptions else rows)) is not None:
            self._effort.premises.append(farkas)
            return True
        for guard in self.guards if splits else ():
            if cases := _cases(guard):
                others = tuple(other for other in self.guards if other is not guard)
                return all(self._with_guards(others + case)._refutes(claims, splits - 1) for case in cases)
        return False

    def _facts_about(self, term: Term) -> list[Inequality]:
        atom, rows = term.atom, list[Inequality]()
        if isinstance(atom, Entry):
            rows += _declared_bounds(atom)
            # What is proved of one link of a long chain of assumptions serves for the next.
            for strict in (True, False) if len(self.assumptions) > _MOST_TERMS // 2 else ():
                if (proof := self._known.get((atom.expr, strict))) is not None:
                    self._effort.premises.append(proof)
                    rows.append((atom.expr, strict))
                    break
            if atom.symbol.definition is not None and not atom.unknown:
                difference = atom.expr - with_values(atom.expr)
                rows += [(difference, False), (-difference, False)]
        elif not isinstance(atom, Index) and not self._effort.exhausted:
            self._effort.descend(3)
            sign = self._term_sign(term)
            self._effort.depth -= 3
            if sign:
                rows.append((term.expr * (1 if sign > 0 else -1), abs(sign) == 2))
        for fact in self._instances(term):
            slack, strict = fact.slack, fact.strict
            if fact.relation != "!=":
                rows.append((slack - 1, False) if strict and slack.integral else (slack, strict))
            if fact.is_equation:
                rows.append((fact.excess, False))
        return rows

    def _instances(self, term: Term) -> Iterator[Constraint]:
        """The entrywise assumptions that mention the term, each at the indices where it does."""
        if not self.assumptions or not term.symbols:
            return
        if (found := self._shared.instances.get(term)) is None:
            found = self._shared.instances[term] = list(self._candidates(term))
        yield from (fact for fact, guards in found if all(map(self.implies, guards)))

    def _candidates(self, term: Term) -> Iterator[tuple[Constraint, list[Guard]]]:
        for position in min(map(self._about, term.symbols), key=len):
            if not (fact := self.assumptions[position]).entrywise or not term.symbols <= fact.symbols:
                continue
            for own in (*fact.left.terms, *fact.right.terms):
                values = matched(own, term, fact.domain.indices)
                if values is None or len(values) < len(fact.domain.indices):
                    continue
                if (key := (position, *map(values.get, fact.domain.indices))) not in self._shared.placed:
                    left, right = fact.left.substitute(values), fact.right.substitute(values)
                    self._shared.placed[key] = Constraint(Domain(), left, fact.relation, right)
                # An entry that stands in an expression is within its symbol's domain.
                free = term.atom.symbol.domain.guards_at(term.atom.place) if isinstance(term.atom, Entry) else ()
                guards = (guard.substitute(values) for guard in fact.domain.guards)
                yield self._shared.placed[key], [guard for guard in guards if guard not in free]


def _free_in(assumptions: Iterable[Constraint]) -> frozenset[Index]:
    nodes = (node for own in assumptions for node in (own.left, own.right, *own.domain.guards))
    return frozenset[Index]().union(*[node.free for node in nodes])


def _no_change(call: Call, facts: Facts) -> None:
    return None


def _existence(guard: Guard) -> tuple[Guard, ...]:
    """What makes the subset in a guard exist."""
    if guard.symbol is None:
        return ()
    family = guard.symbol.domain.outer
    return family.guards_at(guard.parts[: len(family.indices)])


def _bodies(atom: Atom) -> list[Expr]:
    """The expressions directly inside it."""
    if isinstance(atom, Conjugated):
        return [atom.atom.expr]
    if isinstance(atom, Call):
        return [argument.open()[1] for argument in atom.arguments]
    return [atom.inner] if isinstance(atom, Group) else []


def _resembles(term: Term, other: Term) -> bool:
    return not term.guards and not term.factors.keys().isdisjoint(other.factors)


def _is_linear(expr: Expr) -> bool:
    return all(term.atom is not None or term == UNIT for term in expr.terms)


def _is_bare(term: Term) -> bool:
    return _COMPOUND.isdisjoint(map(type, term.factors)) and term.has_plain_ranges


def matched(pattern: Term, term: Term, indices: Sequence[Index]) -> dict[Index, Expr] | None:
    """Values for the indices that turn the pattern into the term."""
    if pattern == term and pattern.free.isdisjoint(indices):
        return {}
    if pattern.symbols != term.symbols:
        return None
    values: dict[Index, Expr] = {}
    for own, other in zip(_places(pattern), _places(term), strict=False):
        loose = [index for index in indices if index in own.free and index not in values]
        if len(loose) == 1 and own.slope(loose[0]) == 1 and other.free <= term.free:
            values[loose[0]] = other - (own - loose[0].expr).substitute(values)
    return values if pattern.expr.substitute(values) == term.expr else None


def _places(term: Term) -> Iterator[Expr]:
    for atom in term.factors:
        if isinstance(atom, Entry):
            yield from atom.place
        for body in _bodies(atom):
            for inner in body.terms:
                yield from _places(inner)


@functools.lru_cache(maxsize=4096)
def _declared_bounds(entry: Entry) -> list[Inequality]:
    symbol, value = entry.symbol, entry.expr
    kind, rows = symbol.kind, list[Inequality]()
    on_diagonal = kind.semidefinite and entry.place[-1] == entry.place[-2]
    if not symbol.unknown and (kind.strict or (on_diagonal and kind.structure == "pd")):
        rows.append((value - 1, False) if symbol.integral else (value, True))
    elif 1 in kind.signs or on_diagonal:
        rows.append((value, False))
    if -1 in kind.signs:
        rows.append((-value, False))
    if ends := kind.two_values:
        rows += [(value - ends[0], False), (ends[1] - value, False)]
    if symbol.member_of is not None:
        last = symbol.member_of.substitute(dict(zip(symbol.domain.indices, entry.place, strict=True)))
        rows += [(value - 1, False), (last - value, False)]
    if symbol.value is not None:
        known = with_values(value).number
        values = list(leaves(symbol.value)) if known is None else [known]
        rows += [(value - min(values), False), (max(values) - value, False)]
    return rows


def _cases(guard: Guard) -> Sequence[tuple[Guard, ...]]:
    if guard.kind == "!=" and guard.expr.integral:
        return [(Guard(">=", (side - 1,)),) for side in (guard.expr, -guard.expr)]
    return guard.branches


def _states_ranges(indices: Sequence[Index], guards: Sequence[Guard]) -> bool:
    """Whether loops over the indices can be read off the guards, or off a subset's declaration."""
    found = try_loops(Domain(tuple(indices), tuple(guards)))
    if found is None:
        return False
    stated = {*guards, *implied_ranges(guards)}
    return all(
        not isinstance(own, Interval)
        or own.first == own.last
        or {Guard(">=", (own.index.expr - own.first,)), Guard(">=", (own.last - own.index.expr,))} <= stated
        for own in found.generators
    )


def _common_summand(expr: Expr) -> tuple[tuple[Guard, ...], Expr] | None:
    """The guards and the summand, if every term is a sum over one domain."""
    first, *others = expr.products()
    parts = [first.body]
    for other in others:
        if not first.indices or len(other.indices) != len(first.indices):
            return None
        names = dict(zip(other.indices, first.indices, strict=True))
        if {guard.renamed(names) for guard in other.guards} != set(first.guards):
            return None
        parts.append(Product(other.coefficient, (), (), other.factors).close().renamed(names))
    return first.guards, total(parts)
