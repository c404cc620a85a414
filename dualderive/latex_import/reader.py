"""Reads one problem of a LaTeX text, as far as its facts."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dualderive.errors import InputError, Span
from dualderive.inference.given import Given
from dualderive.inference.marks import OPEN, free_names
from dualderive.inference.shapes import Hints
from dualderive.latex_import import outline
from dualderive.latex_import.brackets import relates
from dualderive.latex_import.complexes import is_complex
from dualderive.latex_import.curvatures import settle_curvatures
from dualderive.latex_import.definitions import Definitions, as_call
from dualderive.latex_import.facts import Fact, Facts, with_quotients
from dualderive.latex_import.graphs import Graphs
from dualderive.latex_import.inner import InnerProblems, value_of
from dualderive.latex_import.lines import Lines
from dualderive.latex_import.listed import Numbered, labelled_set
from dualderive.latex_import.names import Names, is_simple
from dualderive.latex_import.nodes import Group, Letter, Scripted, SetOf, base_of, letters_in, members
from dualderive.latex_import.outline import Found, Sense, Unit
from dualderive.latex_import.pieces import Run, cut
from dualderive.latex_import.prose import Element, Statement
from dualderive.latex_import.sentences import STRICT, Sentences, trees_of
from dualderive.latex_import.tokens import Token
from dualderive.latex_import.translate import Meanings, Translator
from dualderive.syntax import Compare, Tree
from dualderive.trees import ZERO


@dataclass
class Text:
    """What a text says of one problem."""

    sense: Sense
    objective: Tree
    facts: list[Fact]
    hints: Hints
    meanings: Meanings
    typed: dict[str, str]
    unread: list[Statement]
    arguments: list[str]  # those of the `f(x) =` before the objective
    said_of_all: Sequence[tuple[str, str]]  # each role with an attribute
    skipped: list[Token]  # commands that would run something
    sentences: list[list[Element]]  # those near the problem
    after_objective: Sequence[Element]  # the one of them that goes on from the objective
    fixed: Sequence[str]  # the arguments of the `p(b) =` before the `\min`


def read(tokens: Sequence[Token], wanted: str | int | None, given: Given, top: Span) -> Text:
    pieces = cut(tokens)
    found = outline.problems(pieces)
    number = outline.chosen(found, wanted, top)
    problem, units = found[number], outline.with_general_rows(outline.surroundings(pieces, found, number))
    written, arguments = _objective(problem, units)
    values = [_value(inner, units) for inner in problem.inner]
    sentences = Sentences([written, *(own.tree for own in values)], units)
    labelled = {own: labelled_set(own.run) for own in sentences.statements if own.error and own.run.tokens[1:]}
    sentences.statements = [own for own in sentences.statements if not labelled.get(own)]
    strict = [own.tree for own in (*sentences.statements, *values) if own.standing in STRICT or own in values]
    numbered = Numbered(sentences.statements, [written, *strict], sentences.indices)
    spoken = [own for _, own in sentences.spoken]
    graphs, lines = Graphs(written, [*sentences.statements, *values], spoken), Lines(spoken, [written, *strict])
    written, statements = lines.formula(graphs.formula(written)), list(map(lines.statement, graphs.statements()))
    definitions = Definitions(statements, written, sentences.indices, numbered.named)
    _inherit(definitions.meanings, given)
    definitions.note_calls([written, *(own.tree for own in definitions.rest if own.standing in STRICT)])
    arguments = arguments or list((as_call(written) or (None, ()))[1])
    written = _without_inner_problems(definitions.written_out(numbered.named(written)), problem, definitions)
    statements = list(definitions.statements())
    names = _names(written, statements, sentences, given)
    formulas = [written, *(own.tree for own in statements)]
    settle_curvatures(definitions.meanings.functions, statements, formulas, names)
    translator, hints = Translator(names, definitions.meanings), Hints(counts=set(names.ends), has_labels=True)
    hints.is_complex = definitions.meanings.is_complex = is_complex(tokens)
    hints.labels = {name: labels for own in labelled.values() for name, labels in own.items()}
    objective = translator.value(written, frozenset())
    facts, unread = _facts(statements, Facts(translator, hints))
    objective = with_quotients(objective, facts)
    unread += sentences.idle_ranges()
    for own in sentences.ranges:
        _note_range(own, definitions, translator, hints)
    meanings = definitions.meanings
    hints.bold, hints.abstract = translator.bold, {*meanings.functions, *meanings.regions}
    listed = [names.symbol(own).name for whole in arguments if base_of(whole) for own in names.spread(whole) or [whole]]
    skipped = [own for own in pieces if isinstance(own, Token) and own.font == "unread"]
    near = [(unit, own) for unit, own in sentences.spoken if unit.is_close and (unit.is_near or _gives_data(unit))]
    rest = next((own for unit, own in near if unit.follows_objective), ())
    said = names.typed, unread, listed, sentences.said_of_all, skipped, [own for _, own in near], rest
    return Text(problem.head.sense, objective, facts, hints, meanings, *said, problem.head.arguments)


def _gives_data(unit: Unit) -> bool:
    """As `find the dual, given that ...` does."""
    return "later" in unit.standings.values() and not {"given", "where", "assuming"}.isdisjoint(unit.words)


def _objective(problem: Found, units: list[Unit]) -> tuple[Tree, list[Tree]]:
    """Without the `z =` or `f(x) =` that names it, and with the arguments there. What follows its comma is a unit."""
    if (run := problem.objective) is None:
        return ZERO, []
    if isinstance(run.parsed, InputError):
        raise run.parsed
    tree, *others = run.parsed
    if isinstance(tree, Compare) and len(listed := members(tree.operands[0])) > 1:  # min t, x >= 0
        subject = Group("", listed[1:]) if listed[2:] else listed[1]
        others.insert(0, replace(tree, operands=(subject, *tree.operands[1:])))
        tree = listed[0]
    if others:
        rest, start = Run(run.tokens, others), run.tokens[0].start
        position = sum(bool(unit.runs) and unit.runs[0].tokens[0].start < start for unit in units)
        units.insert(position, Unit([rest], set(), {rest: "constraint"}, level=problem.level))
    if not isinstance(tree, Compare):
        return tree, []
    if not set(tree.relations) <= {"==", ":="}:
        raise InputError("an objective cannot be a relation", tree.span, r"put `\text{subject to}` before a constraint")
    first, last = tree.operands[0], tree.operands[-1]
    for name, formula in ((first, last), (last, first)):
        if as_call(name) or base_of(name) or len(tree.operands) > 2:
            marks = itertools.takewhile(lambda own: own.text not in ("=", ":="), run.tokens)
            has_data = any(own.text in (";", "|", r"\mid", r"\|") for own in marks)  # f(x; θ)
            return formula, list((as_call(name) or (None, ()))[1])[: 1 if has_data else None]
    raise InputError("either side of this equation could be the objective", tree.span, "keep one of them")


def _value(inner: Found, units: list[Unit]) -> Statement:
    assert inner.objective is not None
    name = trees_of(inner.name)[0] if inner.name else Letter(inner.level, "word")
    return value_of(name, _objective(inner, units)[0], inner.head.sense, inner.objective)


def _without_inner_problems(objective: Tree, problem: Found, definitions: Definitions) -> Tree:
    inner = InnerProblems(definitions.indices)
    objective = inner.lifted(objective, problem.objective) if problem.objective else objective
    for statement in (own for own in definitions.rest if own.standing in (*STRICT, "where") and not own.level):
        statement.tree = inner.lifted(statement.tree, statement.run)
    definitions.rest += inner.statements
    return objective


def _inherit(meanings: Meanings, given: Given) -> None:
    names = {symbol.name for symbol in given.primal.given} if given.primal else {"e"}
    meanings.units.update({"e"} - names)
    for symbol in given.primal.given if given.primal else ():
        if symbol.role == "cone" or symbol.kind.mapping == "set":
            meanings.regions[symbol.name] = "cone" if symbol.role == "cone" else "convex set"
        elif symbol.role == "function":
            meanings.functions[symbol.name] = symbol.kind.mapping
            meanings.norm = symbol.name if symbol.kind.mapping == "norm" else meanings.norm


def _names(objective: Tree, statements: Sequence[Statement], sentences: Sentences, given: Given) -> Names:
    readable = [own for own in statements if not own.error and own.standing != "aside"]
    stated = [objective, *(own.tree for own in readable if own.standing in STRICT)]
    formulas, prose = [objective], list[Tree]()
    for statement in readable:
        is_near = statement.standing in ("before", "after") and sentences.defines(statement.tree, stated)
        is_own = statement.standing in STRICT or (
            (statement.standing == "where" or is_near) and _says_more(statement.tree)
        )
        (formulas if is_own else prose).append(statement.tree)
    named = (own for own in readable if own.lists_variables)
    variables = [letters_in(subject)[0] for own in named for subject in own.subjects if base_of(subject)]
    loops = [loop for own in readable for loop in own.loops]
    ranges = (own for own in loops if getattr(own, "relations", ()) not in ((">",), (">=",)))  # not the test n > 1
    indices = sentences.indices | {name for loop in ranges for name in sentences.bound_by(loop)}
    loops += [own.tree for own in sentences.ranges]
    known = [symbol.name for symbol in given.primal.given] if given.primal else []
    listed = [subject for own in readable if own.is_listed for subject in own.subjects if base_of(subject)]
    variables += given.names(given.variables)
    return Names(formulas, loops, prose, indices, variables, known, listed, sentences.counts)


def _says_more(tree: Tree) -> bool:
    """Whether it may be a constraint or a definition, and does not only describe a symbol."""
    if not isinstance(tree, Compare) or is_simple(tree) or tree.relations[0] in ("within", ">>", ">>>"):
        return False
    right = tree.operands[1].base if isinstance(tree.operands[1], Scripted) else tree.operands[1]
    return not (tree.relations[0] in ("==", ":=") and isinstance(right, Group) and len(right.items) > 1)


def _facts(statements: Sequence[Statement], reader: Facts) -> tuple[list[Fact], list[Statement]]:
    """With the relations of the prose that give none."""
    facts, unread = list[Fact](), list[Statement]()
    for statement in statements:
        is_set = isinstance(statement.tree, SetOf) and statement.standing not in STRICT
        if not statement.error and statement.standing != "aside" and not is_set:
            try:
                facts += reader.of(statement)
                continue
            except InputError as error:
                if statement.standing in STRICT or statement.level:
                    raise
                statement.error = error
        unread += [statement] * (statement.standing != "far" and (is_set or relates(statement.run.tokens)))
    return facts, unread


def _note_range(statement: Statement, definitions: Definitions, translator: Translator, hints: Hints) -> None:
    """What the prose says that a letter runs over."""
    loop = translator.loop()
    try:
        loop.add(definitions.written_out(statement.tree))
        clauses, _ = loop.finished()
    except InputError:
        return
    for clause in clauses:
        is_plain = set(free_names(clause.over)).isdisjoint(translator.names.indices)
        if len(clause.names) == 1 and is_plain and clause.over != OPEN and statement.standing != "aside":
            hints.ranges.setdefault(clause.names[0], clause.over)
