"""Finds the problems of a document, and what each formula near one of them is to it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias, TypeGuard

from dualderive.errors import InputError, Span
from dualderive.latex_import import nodes
from dualderive.latex_import.brackets import is_enclosed, relates
from dualderive.latex_import.dots import general
from dualderive.latex_import.pieces import Head, Piece, Run, cut
from dualderive.latex_import.tokens import Gap, Token
from dualderive.latex_import.vocabulary import DOTS, KEYWORDS, OPERATORS, SENSES, word_set
from dualderive.parse.source import shortened
from dualderive.trees import ZERO

# `where` is the rest of the problem's own sentence, `later` follows talk of its solution, and `aside` is hypothetical.
Standing: TypeAlias = Literal["under", "constraint", "where", "before", "after", "later", "far", "aside"]

Sense: TypeAlias = Literal["minimize", "maximize"]

_MOST_LISTED = 40
_MOST_FILLERS = 8
_CLOSE = 6  # sentences
_OPERATING = word_set("twice half minus negative squared absolute times")
_DEMANDING = word_set("must satisfy satisfies impose require requires addition additionally")
_LEADING_ON = word_set("is are be that and for as follows st where with below")
_DESCRIBING = word_set("where with here given let assume assuming suppose define over variable variables")
_CONDITIONAL = word_set("if when whenever unless whether")
_ASIDE = word_set("show prove verify then eg example case implies otherwise hence thus therefore since instead")
# `c is the gradient` only describes c.
_DESCRIPTION = re.compile(r"(?:^| ) (?:is|are|denotes) (?:the|an?)(?: \w+)?$")
_SOLVING = word_set(
    "lagrangian lagrange dual kkt solution optimum optimal optimality equivalent equivalently rewrite rewritten "
    "reformulate reformulated becomes gives yields get obtain show prove attempt tried derivative gradient "
    "introduce introducing hint"
)


class SeveralProblems(InputError):
    choices: list[str]  # in order, each problem's line, label and start


@dataclass
class Found:
    """A problem's place among the pieces."""

    head: Head
    start: int
    objective: Run | None  # None if it asks only for feasibility
    end: int  # of the head and the objective
    under: list[Piece]
    labels: list[str] = field(default_factory=list)
    inner: list[Found] = field(default_factory=list)
    level: str = ""  # of an inner problem: `follower`, or the letter of its value
    name: Run | None = None  # of its value


@dataclass
class Unit:
    """A row of a display, or a sentence."""

    pieces: list[Piece]
    opened_by: set[str]  # the breaks and stops before it
    standings: dict[Run, Standing] = field(default_factory=dict)
    level: str = ""
    is_near: bool = True  # its words describe this problem
    is_close: bool = True  # only a few sentences lie between
    follows_objective: bool = False
    role: str = ""  # of its symbols, if it only lists them

    @property
    def words(self) -> list[str]:
        return [own.text for own in self.pieces if isinstance(own, Token) and own.kind == "word"]

    @property
    def runs(self) -> list[Run]:
        return [own for own in self.pieces if isinstance(own, Run)]


def _text(piece: Piece | None, *kinds: str) -> str:
    return piece.text if isinstance(piece, Token) and piece.kind in kinds else ""


def _is_spoken(piece: Piece) -> TypeGuard[Token]:
    return isinstance(piece, Token) and (piece.kind, piece.place) == ("word", "prose")


def problems(pieces: Sequence[Piece]) -> list[Found]:
    found, spoken, position = list[Found](), list[Found](), 0
    while position < len(pieces):
        piece, word = pieces[position], _text(pieces[position], "word")
        if isinstance(piece, Token) and (word in SENSES or word == "find"):
            under = _subject(pieces, position) if word.endswith("es") else []
            piece = Head("maximize" if SENSES.get(word) == "maximize" else "minimize", piece, under)
        stated = _stated(pieces, position, piece) if isinstance(piece, Head) else None
        if stated and (word != "find" or _is_constrained(pieces, stated)):
            (found if not word or (word != "find" and _is_constrained(pieces, stated)) else spoken).append(stated)
        position = stated.end if stated else position + 1
    # `min f(x)` and `min L(x, λ)` speak of a problem, and do not state one.
    whole = [
        own
        for own, following in itertools.zip_longest(found, found[1:])
        if _is_constrained(pieces, own)
        or not _is_mention(pieces[own.end - 1])
        or (following and _is_inner(pieces, following))
    ]
    found = whole or found or [own for own in spoken if not _is_mention(pieces[own.end - 1])] or spoken
    outer: list[Found] = []
    for own in found:
        own.labels = list(_labels(pieces, own))
        (outer[-1].inner if outer and _is_inner(pieces, own) else outer).append(own)
    return outer


