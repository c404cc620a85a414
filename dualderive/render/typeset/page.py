"""Steps laid out as sections, paragraphs and displays."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from dualderive.expr import Constraint
from dualderive.model.notes import Block, Chapter, Display, Figures, Formula, Program, Sentence, SideBySide
from dualderive.render.typeset.abridge import abridged, taken_apart
from dualderive.render.typeset.boxes import EMPTY, Box, packed
from dualderive.render.typeset.displays import display
from dualderive.render.typeset.formulas import Formulas
from dualderive.render.typeset.listing import listing
from dualderive.render.typeset.names import Names
from dualderive.render.typeset.notation import Notation, Style, Table
from dualderive.render.typeset.paper import Paper
from dualderive.render.typeset.printer import Printer
from dualderive.render.typeset.programs import beside, keyed, program, tag_cell
from dualderive.syntax import For, Tree


class Page:
    def __init__(self, notation: Notation, chapter: Chapter) -> None:
        formulas = Formulas(chapter.problem, chapter.steps)
        self.notation, self.formulas, self._chapter = notation, formulas, chapter
        notation.capital_sigma = "Sigma" in formulas.symbols
        self.paper = Paper(formulas.shapes, lambda: formulas.all_definite)
        names = Names(notation, formulas.symbols, formulas.problem.latex, formulas.lifter.index_letters)
        for_numbers = 3 * notation.space("quad").width * (1 if notation.built_up else 1.5) * bool(chapter.name)
        self.printer = Printer(names, Style.DISPLAY, notation.room - for_numbers)
        self._data_listed, self._labels = False, Counter[str]()
        # The data follow the problem as it is stated, which may come before a reformulation or a convex form.
        first = [own for step in chapter.steps[:1] if step.rule in ("problem", "primal") for own in step.blocks]
        self._primals = [formulas.problem, *[own.problem for own in first if isinstance(own, Program)][:1]]
        shown = [own for step in chapter.shown for own in step.blocks if isinstance(own, Program | SideBySide)]
        if notation.reads_back and len(shown) == 1 and isinstance(shown[0], Program):  # a dual by itself
            self._primals.append(shown[0].problem)

    def passages(self, headings: bool) -> Iterator[str]:
        if self._chapter.title.strip():
            yield self.notation.heading(self._chapter.title, 1)
        for section, steps in groupby(self._chapter.shown, lambda step: step.section):
            if headings and section:
                yield self.notation.heading(section, 2)
            blocks: list[Block] = []
            for step in steps:
                blocks += (abridged(part) for block in step.blocks for part in taken_apart(block))
                # In a section, prose runs on into the next step.
                if step.apart or not section or not all(isinstance(block, Sentence) for block in blocks):
                    yield self.notation.passage([self._set(own, step.rule) for own in self._passage(blocks)])
                    blocks = []
            if blocks:
                yield self.notation.passage([self._set(own, step.rule) for own in self._passage(blocks)])

    def _set(self, part: str | Table, rule: str) -> str:
        if isinstance(part, str) or not self._chapter.name:
            return part if isinstance(part, str) else self.notation.table(*part)
        self._labels[rule] += 1
        label = f"{self._chapter.name}:{rule}" + f" {self._labels[rule]}" * (self._labels[rule] > 1)
        return self.notation.numbered(*part, re.sub(r"[^\w:]+", "-", label))

    def spelt(self, formula: Formula) -> Tree:
        return self.paper(self.formulas.tree(formula))

    def program(self, block: Program) -> list[str | Table]:
        table, words = self._program(block, self.printer.room)
        self._data_listed |= self._is_primal(block)
        return [table, *[self.notation.paragraph(words)] * bool(words)]

    def _is_primal(self, block: Program) -> bool:
        return any(block.problem is own for own in self._primals)

    def _program(self, block: Program, room: float) -> tuple[Table, list[str | Box]]:
        with_data = self._is_primal(block) and not self._data_listed
        return program(replace(self.printer, room=room), listing(self.formulas, block, with_data), self.paper)

    def _side_by_side(self, block: SideBySide) -> list[str | Table]:
        """One under the other, if no way of sharing the line fits them both."""
        room = self.printer.room - 3 * self.notation.space("quad").width
        for share in (1, 0.6, 0.5, 0.4):
            primal, first = self._program(block.primal, room * share)
            dual, second = self._program(block.dual, max(room - primal.width, 0.4 * room))
            if primal.width + dual.width <= room:
                told = (("The primal has", first), ("The dual has", second))
                words = [
                    self.notation.paragraph([re.sub("^with", subject, str(own[0])), *own[1:]])
                    for subject, own in told
                    if own
                ]
                return [beside(self.notation, {"Primal": primal, "Dual": dual}), *words]
        return self._passage([Sentence(("The primal is",)), block.primal, Sentence(("The dual is",)), block.dual])

    def _passage(self, blocks: Sequence[Block]) -> list[str | Table]:
        found: list[str | Table] = []
        running: list[str | Formula] = []
        headed: list[Display] = []
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            if isinstance(block, Sentence):
                running += [" ", *block.parts] if running else block.parts
                if not isinstance(following, Sentence):
                    found += self._paragraph(running)
                    running = []
            elif isinstance(block, Program):
                found += self.program(block)
            elif isinstance(block, SideBySide):
                found += self._side_by_side(block)
            elif isinstance(block, Figures):
                found += self._figures(block) if self.notation.draws else []
            elif block.heading:
                headed.append(block)
                if not (isinstance(following, Display) and following.heading):
                    found += self._headed(headed)
                    headed = []
            elif block.lines:
                found.append(self._display(block, _stop_before(following)))
        return found

    def _figures(self, block: Figures) -> list[str | Table]:
        """In one row, with one caption. Outside LaTeX their labels are plain text."""
        from dualderive.render.typeset import figures
        from dualderive.render.typeset.terminal import Terminal

        if not (drawn := block.draw()):
            return []
        places = {1: ["The picture shows "], 2: ["Left: ", "Right: "], 3: ["Left: ", "Middle: ", "Right: "]}
        parts = zip(places[len(drawn)], drawn, strict=True)
        caption = self._paragraph([part for place, own in parts for part in (" " + place, *own.caption, ".")])
        notation, printer = self.notation, self.printer.inline
        if notation.draws == "latex":
            caption = [r"{\footnotesize\interlinepenalty=10000", *caption, r"\par}"]
            row = figures.in_latex(drawn, lambda text: notation.paragraph([printer.box(self.spelt(text))]))
        else:
            printer = Printer(Names(Terminal(80), self.formulas.symbols, {}), Style.INLINE, 80)
            write = printer.notation.write
            row = notation.images([figures.in_svg(own, lambda t: write(printer.box(self.spelt(t)))) for own in drawn])
        return [row, *caption]

    def _headed(self, blocks: Sequence[Display]) -> list[str | Table]:
        """Where the formulas do not fit beside their headings, each heading is a line."""
        notation, quad = self.notation, self.notation.space("quad")
        room = self.printer.room - max(notation.words(own.heading).width for own in blocks) - quad.width
        parts: dict[str, list[tuple[Box, Box]]] = {}
        for block in blocks:
            for ranged, trees in groupby(self._lines(block.lines), lambda tree: isinstance(tree, For)):
                lines = packed(map(self.printer.box, trees), notation.comma("quad"), 0 if ranged else room)
                parts.setdefault(block.heading, []).extend((line, EMPTY) for line in lines)
        if all(line.width <= room for lines in parts.values() for line, _ in lines):
            return [keyed(notation, parts, room, False)]
        apart = ((Sentence((own.heading.capitalize() + ":",)), Display(own.lines)) for own in blocks)
        return self._passage([block for pair in apart for block in pair])

    def _lines(self, lines: Sequence[Formula]) -> list[Tree]:
        constraints = [line for line in lines if isinstance(line, Constraint)]
        together = len(constraints) == len(lines)
        return list(map(self.paper, self.formulas.joined(constraints)) if together else map(self.spelt, lines))

    def _display(self, block: Display, stop: str) -> Table:
        if not any(block.tags):
            joined = self._lines(block.lines)
            return display(self.printer, joined, [EMPTY] * len(joined), stop)
        trees, tags = [], []
        for line, tag in zip(block.lines, [*block.tags, *[None] * len(block.lines)], strict=False):
            with self.formulas.lifter.formula():
                trees.append(self.spelt(line))
                tags.append(self._tag(tag))
        return display(self.printer, trees, tags, stop)

    def _tag(self, tag: str | Formula | None) -> Box:
        if tag is None or (isinstance(tag, str) and not tag.strip()):
            return EMPTY
        inline = self.printer.inline
        box = self.notation.words(tag) if isinstance(tag, str) else inline.box(self.spelt(tag))
        return tag_cell(self.notation, inline.bracketed(box).box)

    def _paragraph(self, parts: Sequence[str | Formula]) -> list[str | Table]:
        """A formula too long for running text is displayed, with the punctuation that follows it."""
        found: list[str | Table] = []
        running: list[str | Box] = []
        waiting = list(reversed(parts))
        while waiting:
            part = waiting.pop()
            if isinstance(part, str):
                running.append(part if running else part.lstrip())
                running = running if running != [""] else []
                continue
            tree = self.spelt(part)
            box = self.printer.inline.box(tree)
            if box.width <= self.notation.longest_inline:
                running.append(box)
                continue
            stop = ""
            if waiting and isinstance(after := waiting[-1], str) and re.match("[.,;:]", after):
                stop, waiting[-1] = after[0], after[1:]
            found += [self.notation.paragraph(running).rstrip()] * bool(running)
            found.append(display(self.printer, [tree], [EMPTY], stop))
            running = []
        return [*found, *[self.notation.paragraph(running)] * bool(running)]


def _stop_before(following: Block | None) -> str:
    if isinstance(following, Display):
        return ","
    opening = following.parts[0] if isinstance(following, Sentence) and following.parts else ""
    return "," if isinstance(opening, str) and opening.lstrip()[:1].islower() else "."
