"""Writes the statements that build a problem's CVXPY model: the one lowering, for solving and for export."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from dualderive.analysis import normalise
from dualderive.analysis.curvature import problem_flaws
from dualderive.analysis.hessians import convex_long_form
from dualderive.errors import Unfinished
from dualderive.expr import Array, Constraint, Entry, Expr, Symbol, declared_domain
from dualderive.expr.kinds import COMPLEX, HERMITIAN, REAL, Kind
from dualderive.lp.duality import as_expr
from dualderive.lp.reading import Place, rows_in_numbers
from dualderive.lp.sparse import Row
from dualderive.model import Problem
from dualderive.model.complementarity import factors
from dualderive.model.signs import RELATIONS
from dualderive.numeric.concrete import require_concrete
from dualderive.numeric.conic import in_conic_form
from dualderive.numeric.source.axes import is_regular, layout, scope_of
from dualderive.numeric.source.calls import one_of
from dualderive.numeric.source.code import Code, added, aligned, union
from dualderive.numeric.source.emptiness import risky
from dualderive.numeric.source.entries import select
from dualderive.numeric.source.writer import LONGEST_WRITTEN_OUT, Writer
from dualderive.prove.forms import hessian

# Written-out linear constraints with more terms than this, all told, become the rows of one sparse matrix.
_MOST_TERMS_APART = 200

_FLAGS = {"nonnegative": "nonneg", "nonpositive": "nonpos", "psd": "PSD", "binary": "boolean", "sign": "boolean"}


class NotConvex(Unfinished):
    pass


def convex_form(problem: Problem) -> Problem:
    """The normal form, of a problem that is concrete, and convex apart from its integer variables."""
    require_concrete(problem)
    normal = normalise(problem)
    for flaw in problem_flaws(normal):
        for pair in filter(factors, problem.constraints):
            raise NotConvex("a complementary pair is not convex", pair.span or problem.span, "`solve` branches on it")
        part = "objective" if flaw.constraint is None else "constraint"
        raise NotConvex(
            f"this {part} is not proved to be convex, so no solver can certify an optimum",
            problem.span if flaw.constraint is None else flaw.constraint.span,
            flaw.hint or "its dual is convex, and solving that gives a bound",
        )
    return normal


def prepared(normal: Problem) -> Problem:
    """The problem as it is lowered. Its constraints begin with the given ones, and its variables too."""
    conic = in_conic_form(normal)
    bounds = (own for symbol in conic.variables for own in _untold(symbol))
    return replace(conic, constraints=(*conic.constraints, *bounds))


def _told(symbol: Symbol) -> Kind:
    """The one attribute that `cp.Variable` is told of. Constraints impose the others."""
    kind = symbol.kind
    if kind.complex:
        return (
            COMPLEX
            if not kind.symmetric
            else HERMITIAN
            if len(symbol.domain.indices) == len(layout(symbol.domain)) == 2
            else REAL
        )
    if kind.discrete:
        return Kind(values=kind.values)
    if kind.symmetric and all(axis.range for axis in layout(symbol.domain)[-2:]):
        return Kind(structure="psd" if kind.semidefinite else "symmetric")
    return Kind(kind.signs[-1:])


def _untold(symbol: Symbol) -> list[Constraint]:
    told = _told(symbol)
    stated = declared_domain(symbol)
    return [own for own in stated if not (-own.direction in told.signs if own.entrywise else told.semidefinite)]


class ModelWriter:
    """With `priced`, a constraint goes in that dictionary, under the positions that it stands for."""

    def __init__(self, writer: Writer, priced: bool) -> None:
        self.writer, self.script, self.priced = writer, writer.script, priced

    def write(self, problem: Problem) -> str:
        """Writes the variables and the constraints, and returns the objective."""
        scalars = [s for s in problem.variables if not s.domain.guards and s.kind.values == "real"]
        pooled = {s: k for k, s in enumerate(scalars)} if self.priced and len(scalars) > LONGEST_WRITTEN_OUT else {}
        self.script.lines.append("constraints = []")
        for symbol in problem.variables:
            if symbol not in pooled:
                self._variable(symbol)
        if pooled:
            self._pool(pooled)
        self.writer.valued = self.writer.outermost = True
        form = convex_long_form(problem.objective, problem.sign)
        code = self.writer.expr(problem.objective - form, {})
        if form:
            code = added([(1, code), (problem.sign, self._form(problem.sign * form))])
        self.writer.valued = self.writer.outermost = False
        objective = self.script.names.fresh("objective")
        self.script.lines.append(f"{objective} = cp.{problem.sense.capitalize()}({code.text})")
        entries, rows = rows_in_numbers(problem)
        if sum(len(row.entries) + 1 for row in rows) <= _MOST_TERMS_APART:
            rows = []
        for direction in (1, 0):
            if alike := [
                row.negated() if row.direction < 0 else row for row in rows if abs(row.direction) == direction
            ]:
                self._rows(alike, entries)
        stacked = {row.name[0] for row in rows}
        for position, constraint in enumerate(problem.constraints):
            if position not in stacked:
                self._constraint(position, constraint)
        return objective

    def _variable(self, symbol: Symbol) -> None:
        name, axes, told = self.script.names.of(symbol), layout(symbol.domain), _told(symbol)
        shape = [self.writer.size(axes[0]).text if len(axes) == 1 else self.writer.shape(axes)] if axes else []
        assert symbol.name.isidentifier()
        # CVXPY cannot round a whole variable that has no entries.
        flag = f"bool({test})" if told.discrete and (test := self.writer.occupied(axes)) else "True"
        options = [*shape, f'name="{symbol.name}"', *(f"{_FLAGS.get(word, word)}={flag}" for word in told.words)]
        made = f"cp.Variable({', '.join(options)})"
        if told == HERMITIAN and self.priced:  # CVXPY warns of its own code for one with a single entry
            single = f'cp.hermitian_wrap((1 + 0j) * cp.Variable((1, 1), name="{symbol.name}"))'
            made = f"{made} if {self.writer.size(axes[0]).text} != 1 else {single}"
        self.script.lines.append(f"{name} = 2 * {made} - 1" if told.values == "sign" else f"{name} = {made}")
        if symbol.symmetric and not told.symmetric:
            *family, row, column = symbol.domain.entries
            place = dict(zip(symbol.domain.indices, (*family, column, row), strict=True))
            mirrored = aligned(select(self.writer, self.writer.stored(symbol), place, scope_of(axes)), axes).text
            if symbol.kind.complex:  # the real and imaginary parts are the symmetric and skew parts of one real matrix
                self.script.lines.append(f"{name} = (0.5 + 0.5j) * {name} + (0.5 - 0.5j) * {mirrored}")
                return
            # The mean of two whole numbers need not be whole.
            self.script.lines.append(
                f"constraints.append({name} == {mirrored})" if told.discrete else f"{name} = ({name} + {mirrored}) / 2"
            )

    def _pool(self, places: dict[Symbol, int]) -> None:
        """Many scalars as one vector, because CVXPY spends time on each variable that it has."""
        name = self.script.assign("scalars", f"cp.Variable({len(places)})")
        self.writer.pool = name, places
        for sign, relation in ((1, ">="), (-1, "<=")):
            if signed := [k for symbol, k in places.items() if sign in _told(symbol).signs]:
                self.script.lines.append(f"constraints.append({name}[np.array({signed})] {relation} 0)")

    def _add(self, positions: Sequence[int], text: str, many: bool = False) -> None:
        if self.priced:
            self.script.lines.append(f"priced[{tuple(positions)}] = {text if many else f'[{text}]'}")
        else:
            self.script.lines.append(f"constraints += {text}" if many else f"constraints.append({text})")

    def _constraint(self, position: int, constraint: Constraint) -> None:
        write = self._entrywise if constraint.entrywise else self._semidefinite
        domain = constraint.domain if constraint.entrywise else constraint.domain.outer
        axes = layout(domain)
        if constraint.entrywise:
            axes = tuple(risky(self.writer, axes, (constraint.left, constraint.right), scope_of(axes)))
        if not (test := self.writer.occupied(axes)):
            write(position, constraint)
            return
        with self.script.aside() as lines:
            write(position, constraint)
        self.script.branch(test, lines)

    def _entrywise(self, position: int, constraint: Constraint) -> None:
        axes = layout(constraint.domain)
        left, right = (self.writer.expr(side, scope_of(axes)) for side in (constraint.left, constraint.right))
        if constraint.is_equation and right.symbolic and (self.priced or not left.symbolic):
            # Python may swap the sides of `==`, and with them the multiplier's sign.
            left, right = added([(1, left), (-1, right)]), Code("0")
        whole = len(union((left, right))) == len(axes)
        left, right = aligned(left, axes) if whole else self.writer.expanded(left, axes), aligned(right, axes)
        first = left.as_side or left.text if left.symbolic or right.symbolic else f"cp.Constant({left.text})"
        self._add([position], f"{first} {constraint.relation} {right.text}")

    def _semidefinite(self, position: int, constraint: Constraint) -> None:
        batch, turn = layout(constraint.domain.outer), self.script.names.fresh("k")
        slack = Array.of(-constraint.excess, constraint.domain.inner)
        if not batch and is_regular(slack, self.writer.facts):
            axes = layout(constraint.domain)
            code = self.writer.expr(constraint.left - constraint.right, scope_of(axes))
            code = self.writer.expanded(replace(code, symmetric=len(code.axes) == 2 and slack.real), axes)
            matrix = code.text if code.symbolic else f"cp.Constant({code.text})"
            self._add([position], f"{matrix} {constraint.relation} 0")
            return
        matrix = one_of(self.writer, slack, 2, batch, turn)
        matrix = matrix if slack.unknown else f"cp.Constant({matrix})"
        self._add([position], f"[{matrix} >> 0 for {turn} in range({self.writer.count(batch)})]", many=True)

    def _form(self, form: Expr) -> Code:
        rows = hessian(form)
        places = {entry: k for k, entry in enumerate(rows)}
        matrix = self._sparse([{places[at]: own / 2 for at, own in row.items()} for row in rows.values()], len(rows))
        return Code(f"cp.quad_form({self.writer.stacked(rows).text}, {matrix}, assume_PSD=True)", symbolic=True)

    def _sparse(self, rows: Sequence[Mapping[int, Any]], width: int) -> str:
        parts = (
            [float(weight) for row in rows for weight in row.values()],
            [column for row in rows for column in row],
            [0, *itertools.accumulate(map(len, rows))],
        )
        return self.script.assign("rows", f"sp.csr_array({parts}, {(len(rows), width)})")

    def _rows(self, rows: Sequence[Row[tuple[int, Place]]], entries: Sequence[Entry]) -> None:
        columns = {j: k for k, j in enumerate(dict.fromkeys(j for row in rows for j in row.entries))}
        matrix = self._sparse([{columns[j]: own for j, own in row.entries.items()} for row in rows], len(columns))
        bounds = ", ".join(self.writer.expr(as_expr(row.bound), {}).text for row in rows)
        stack, relation = self.writer.stacked([entries[j] for j in columns]).text, RELATIONS[rows[0].direction]
        self._add([row.name[0] for row in rows], f"{matrix} @ {stack} {relation} np.array([{bounds}])")