def _subject(pieces: Sequence[Piece], verb: int) -> list[Token]:
    """The τ of `the trend τ minimises`, if the objective has it and not as an index."""
    before, after = pieces[verb - 2], next((own for own in pieces[verb:] if isinstance(own, Run)), None)
    if not (isinstance(before, Run) and after and len(before.tokens) == 1):
        return []
    letter, pairs = before.tokens[0], itertools.pairwise(after.tokens)
    return [letter] * any(own.text == letter.text and mark.text != "{" for mark, own in pairs)


def _is_inner(pieces: Sequence[Piece], found: Found) -> bool:
    """Whether `y ∈ argmin` or the words before it make it part of the problem above. If so, names its level."""
    before = pieces[max(found.start - 24, 0) : found.start]
    words = [_text(own, "word") for own in before]
    spoken = " ".join(filter(None, words))
    if spoken.endswith("is the optimal value of") and "here" in words:
        found.name = next((own for own in before[words.index("here") :] if isinstance(own, Run) and own.parsed), None)
        found.level = found.name.tokens[0].text if found.name and isinstance(found.name.parsed, list) else ""
    elif found.head.is_constraint or re.search("leader chooses( and)?$", spoken):
        listed = before[len(words) - words[::-1].index("chooses") :] if "chooses" in words else ()
        found.level, found.under = "follower", found.under or list(listed)
    return bool(found.level and found.objective)


def _stated(pieces: Sequence[Piece], start: int, head: Head) -> Found | None:
    under, fillers, naming = cut(head.under, heads=False), 0, False
    for position in range(start + 1, len(pieces)):
        piece, word = pieces[position], _text(pieces[position], "word")
        if isinstance(piece, Run) and (naming or head.token.text == "find"):
            under.append(piece)
            naming = _text(next(iter(pieces[position + 2 : position + 3]), None), "word", "stop") in ("and", ",")
            if head.token.text == "find" and not naming:
                return Found(
                    head, start, None, position + 1, [Run(own.tokens) if isinstance(own, Run) else own for own in under]
                )
        elif isinstance(piece, Run) and not (is_enclosed(piece.tokens) and piece.tokens[1].kind == "word"):
            last = [_text(own, "word") for own in pieces[start:position] if _text(own, "word")][-2:]
            is_of = last[1:] == ["of"] and last[0] not in (*SENSES, "value") and not _is_mention(piece)
            if words := f"the {last[0]} of" if is_of else "".join(_OPERATING.intersection(last[1:])):
                piece = Run(piece.tokens, InputError(f"the words `{words}` are not read", piece.span, "use symbols"))
            return Found(head, start, piece, position + 1, under)
        elif isinstance(piece, Run) and piece.tokens[1].text == "over":
            under += cut(piece.tokens[2:-1], heads=False)
        elif word == "st" and position > start + 1 and _is_displayed_word(before := pieces[position - 1]):
            error = InputError("an objective in words is not read", before.span, "use symbols")
            return Found(head, start, Run([before], error), position, under)
        naming = word == "over" or (naming and not isinstance(piece, Head))
        fillers += bool(word)
        ends = word == "st" or word in SENSES or (_text(piece, "stop") == "." and position > start + 1)
        if isinstance(piece, Head) or ends or fillers > _MOST_FILLERS:
            break
    return None


def _is_displayed_word(piece: Piece) -> TypeGuard[Token]:
    return isinstance(piece, Token) and (piece.kind, piece.place) == ("word", "display")


def _is_constrained(pieces: Sequence[Piece], stated: Found) -> bool:
    words = (_text(own, "word") for own in pieces[stated.end : stated.end + 14])
    return next((word for word in words if word and word not in ("over", "and")), "") == "st"


