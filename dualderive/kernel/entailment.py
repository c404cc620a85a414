"""Whether constraints imply another: it is a combination of them with proved signs, in each of finitely many cases."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from dualderive.expr import (
    ONE,
    ZERO,
    Array,
    Call,
    Constraint,
    Domain,
    Entry,
    Expr,
    Group,
    Guard,
    Symbol,
    compare,
    total,
    unknowns,
)
from dualderive.expr.arrays import product
from dualderive.expr.linear import atoms, collect, denominator_of, exact_quotient, times_atom
from dualderive.functions import function_of
from dualderive.functions.base import each
from dualderive.functions.calculus import sets
from dualderive.functions.calculus.definitions import pieces
from dualderive.functions.of_parameters import definiteness_of
from dualderive.kernel.identities import (
    Form,
    effort_for,
    for_table,
    in_each_case,
    is_zero,
    listed,
    normal,
    opened,
    outer_calls,
    paired_entries,
    rows,
    same_range,
    with_factor_replaced,
)
from dualderive.kernel.known import Known, is_bare
from dualderive.kernel.patterns import free_guards, summand
from dualderive.prove.constants import unrolled

_MOST_PREMISES, _MOST_NEAR, _MOST_GUARDS = 3, 30, 24


def slack_form(constraint: Constraint, known: Known, form: Form) -> Constraint:
    """As `slack >= 0`, `slack == 0` or `slack` in a cone. A strict inequality is read as its closure."""
    slack = normal(-constraint.excess, known.given(constraint.domain.guards), form)
    slack = unrolled(slack) if form is Form.WRITTEN and any(term.bound for term in slack.terms) else slack
    return Constraint.of_member(constraint.domain, slack, constraint.slack_cone)


def _key(constraint: Constraint) -> Hashable:
    sides: tuple[Expr, ...] = (constraint.left, -constraint.left) if constraint.is_equation else (constraint.left,)
    sides += tuple(side.conj() for side in sides if side.complex and constraint.is_equation)
    domain = constraint.domain
    return constraint.slack_cone, frozenset(Array.of(side, domain) if domain != Domain() else side for side in sides)


class Premises:
    def __init__(self, constraints: Sequence[Constraint], known: Known, form: Form) -> None:
        self.constraints, self.known, self.form = constraints, known, form
        self._stated = set(constraints)
        self.in_form = {own: _InForm(constraints, known, own) for own in Form if own <= form}

    def state(self, goal: Constraint) -> bool:
        return goal in self._stated or any(own.states(goal) for own in self.in_form.values())

    def imply(self, goal: Constraint, effort: int | None = None) -> bool:
        if self.state(goal):
            return True
        if (parts := rows(whole := slack_form(goal, self.known, Form.PLAIN))) != [whole]:
            return all(self.imply(part, effort) for part in parts)
        return any(self.imply_in(goal, form, effort) for form in self.in_form)

    def imply_in(self, goal: Constraint, form: Form, effort: int | None = None) -> bool:
        most = effort or effort_for(goal.excess)
        return self.known.within_effort(most, lambda: _Search(self, goal, form, most).succeeds())


class _InForm:
    def __init__(self, constraints: Sequence[Constraint], known: Known, form: Form) -> None:
        self._given, self._known, self._form = constraints, known, form

    @cached_property
    def constraints(self) -> list[Constraint]:
        return [row for constraint in self._given for row in rows(self.cleared(constraint))]

    @cached_property
    def _signs(self) -> Known:
        plain = (slack_form(own, self._known, Form.PLAIN) for own in self._given if own.is_inequality)
        return self._known.assuming(
            own for own in plain if len(own.left.terms) == 1 and all(map(is_bare, own.left.terms))
        )

    def cleared(self, constraint: Constraint) -> Constraint:
        """In slack form, times its divisors with unknowns. A bracket among them is positive by its domain."""
        constraint = slack_form(constraint, self._known, self._form)
        slack, whole = constraint.left, not any(term.guards and not term.bound for term in constraint.left.terms)
        while whole and constraint.is_inequality and (divisor := denominator_of(slack)) and divisor.unknown:
            if not (
                sign := 1
                if isinstance(divisor, Group)
                else self._signs.given(constraint.domain.guards).sign(divisor.expr)
            ):
                break
            slack = opened(times_atom(slack, divisor)) * sign
        return constraint if slack is constraint.left else replace(constraint, left=slack)

    @cached_property
    def keys(self) -> set[Hashable]:
        return set(map(_key, (*self.constraints, *self._listed_rows())))

    def _listed_rows(self) -> Iterator[Constraint]:
        """Each row of the short families whose range is in numbers."""
        for own in self.constraints if self._form else ():
            if own.entrywise and len(own.domain.indices) == 1 and len(own.domain.guards) == 2:
                for row, case in listed(own.left, self._known.given(own.domain.guards)):
                    if all(map(self._known.implies, case.guards)):
                        yield self.cleared(Constraint.of_member(Domain(), row, own.slack_cone))

    @cached_property
    def on_data(self) -> list[Constraint]:
        return [premise for premise in self.constraints if not premise.left.unknown]

    @cached_property
    def _by_variable(self) -> dict[Symbol, list[Constraint]]:
        index: dict[Symbol, list[Constraint]] = {}
        for premise in self.constraints:
            for variable in unknowns(premise):
                index.setdefault(variable, []).append(premise)
        return index

    def states(self, goal: Constraint) -> bool:
        return all(not row.left or _key(row) in self.keys for row in rows(self.cleared(goal)))

    def near(self, goal: Constraint) -> list[Constraint]:
        """Those that share a variable with it, then those that share one with them, and what the table adds."""
        near = dict.fromkeys([goal] if goal.left.unknown else self.constraints[:_MOST_NEAR])
        for _ in range(2):
            variables = dict.fromkeys(variable for own in near for variable in unknowns(own))
            near |= {own: None for v in variables if len(near) < _MOST_NEAR for own in self._by_variable.get(v, ())}
        premises = [own for own in near if own is not goal or not goal.left.unknown or _key(goal) in self.keys]
        premises += [part for own in premises for part in self._piecewise(own)]
        premises += [own.map(Expr.conj) for own in premises if own.is_equation and not own.left.real]
        lemmas = [*(lemma for own in (goal, *premises) for lemma in _lemmas(own)), *self._vanishing(premises)]
        return premises + self.on_data + [slack_form(lemma, self._known, self._form) for lemma in lemmas]

    def _piecewise(self, premise: Constraint, depth: int = 3) -> Iterator[Constraint]:
        """What bounds a greatest entry bounds each entry."""
        calls = (term.atom for term, c in premise.left.terms.items() if c < 0 and premise.is_inequality)
        for call in [call for call in calls if isinstance(call, Call) and any(pieces(call))][:1]:
            for axes, body in (piece.open() for piece in pieces(call)):
                slack = premise.left + (body - call.expr) * premise.left.terms[call.term]
                yield (part := self.cleared(Constraint(premise.domain.with_rank(0) * axes, slack, ">=", ZERO)))
                yield from self._piecewise(part, depth - 1) if depth else ()

    def _vanishing(self, premises: list[Constraint]) -> Iterator[Constraint]:
        """Σ w·f(u) <= 0 gives u = 0, where w > 0 and f is positive but at 0."""
        for premise in (own for own in premises if own.is_inequality):
            zeros = []
            for term in premise.left.products():
                around = premise.domain.with_rank(0) * term.domain
                call = next((atom for atom in term.factors if isinstance(atom, Call) and atom.unknown), None)
                if call is None or call.scale is not None or not function_of(call).vanishes_only_at_zero:
                    break
                if not self._known.given(around.guards).positive(-term.without(call).body):
                    break
                zeros.append(each(call.arguments[0], "==").within(around))
            else:
                yield from zeros


def _lemmas(constraint: Constraint) -> Iterator[Constraint]:
    """A greatest entry is at least each entry."""
    for atom, around in atoms(constraint.left, constraint.domain.with_rank(0)):
        for axes, body in (piece.open() for piece in pieces(atom)) if isinstance(atom, Call) else ():
            yield Constraint(around * axes, atom.expr, ">=", body)


class _Search:
    def __init__(self, premises: Premises, goal: Constraint, form: Form, effort: int) -> None:
        premises.known.spend()
        self._effort = effort
        self._premises, self._form, self._cases_first = premises, form, False
        self._goal = premises.in_form[form].cleared(goal)
        self._near = premises.in_form[form].near(self._goal)

    def succeeds(self) -> bool:
        goal, known, on_data = self._goal, self._premises.known, self._premises.in_form[self._form].on_data
        known = (known.assuming(on_data) if on_data else known).given(goal.domain.guards)
        if not goal.entrywise:
            return self._in_cone(goal, known)
        sides = (goal.left, -goal.left) if goal.is_equation else (goal.left,)
        if goal.is_equation and is_zero(goal.left, known):
            return True
        return all(self._deepening(side, known) for side in sides) or self._assumed(known).satisfies(goal)

    @cached_property
    def _affine(self) -> Known:
        def is_affine(premise: Constraint) -> bool:
            return premise.entrywise and all(isinstance(atom, Entry) for atom, _ in atoms(premise.left) if atom.unknown)

        return self._premises.known.assuming(filter(is_affine, self._near))

    def _assumed(self, known: Known) -> Known:
        return known.assuming(self._near)

    def _deepening(self, slack: Expr, known: Known) -> bool:
        self._cases_first = False
        if self._form and summand(slack) and self._nonnegative(slack, known, 0):
            return True
        for most in range(_MOST_PREMISES + 1):
            self._cases_first = not most
            if (most or self._by_pieces(slack, known)) and self._nonnegative(slack, known, most or 1):
                return True
        return False

    def _nonnegative(self, slack: Expr, known: Known, most: int) -> bool:
        """From at most that many premises in each case."""
        slack = normal(slack, known, self._form)
        if not slack.free and _key(Constraint(Domain(), slack, ">=", ZERO)) in self._premises.in_form[self._form].keys:
            return True
        if known.impossible() or known.nonnegative(slack) or is_zero(slack, known.on_data):
            return True
        if known.on_data is not known and self._affine.given(known.guards).nonnegative(slack):
            return True
        if len(known.guards) > _MOST_GUARDS:
            return False

        def again(rest: Expr, case: Known) -> bool:
            return self._nonnegative(rest, case, most)

        def afresh(rest: Expr, case: Known) -> bool:
            return case.within_effort(self._effort, lambda: again(rest, case))

        if guard := next(free_guards(slack), None):
            cases = listed(slack, known)
            return all(afresh(*case) for case in cases) if cases else in_each_case(guard, slack, known, again)
        if self._cases_first and most and (cases := self._by_pieces(slack, known)):
            return all(again(*case) for case in cases)
        undecided = []
        for rest in self._remainders(slack, known) if most else ():
            if isinstance(rest, Guard):
                undecided.append(rest)
            elif self._nonnegative(rest, known, most - 1):
                return True
        if undecided and in_each_case(undecided[0], slack, known, again):
            return True
        if most == 1 and (fixed := known.transform(slack, self._with_arguments_fixed)) != slack:
            return again(fixed, known)
        if most == 1 and not self._form and (smaller := self._with_a_call_bounded(slack, known)) is not None:
            return again(smaller, known)
        if not self._cases_first and (cases := self._by_pieces(slack, known)) and all(again(*case) for case in cases):
            return True
        if (term := summand(slack)) is not None and again(term[1], known.given(term[0])):
            return True
        return bool(most and (cases := listed(slack, known))) and all(afresh(*case) for case in cases)

    def _with_arguments_fixed(self, call: Call, known: Known) -> Expr:
        """With data in the place of each argument whose value an equation gives."""

        def fixed(argument: Array) -> Array:
            axes, body = argument.open()
            values = self._remainders(body, known.given(axes.guards), equations=True) if body.unknown else ()
            value = next((own for own in values if isinstance(own, Expr) and not opened(own).unknown), None)
            return argument if value is None else Array.of(opened(value), axes)

        scale = None if call.scale is None else fixed(Array.of(call.scale)).scalar
        return call.with_arguments(map(fixed, call.arguments)).with_scale(scale).expr

    def _with_a_call_bounded(self, slack: Expr, known: Known) -> Expr | None:
        """With a call replaced by another of the slack's, where that cannot raise the slack."""

        def follows(left: Expr, relation: str, right: Expr, inside: Known) -> bool:
            return left == right or self._premises.imply_in(
                Constraint(Domain((), inside.guards), left, relation, right), Form.DEFINED
            )

        calls = [call for call in outer_calls(slack) if call.unknown]
        for old in calls:
            function, matrix = function_of(old), old.arguments[-1]
            weight = total(own.without(old).close() for own in slack.products() if old in own.factors)
            for new in (call for call in calls if call != old):
                if not (pairs := paired_entries(old, new, known)):
                    continue
                (left, right, inside), others = pairs[0], pairs[1:]
                if function.sees_only_product and matrix == new.arguments[1] and is_symmetric(matrix, known):
                    axis, difference = old.arguments[0].open()
                    apart = Array.of(difference - new.arguments[0].at(*axis.entries), axis)
                    left, right, inside = product(matrix, apart, axis.entries[0]), ZERO, known.given(axis.guards)
                if not all(follows(a, "==", b, place) for a, b, place in others):
                    continue
                rises = function.even and old not in outer_calls(weight) and known.nonnegative(weight)
                if (not rises and follows(left, "==", right, inside)) or (
                    rises and follows(_magnitude(left), ">=", _magnitude(right), inside)
                ):
                    return with_factor_replaced(slack, old, new.expr)
        return None

    def _by_pieces(self, slack: Expr, known: Known) -> list[tuple[Expr, Known]]:
        """A greatest entry is one of the entries, and the others are no greater. Inner calls go first."""
        calls = [atom for atom, _ in atoms(slack) if isinstance(atom, Call) and atom.free <= slack.free]
        for call in reversed(calls) if self._form else ():
            parts = [piece.open() for piece in pieces(call)]
            if any(known.nonempty(axes) for axes, _ in parts):
                scalars, cases = [body for axes, body in parts if not axes.indices], []
                for axes, body in parts:
                    ahead = (compare(normal(body - other, known, self._form), ">=", ZERO) for other in scalars)
                    cases.append((_replaced(slack, call, body), known.given((*axes.guards, *ahead))))
                return cases
        return []

    def _remainders(self, slack: Expr, known: Known, equations: bool = False) -> Iterator[Expr | Guard]:
        """The slack less a multiple of a premise that cancels one of its parts; or the guard that this waits for."""
        usable = [own for own in self._near if own.is_equation or (own.is_inequality and not equations)]
        for core, coefficient in _parts(slack).items():
            variables = set(unknowns(core))
            # A constant is cancelled only to leave sums, which can then be compared term by term.
            if core == ONE and not any(term.bound for term in slack.terms):
                continue
            for premise in (own for own in usable if variables <= own.symbols and (core != ONE or not own.left.free)):
                for instance, guards in _instances(premise, core, known):
                    if waiting := [guard for guard in guards if not known.implies(guard)]:
                        yield from waiting[:1] * (not known.given(waiting).impossible())
                        continue
                    instance = normal(instance, known, self._form)
                    factor = _ratio(coefficient, _parts(instance).get(core, ZERO), known)
                    if factor is not None and (premise.is_equation or known.nonnegative(factor)):
                        yield slack - factor * instance
                    elif guard := next(free_guards(instance), None):
                        yield guard

    def _in_cone(self, goal: Constraint, known: Known) -> bool:
        """It is a nonnegative multiple of a premise in the same cone, plus a semidefinite matrix."""
        axes, slack = goal.domain.inner, goal.left
        outside = known.root.given(goal.domain.outer.guards)

        def is_member(rest: Expr) -> bool:
            plain = normal(rest, known)
            return is_zero(plain, known) or (goal.is_semidefinite and is_semidefinite(Array.of(plain, axes), outside))

        for premise in (own for own in self._near if own.slack_cone == goal.slack_cone):
            aligned = dict(zip(premise.domain.axes, axes.entries, strict=True))
            family = Constraint(premise.domain.outer, premise.left.substitute(aligned), ">=", ZERO)
            if family.domain == Domain() and any(term.guards and not term.bound for term in slack.terms):
                ranges = [guard.substitute(aligned) for guard in premise.domain.inner.guards]
                if same_range(ranges, axes.guards, outside) and is_zero(normal(slack - family.left, known), known):
                    return True
            for core, coefficient in _parts(slack).items():
                for own in _parts(family.left):
                    for values in known.instances(family, own, core):
                        placed = premise.domain.outer.guards_at([values[i] for i in family.domain.indices])
                        ranges = [guard.substitute(aligned | values) for guard in premise.domain.inner.guards]
                        instance = premise.left.substitute(aligned | values)
                        factor = _ratio(coefficient, _parts(normal(instance, known)).get(core, ZERO), outside) or ONE
                        if any(not e.free.isdisjoint(axes.indices) for e in (factor, *values.values())):
                            continue
                        same_axes = same_range(ranges, axes.guards, outside)
                        present = same_axes and all(map(outside.implies, placed)) and outside.nonnegative(factor)
                        if present and is_member(slack - factor * instance):
                            return True
        outside = self._assumed(outside)
        return is_member(slack)


