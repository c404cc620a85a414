"""A problem as the trees of its lines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dualderive.analysis.occurrences import own_domain
from dualderive.analysis.proper_domains import calls, pseudo_inverses, sides
from dualderive.expr import Constraint, Expr, Rational, Symbol
from dualderive.expr.labels import Label, listed_members
from dualderive.immutable import immutable
from dualderive.model import Problem
from dualderive.model.conditions import strictly
from dualderive.model.notes import Program
from dualderive.render.lift import Declaration, Lifter, Line
from dualderive.render.lift.calls import small_determinant
from dualderive.render.lift.monomials import is_short_decimal
from dualderive.render.typeset.formulas import Formulas, covers
from dualderive.syntax import Bracket, Compare, For, Name, Subscript, Tree
from dualderive.trees import numeral

# The attributes that read as constraints.
SIGNS = {"nonnegative": ">=", "positive": ">", "nonpositive": "<=", "psd": ">>", "pd": "≻"}


@immutable
class Tagged:
    tree: Tree
    tags: tuple[Tree, ...] = ()
    kept: bool = False


@immutable
class Listing:
    sense: str
    objective: Tree
    constraints: tuple[Tagged, ...]
    variables: tuple[Declaration, ...]
    definitions: tuple[Tree, ...]
    bounds_entries: bool  # of a symmetric matrix, with a sign that some authors use for the order of matrices
    # Only the problem that the user gave lists these.
    constants: tuple[Tree, ...] = ()
    given: tuple[Declaration, ...] = ()
    facts: tuple[Tree, ...] = ()


def member(declaration: Declaration, name: Tree | None = None) -> Tree:
    """`x`, or `alpha[i, y]` for a family."""
    name = name or Name(declaration.name)
    indices = tuple(Name(index) for clause in declaration.clauses for index in clause.names)
    return Subscript(name, indices) if indices else name


def repeated(body: Tree, declaration: Declaration) -> Tree:
    return For(body, declaration.clauses, declaration.condition) if declaration.clauses else body


def listing(formulas: Formulas, program: Program, with_data: bool) -> Listing:
    problem, lifter = program.problem, formulas.lifter
    formulas.meet(program)
    constraints = tuple(map(formulas.legible, problem.constraints))
    legible = replace(formulas.legible(problem), constraints=constraints)
    variables, lines = lifter.bounded(legible)
    tags = {id(constraint): tag for constraint, tag in zip(constraints, program.tags, strict=False)}
    tagged = [_tagged(lifter, line, [tags.get(id(own)) for own in line.constraints]) for line in lines]
    implied = pseudo_inverses(problem, problem.facts())
    # A determinant that is written out is positive for more matrices than the definite ones.
    small = (call for side, place in sides(problem) for call, _ in calls(side, place) if small_determinant(call))
    implied += [strictly(edge) for call in small for edge in own_domain(call) if call.unknown and not problem.written]
    found = Listing(
        problem.sense,
        lifter.objective(legible),
        (*tagged, *(Tagged(formulas.tree(own)) for own in implied)),
        tuple(variables),
        tuple(_definition(formulas, symbol) for symbol in problem.abbreviations),
        _bounds_entries(problem),
    )
    return _with_data(found, formulas, problem) if with_data else found


def _bounds_entries(problem: Problem) -> bool:
    bounds = (own for own in problem.constraints if own.domain.rank == 2 and own.relation in ("<=", ">="))
    bounded = (*(symbol for own in bounds for symbol in own.symbols), *(v for v in problem.variables if v.kind.signs))
    return any(symbol.symmetric for symbol in bounded)


def _tagged(lifter: Lifter, line: Line, labels: Sequence[Symbol | Expr | None]) -> Tagged:
    pairs = ((label, own) for label, own in zip(labels, line.constraints, strict=True) if label)
    tags = (lifter.value(label) if isinstance(label, Expr) else _tag(label, own, line.tree) for label, own in pairs)
    return Tagged(line.tree, tuple(dict.fromkeys(tags)), any(constraint.kept for constraint in line.constraints))


def _tag(symbol: Symbol, constraint: Constraint, tree: Tree) -> Tree:
    """With the constraint's indices, if the symbol has one member for each of them."""
    names = [name for clause in tree.clauses for name in clause.names] if isinstance(tree, For) else []
    hints = [index.hint for index in constraint.domain.indices[: len(names)]]
    if not names or len(hints) != len(names) or not covers(symbol, constraint):
        return Name(symbol.name)
    return Subscript(Name(symbol.name), tuple(map(Name, hints if sorted(hints) == sorted(names) else names)))


def _definition(formulas: Formulas, symbol: Symbol) -> Tree:
    declaration, body = formulas.lifter.definition(formulas.legible(symbol))
    return repeated(Compare((member(declaration, formulas.lifter.name(symbol)), body), ("==",)), declaration)


def _constant(value: Any) -> Tree:
    """In decimals if all its entries have few, as data are usually typed; else in exact fractions."""

    def numbers(item: Any) -> list[Rational]:
        return [number for part in item for number in numbers(part)] if isinstance(item, tuple) else [item]

    def tree(item: Any) -> Tree:
        return Bracket(tuple(map(tree, item))) if isinstance(item, tuple) else numeral(item, decimal)

    decimal = all(map(is_short_decimal, numbers(value)))
    return tree(value)


def _with_data(found: Listing, formulas: Formulas, problem: Problem) -> Listing:
    lifter = formulas.lifter
    data = [symbol for symbol in problem.given if symbol.role != "size" or symbol.value is not None]
    constants = [
        Bracket(tuple(Label(text, symbol.name) for text in members))
        if (members := listed_members(symbol))
        else Compare((Name(symbol.name), symbol.written or _constant(symbol.value)), ("==",))
        for symbol in data
        if symbol.value is not None
    ]
    stated = (formulas.legible(fact) for fact in problem.assumptions if fact.written is not None)
    return replace(
        found,
        constants=tuple(constants),
        given=tuple(lifter.declaration(symbol) for symbol in data if symbol.value is None),
        facts=tuple(line.tree for line in lifter.constraints(stated)),
    )