def _is_mention(objective: Piece) -> bool:
    """A lone name, or a function with its arguments."""
    tokens = objective.tokens if isinstance(objective, Run) else ()
    opening = next((k for k, token in enumerate(tokens) if token.text == "("), len(tokens))
    is_call = sum(own.kind == "letter" for own in tokens[:opening]) == 1 and tokens[0].kind == "letter"
    return is_call and not any(own.text in OPERATORS for own in tokens)


def _labels(pieces: Sequence[Piece], stated: Found) -> Iterator[str]:
    start = stated.start
    while (
        start and _text(pieces[start - 1], "break") not in ("display", "inline") and stated.head.token.place != "prose"
    ):
        start -= 1
    for position in range(start, len(pieces)):
        piece = pieces[position]
        is_prose = _is_spoken(piece) and piece.text != "st"
        if position >= stated.end and (is_prose or isinstance(piece, Head)):
            return
        if isinstance(piece, Token) and piece.kind == "label" and piece.font != "unread":
            yield piece.text
        elif isinstance(piece, Run) and position < stated.start and is_enclosed(piece.tokens):
            yield "".join(token.typed if token.kind == "word" else token.text for token in piece.tokens[1:-1])


def chosen(found: Sequence[Found], wanted: str | int | None, top: Span) -> int:
    if not found:
        hint = r"a problem is a formula that starts with `\min` or `\max`, or one after the word minimize or maximize"
        raise InputError("there is no optimisation problem in this LaTeX", top, hint)
    by_label = [k for k, own in enumerate(found) if str(wanted) in own.labels]
    by_number = [k for k in range(len(found)) if str(wanted) == str(k + 1) or (wanted is None and len(found) == 1)]
    if matches := by_number or by_label:
        return matches[0]
    choices = list(map(_summary, found))
    lines = [f"  {number}. {choice}" for number, choice in enumerate(choices[:_MOST_LISTED], 1)]
    message = f"there are {len(found)} problems here" if wanted is None else f"no problem is `{shortened(str(wanted))}`"
    hint = "\n".join(["choose one by its number or its label, with --problem 1 or as FILE#1", *lines])
    error = SeveralProblems(message, found[0].head.token.span, hint)
    error.choices = choices
    raise error


def _summary(found: Found) -> str:
    span, label = found.head.token.span, "".join(f" ({shortened(own)})" for own in found.labels[:1])
    return f"line {span.line}{label}: {shortened(span.source_line[span.column - 1 :][:200].strip())}"


def _starts_sentence(piece: Piece) -> bool:
    """On a new line after a formula, where the full stop is left out."""
    return _is_spoken(piece) and piece.gap == Gap.NEWLINE and piece.typed.istitle()


def units_of(pieces: Sequence[Piece]) -> list[Unit]:
    units = [Unit([], set())]
    for piece in pieces:
        mark = _text(piece, "break", "stop")
        if mark in ("row", "display", "paragraph", "item", "section", ".", ";", "?", "!"):
            units += [Unit([], set())] * bool(units[-1].pieces)
            units[-1].opened_by.add(mark)
        elif mark != "inline" and not _text(piece, "label"):
            units += [Unit([], {"row"})] * (
                _starts_sentence(piece) and any(isinstance(own, Run) for own in units[-1].pieces[-1:])
            )
            units[-1].pieces.append(piece)
    return [unit for unit in units if unit.pieces]


def with_general_rows(units: list[Unit]) -> list[Unit]:
    """With the rows round a line of dots as one row over an index."""
    for position, unit in enumerate(units):
        is_dotted = unit.runs and all(token.text == DOTS for run in unit.runs for token in run.tokens)
        if not is_dotted or unit.standings[unit.runs[0]] != "constraint":
            continue
        rows = [own.runs[0].parsed if len(own.runs) == 1 else [] for own in units]
        trees = [row[0] if isinstance(row, list) and len(row) == 1 else ZERO for row in rows]
        trees = [nodes.DOTS if k == position else ZERO if tree == nodes.DOTS else tree for k, tree in enumerate(trees)]
        start, end, row = general(trees, "for", unit.runs[0].span)
        run = Run(units[start].runs[0].tokens, [row])
        whole = Unit([run], units[start].opened_by, {run: "constraint"})
        return [*units[:start], whole, *with_general_rows(units[end:])]
    return units