def _magnitude(value: Expr) -> Expr:
    return sets.total_magnitude(Array.of(value))


def _replaced(expr: Expr, call: Call, value: Expr) -> Expr:
    return expr.rewrite(lambda node: call.symbols <= node.symbols, lambda atom: value if atom == call else None)


def _parts(slack: Expr) -> dict[Expr, Expr]:
    """By the factors with unknowns, or if it has none, term by term."""
    parts = collect(slack) if slack.unknown else {term.expr: ONE * c for term, c in slack.terms.items()}
    return dict(sorted(parts.items(), key=lambda part: part[0] == ONE))


def _instances(premise: Constraint, core: Expr, known: Known) -> Iterator[tuple[Expr, list[Guard]]]:
    for own in _parts(premise.left):
        for values in known.instances(premise, own, core):
            yield premise.left.substitute(values), [guard.substitute(values) for guard in premise.domain.guards]


def _ratio(top: Expr, bottom: Expr, known: Known) -> Expr | None:
    """Any expression would do, as long as it has a value."""
    if not bottom or any(term.guards and not term.bound for term in bottom.terms):
        return None
    if (exact := exact_quotient(top, bottom, known.nonzero)) is not None:
        return (
            exact
            if all(known.nonzero(atom.expr) for t in exact.terms for atom, e in t.factors.items() if e < 0)
            else None
        )
    return top / bottom if known.nonzero(bottom) else None


def is_symmetric(matrix: Array, known: Known) -> bool:
    axes, body = matrix.open()
    swap = dict(zip(axes.indices, axes.entries[::-1], strict=True))
    inside = known.given(axes.guards)
    square = matrix.rank == 2 and all(inside.implies(guard.substitute(swap)) for guard in axes.guards)
    return square and is_zero(normal(body - body.substitute(swap).conj(), inside, Form.DEFINED), inside)


def is_semidefinite(matrix: Array, known: Known) -> bool:
    return definiteness_of(matrix, for_table(known)) > 0
