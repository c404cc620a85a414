"""Steps laid out as sections, paragraphs and displays."""

from __future__ import annotations

import re
from collections.abc import Sequence

from dualderive.expr import Constraint
from dualderive.model import Step
from dualderive.model.notes import Block, Display, Formula, Program, Sentence
from dualderive.render.typeset.abridge import abridged
from dualderive.render.typeset.boxes import EMPTY, Box
from dualderive.render.typeset.displays import display
from dualderive.render.typeset.formulas import Formulas
from dualderive.render.typeset.listing import listing
from dualderive.render.typeset.names import Names
from dualderive.render.typeset.notation import Notation, Style
from dualderive.render.typeset.paper import Paper
from dualderive.render.typeset.printer import Printer
from dualderive.render.typeset.programs import program, tag_cell
from dualderive.syntax import Tree


class Page:
    def __init__(self, notation: Notation, formulas: Formulas) -> None:
        self.notation, self.formulas = notation, formulas
        self.paper = Paper(formulas.shapes, lambda: formulas.all_definite)
        names = Names(notation, formulas.symbols, formulas.problem.latex, formulas.lifter.index_letters)
        self.printer = Printer(names, Style.DISPLAY, notation.room)
        self._data_listed = False

    def document(self, steps: Sequence[Step], title: str, headings: bool) -> str:
        passages = [self.notation.heading(title, 1)] if title.strip() else []
        section = ""
        for step in steps:
            if headings and step.section and step.section != section:
                passages.append(self.notation.heading(step.section, 2))
            section = step.section
            if step.blocks:
                passages.append(self.notation.passage(self._passage(list(map(abridged, step.blocks)))))
        return self.notation.document(passages)

    def spelt(self, formula: Formula) -> Tree:
        return self.paper(self.formulas.tree(formula))

    def program(self, block: Program) -> list[str]:
        with_data = block.problem is self.formulas.problem and not self._data_listed
        self._data_listed |= with_data
        return program(self.printer, listing(self.formulas, block, with_data), self.paper)

    def _passage(self, blocks: Sequence[Block]) -> list[str]:
        found: list[str] = []
        running: list[str | Formula] = []
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            if isinstance(block, Sentence):
                running += [" ", *block.parts] if running else block.parts
                if not isinstance(following, Sentence):
                    found += self._paragraph(running)
                    running = []
            elif isinstance(block, Program):
                found += self.program(block)
            elif block.lines:
                found.append(self._display(block, _stop_before(following)))
        return found

    def _display(self, block: Display, stop: str) -> str:
        constraints = [line for line in block.lines if isinstance(line, Constraint)]
        if len(constraints) == len(block.lines) and not any(block.tags):
            joined = [self.paper(tree) for tree in self.formulas.joined(constraints)]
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

    def _paragraph(self, parts: Sequence[str | Formula]) -> list[str]:
        """A formula too long for running text is displayed, with the punctuation that follows it."""
        found: list[str] = []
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
        return found + [self.notation.paragraph(running)] * bool(running)


def _stop_before(following: Block | None) -> str:
    if isinstance(following, Display):
        return ","
    opening = following.parts[0] if isinstance(following, Sentence) and following.parts else ""
    return "," if isinstance(opening, str) and opening.lstrip()[:1].islower() else "."