def listed(pieces: Sequence[Piece], standing: Standing) -> list[Unit]:
    units = units_of(pieces)
    for unit in units:
        unit.standings = dict.fromkeys(unit.runs, standing)
    return units


def surroundings(pieces: Sequence[Piece], found: Sequence[Found], number: int) -> list[Unit]:
    """In the order of the text, all that may bear on one problem, besides its objective."""
    own = found[number]
    start = _border(pieces, found[number - 1].end, own.start) if number else 0
    sections = [k for k in range(start, own.start) if _text(pieces[k], "break") == "section"]
    start = sections[-1] if sections and sum(isinstance(piece, Run) for piece in pieces[: own.start]) > 60 else start
    end = (
        _border(pieces, (own, *own.inner)[-1].end, found[number + 1].start) if number + 1 < len(found) else len(pieces)
    )
    far = _before(units_of(pieces[:start]), "far")
    near = _before(units_of(pieces[start : own.start]), "before")
    units, levels = [*far, *near], [own, *own.inner]
    for level, stop in zip(levels, [*(inner.start for inner in own.inner), end], strict=True):
        closed = (k for k in range(level.end, stop) if getattr(pieces[k], "font", "") == "builder")
        middle = next(closed, stop) if level.level else stop
        inside = [*listed(level.under, "under"), *(following := _after(units_of(pieces[level.end : middle])))]
        for unit in following[:1]:
            unit.follows_objective = unit.opened_by <= {"display"}
        units += [replace(unit, level=level.level) for unit in inside] + _after(units_of(pieces[middle:stop]))
    return units


def _border(pieces: Sequence[Piece], start: int, end: int) -> int:
    """Between two problems: the start of the last paragraph of prose, or else of the last sentence."""
    words = [k for k in range(start, end) if _is_spoken(pieces[k])]
    for marks in (("paragraph", "section"), (".",)):
        for position in range(words[-1] if words else start, start, -1):
            if _text(pieces[position], "break", "stop") in marks:
                following = next(_text(pieces[k], "word") for k in words if k > position)
                if following not in ("st", "where", "with", "here", "and"):
                    return position
    return end


def _before(units: list[Unit], standing: Standing) -> list[Unit]:
    listing = False
    for unit in units:
        words = unit.words
        if (words and "item" not in unit.opened_by) or (words and not unit.runs):
            listing = standing == "before" and not unit.runs and len(words) < 4 and words[-1] in ("constraints", "st")
        texts = [_text(own, "word") for own in unit.pieces]
        is_last, is_supposed = unit is units[-1], not _CONDITIONAL.isdisjoint(words[:1] + words * ("if" not in words))
        mode: Standing = "aside" if is_supposed and not is_last else standing
        unit.is_near = mode == "before" and (is_last or _ASIDE.isdisjoint(words[:2]))
        for position, piece in enumerate(unit.pieces):
            if isinstance(piece, Run):
                is_listed = listing and mode != "aside" and relates(piece.tokens)
                unit.standings[piece] = "constraint" if is_listed else "aside" if _is_case(unit, position) else mode
            elif _opens_aside(texts, position) and not is_last:
                mode = "aside"
            elif texts[position] in ("st", "among") and mode == "before" and is_last:
                mode = "where"
    _mark_close(units[::-1])
    return units


def _opens_aside(texts: Sequence[str], position: int) -> bool:
    if position == 0 and texts[0] == "some":
        return True
    return texts[position] in _ASIDE and not (texts[position] == "case" and texts[position - 1] in ("this", "our"))


def _is_case(unit: Unit, position: int) -> bool:
    """The `x = 1` of `x = 1 if the item is taken`."""
    run, *rest = unit.pieces[position : position + 3]
    words = [_text(own, "word") for own in rest if _text(own, "stop") != ","][:1]
    is_equation = isinstance(run, Run) and any(own.text == "=" for own in run.tokens[-2:-1])
    if is_equation and isinstance(run, Run) and position and _text(unit.pieces[position - 1], "stop") == "(":
        start = [own.text for own in run.tokens[:-1]]  # the lasso (α = 1) and ridge (α = 0)
        return sum([token.text for token in own.tokens[:-1]] == start for own in unit.runs) > 1
    return is_equation and not (_CONDITIONAL | {"means", "indicates", "iff"}).isdisjoint(words)


def _mark_close(units: Sequence[Unit]) -> None:
    """They are in the order of their distance from the problem. A list counts as one sentence."""
    count = 0
    for unit in units:
        count += "item" not in unit.opened_by and len(unit.words) > 3 and "constraint" not in unit.standings.values()
        unit.is_close = count <= _CLOSE and "far" not in unit.standings.values()


def _is_described(run: Run, following: Piece | None) -> bool:
    is_prose = isinstance(following, Token) and following.place == "prose"
    return is_prose and not relates(run.tokens) and _text(following, "word") in ("is", "are", "being", "denotes")


def _after(units: list[Unit]) -> list[Unit]:
    mode: Standing = "constraint"
    solving = listing = False
    for unit in units:
        spoken = [own for own in unit.pieces if _is_spoken(own)]
        is_new = not unit.opened_by.isdisjoint((".", "?", "!", "paragraph", "item", "section"))
        is_new |= bool(spoken) and unit.pieces[0] is spoken[0] and spoken[0].typed[:1].isupper()
        listing = mode == "constraint" and "item" in unit.opened_by and bool(unit.runs)
        is_close = mode in ("constraint", "where")
        marks = (_text(own, "word", "stop") for own in unit.pieces)
        lead = [own for own in itertools.takewhile(lambda own: own not in ("where", "("), marks) if own]
        is_row = mode == "constraint" and unit.opened_by.isdisjoint(".?!") and unit.pieces[0] in unit.runs
        is_row = is_row and relates(unit.runs[0].tokens) and set(lead) <= {"and", "for", ","}
        if is_new and not (listing or is_row) and any(own.text not in ("and", "for") for own in spoken):
            mode = "later" if solving else "after"
        texts, resumed = [_text(own, "word", "stop") for own in unit.pieces], mode
        for position, (piece, following) in enumerate(zip(unit.pieces, [*unit.pieces[1:], None], strict=True)):
            word, is_spoken = _text(piece, "word"), _is_spoken(piece) and not listing
            if isinstance(piece, Run) and mode == "constraint" and _is_described(piece, following):
                mode = "where"
            if word in _SOLVING and is_spoken:
                solving |= not _DESCRIPTION.search(" ".join(texts[max(position - 4, 0) : position]))
            # The solution of the problem, where ..., is x = ...
            is_answer = word == "is" and is_spoken and isinstance(following, Run) and relates(following.tokens[1:])
            is_answer &= not position or texts[position - 1] in (",", "")
            solving |= is_answer and mode in ("constraint", "where")
            if isinstance(piece, Run):
                own = "where" if mode == "after" and piece.place == "display" else mode
                unit.standings[piece] = "aside" if mode != "constraint" and _is_case(unit, position) else own
            elif is_spoken and (_opens_aside(texts, position) or (word in _CONDITIONAL and mode != "constraint")):
                mode, resumed = "aside", resumed if mode == "aside" else mode
            elif mode == "aside":
                is_over = texts[position] == ")" or texts[position - 1 : position + 1] == [",", "and"]
                mode = resumed if is_over and resumed in ("where", "constraint") and not solving else mode
            elif not word:
                continue
            elif solving:
                mode = "later"
            elif word == "st" or (word.startswith("constraint") and _leads_on(piece, spoken)):
                mode = "constraint"
            elif word in _DEMANDING and mode == "after":
                mode = "where"
            elif word in _DESCRIBING and not (listing and word != "where"):
                goes_on = is_close and not position and word in ("where", "here")
                mode = "where" if mode == "constraint" or goes_on else mode
        unit.is_near = mode not in ("aside", "later")
    _mark_close(units)
    return units


def _leads_on(word: Piece, spoken: Sequence[Token]) -> bool:
    """Whether constraints follow it, and not what is said of one."""
    rest = list(itertools.dropwhile(lambda own: own is not word, spoken[-3:]))
    return bool(rest) and all(own.text in _LEADING_ON or own.text in KEYWORDS for own in rest[1:])
