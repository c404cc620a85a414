"""LaTeX on amsmath and amssymb alone. Widths are in em, a little above Computer Modern's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar, Literal

from dualderive.render.typeset.boxes import EMPTY, Box, Cost, Height, breakable, columns_width, joined, packed, row
from dualderive.render.typeset.custom import read_custom
from dualderive.render.typeset.escape import latex_text
from dualderive.render.typeset.notation import Accent, Notation, Rows, Space, Style
from dualderive.render.typeset.symbols import COMMANDS

_WIDTHS = {
    **dict.fromkeys("abcdefghknopqrsuvxyz", 0.56),
    **dict.fromkeys("ijlt", 0.42),
    **dict.fromkeys("0123456789/*", 0.5),
    **dict.fromkeys("()[]{}I", 0.5),
    **dict.fromkeys(" ,.;:|", 0.3),
    **dict.fromkeys("mw", 0.88),
    **dict.fromkeys("MW", 1.09),
}
_OTHER_WIDTH = 0.85
_SCRIPT = 0.82
_SIZES = {
    Height.LETTER: ("", 0.42),
    Height.BRACKET: ("big", 0.6),
    Height.STOREYS: ("bigg", 0.76),
    Height.ROWS: ("Bigg", 0.9),
}
_BUILT_IN = {"log", "exp", "det", "max", "min", "inf", "sup"}
_MOST_MATRIX_COLUMNS = 10  # of amsmath's bmatrix
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+$")

_HEADINGS = (r"\begin{center}\LARGE %s\end{center}", r"\section*{%s}", r"\paragraph*{%s.}")
_LINES_ON_A_SLIDE = 17
_SETTINGS = r"\allowdisplaybreaks[1] \setlength{\emergencystretch}{.5\linewidth}"
_ARTICLE = r"""\documentclass{article}
\usepackage{amsmath,amssymb}
\setlength{\textwidth}{6.5in} \setlength{\oddsidemargin}{-.1in}
\setlength{\textheight}{9.7in} \setlength{\topmargin}{-.9in} \setlength{\footskip}{24pt} \setlength{\jot}{1pt}
\setlength{\parindent}{0pt} \setlength{\parskip}{.25\baselineskip}
\makeatletter
\renewcommand{\paragraph}{\@startsection{paragraph}{4}{0pt}{1.2ex plus .5ex}{-.6em}{\bfseries}}
\g@addto@macro\normalsize{\abovedisplayskip=5pt plus 2pt \belowdisplayskip=\abovedisplayskip}
\makeatother"""
# Beamer needs PGF, which a small installation of TeX lacks. There the same frames are plain pages.
_BEAMER = r"""\IfFileExists{pgfcore.sty}{
  \documentclass[10pt,aspectratio=169]{beamer}
  \usefonttheme[onlymath]{serif}
  \setbeamertemplate{navigation symbols}{} \setbeamertemplate{frametitle continuation}[from second]
}{
  \documentclass{article}
  \usepackage[papersize={16cm,9cm},hmargin=1cm,vmargin=.6cm]{geometry}
  \pagestyle{empty} \setlength{\parindent}{0pt} \renewcommand{\familydefault}{\sfdefault}
  \renewenvironment{frame}[2][]{\clearpage{\Large ##2\par}\medskip}{}
}
\usepackage{amsmath,amssymb}"""


def _measure(text: str) -> float:
    return sum(_WIDTHS.get(character, _OTHER_WIDTH) for character in text)


def _braced(source: str) -> str:
    return source if len(source) == 1 or source in (r"\top", r"\star", r"\infty") else f"{{{source}}}"


class Latex(Notation):
    built_up = reads_back = True
    draws: Literal["", "latex", "svg"] = "latex"
    new_row = r" \\"
    more_room = "[1ex]"  # after a new row
    underscore = r"\_"
    preamble = _ARTICLE
    rooms = (32.4, 45.0)  # the narrowest text of the standard classes, and that of the preamble
    environments = ("align*", "alignat*")
    respelt: ClassVar[dict[str, str]] = {"{": r"\{", "}": r"\}"}
    spaces: ClassVar[dict[Space, Box]] = {
        "none": EMPTY,
        "comma": EMPTY,
        "factor": Box(" "),
        "auto": Box(" ", 0.27),
        "thin": Box(r"\,", 0.17),
        "word": Box("\\ ", 0.34),
        "quad": Box(r"\quad ", 1),
        "if": Box(r"\quad ", 1),
    }

    def __init__(self, standalone: bool = False) -> None:
        self.standalone = standalone
        self.room = self.rooms[standalone]
        self.longest_inline = self.room * 0.55

    def text(self, text: str) -> str:
        return latex_text(text)

    def sign(self, character: str) -> Box:
        command, width = COMMANDS.get(character) or (character, _measure(character))
        return Box(self.respelt.get(character, command), width)

    def space(self, kind: Space) -> Box:
        return self.spaces[kind]

    def letters(self, text: str, upright: bool = False) -> Box:
        if not text.isascii():
            return self.verbatim(text)
        if text[0].isdigit() and not text[-1].isalpha():
            return Box(text, _measure(text), edge="digit")
        if len(text) == 1 and not upright:
            return Box(text, _measure(text))
        source = text.replace("_", self.underscore)
        return Box(rf"\math{'rm' if upright else 'it'}{{{source}}}", _measure(text), edge="word")

    def verbatim(self, name: str) -> Box:
        text = self.text(name).replace(r"\allowbreak{}", "")
        return Box(rf"\text{{\texttt{{{text}}}}}", 0.55 * len(text), edge="word")

    def custom(self, source: str) -> tuple[Box, Box | None, Box | None]:
        def measured(text: str) -> Box:
            shown = re.sub(r"\\[A-Za-z]+", "W", re.sub(r"\\[A-Za-z]+\{|[{}_^]", "", text))
            return Box(text, _measure(shown), edge="word" if len(shown) > 1 else "")

        base, below, above = read_custom(source)
        return measured(base), measured(below) if below else None, measured(above) if above else None

    def words(self, text: str) -> Box:
        phrases = (Box(rf"\text{{{self.text(p)}}}", _measure(p)) for p in re.findall(r"\S.{0,20}\S*|\S", text))
        return joined(phrases, breakable(self.space("word"), Cost.WORD))

    def operator(self, name: str) -> Box:
        return Box("\\" + name if name in _BUILT_IN else self.named_operator(name), _measure(name), edge="operator")

    def named_operator(self, name: str) -> str:
        return rf"\operatorname{{{name}}}"

    def accent(self, base: Box, accent: Accent) -> Box:
        return Box(rf"\{'mathcal' if accent == 'cal' else accent}{{{base.text}}}", base.width + 0.1)

    def scripts(self, below: Box | None, above: Box | None, exponent: bool = False, indices: Box | None = None) -> Box:
        if indices is not None:
            below = indices if below is None else row(below, self.sign(","), indices)
        present = [(mark, box) for mark, box in (("_", below), ("^", above)) if box is not None]
        text = "".join(mark + _braced(self.write(box)) for mark, box in present)
        return Box(text, _SCRIPT * max(box.width for _, box in present) + 0.05)

    def big(self, operator: str, below: Sequence[Box], above: Box | None, style: Style) -> Box:
        head = self.sign(operator) if len(operator) == 1 else self.operator(operator)
        if len(below) > 1 and style is Style.DISPLAY:
            stack = f"{self.new_row} ".join(map(self.write, below))
            lower = Box(rf"\substack{{{stack}}}", max(box.width for box in below))
        else:
            lower = joined(below, row(self.sign(","), self.space("thin")))
        limits = self.scripts(lower, above)
        if style is not Style.DISPLAY:
            return Box(head.text + limits.text, head.width + limits.width, Height.BRACKET, edge="operator")
        height = Height.STOREYS if len(operator) == 1 else Height.BRACKET
        return Box(head.text + limits.text, max(head.width, 1.45, limits.width), height, edge="operator")

    def fence(self, inner: Box, pair: str, style: Style) -> Box:
        left, right = (self.sign(character).text for character in pair)
        # \left and \right cannot be parted, so no line breaks between them.
        if inner.height is Height.ROWS and inner.width <= self.room / 2:
            return Box(rf"\left{left} {self.write(inner)} \right{right}", inner.width + 2.2, Height.ROWS)
        size, width = _SIZES[Height.LETTER if style is Style.SCRIPT else inner.height]
        if size:
            left, right = rf"\{size}l{left}", rf"\{size}r{right}"
        elif pair in ("||", "‖‖"):  # a bare bar is no opening, and would make a leading minus binary
            left, right = (r"\lvert", r"\rvert") if pair == "||" else (r"\lVert", r"\rVert")
            width = 0.5
        height = max(inner.height, Height.BRACKET if pair in ("()", "{}") else Height.LETTER)
        return row(Box(left, width), inner, Box(right, width), nested=True, height=height)

    def fraction(self, top: Box, bottom: Box, style: Style) -> Box | None:
        numeric = top.edge == bottom.edge == "digit"
        if style is not Style.DISPLAY and not (numeric and style is Style.INLINE):
            return None
        parts, width = f"{{{self.write(top)}}}{{{self.write(bottom)}}}", max(top.width, bottom.width) + 0.25
        if numeric:
            return Box(rf"\tfrac{parts}", width, Height.BRACKET, edge="digit")
        return Box(rf"\frac{parts}", width, Height.STOREYS)

    def root(self, inner: Box) -> Box:
        return Box(rf"\sqrt{{{self.write(inner)}}}", inner.width + 1.05, inner.height, edge="word")

    def _array(self, rows: Rows, prefix: str = "") -> str:
        def cell(box: Box) -> str:
            return (prefix if box.height is Height.STOREYS else "") + self._cell(box)

        tall = [any(box.height >= Height.STOREYS for box in cells) for cells in rows]
        breaks = ["", *(f"{self.new_row}{self.more_room * any(pair)} " for pair in pairwise(tall))]
        return "".join(before + " & ".join(map(cell, cells)) for before, cells in zip(breaks, rows, strict=True))

    def _cell(self, box: Box) -> str:
        source = self.write(box)
        # After a new row, a square bracket would be read as its optional argument.
        return "{}" * source.startswith("[") + re.sub(r"^((?:\\quad )+)(?=[-+]|\\cdot)", r"\1{} ", source)

    def matrix(self, rows: Rows) -> Box:
        widths, body = columns_width(rows), self._array(rows)
        text = rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"
        if len(widths) > _MOST_MATRIX_COLUMNS:
            left, right = self.sign("[").text, self.sign("]").text
            text = rf"\left{left} \begin{{array}}{{{'c' * len(widths)}}} {body} \end{{array}} \right{right}"
        return Box(text, sum(widths) + len(widths) + 1.8, Height.ROWS)

    def cases(self, rows: Rows) -> Box:
        widths, body = columns_width(rows), self._array(rows, "\\displaystyle ")
        return Box(rf"\begin{{cases}} {body} \end{{cases}}", sum(widths) + len(widths) + 0.4, Height.ROWS)

    def write(self, box: Box) -> str:
        if not box.parts:
            return box.text
        pieces = [leaf.text for leaf in box.leaves() if leaf.text]
        for position in range(1, len(pieces)):
            if pieces[position][0].isalnum() and _ENDS_IN_COMMAND.search(pieces[position - 1]):
                pieces[position] = " " + pieces[position]
        return "".join(pieces)

    def heading(self, text: str, level: int) -> str:
        return _HEADINGS[level] % self.text(text)

    def inline(self, box: Box) -> str:
        """TeX breaks a formula in a paragraph at its operators, and after commas only if told that it may."""
        leaves = box.leaves()
        if box.width > self.longest_inline / 2:
            told = Box(r"\allowbreak")
            leaves[1:] = [row(told, b) if a.text == "," and b.cost is not None else b for a, b in pairwise(leaves)]
        return f"${self.write(row(*leaves))}$"

    def paragraph(self, parts: Sequence[str | Box]) -> str:
        return "".join(self.text(part) if isinstance(part, str) else self.inline(part) for part in parts)

    def numbered(self, rows: Rows, alignment: str, label: str) -> str:
        return self.table(rows, alignment, rf" \label{{{label}}}")

    def table(self, rows: Rows, alignment: str, label: str = "") -> str:
        if len(rows) == 1:
            first, *others = (self.write(cell) for cell in rows[0] if cell.width)
            # After `minimize`, a minus would be taken for a binary one.
            line = "".join([first, *(re.sub("^-", "{-}", source) for source in others)]).strip()
            return f"\\begin{{equation}}{label}\n  {line}\n\\end{{equation}}" if label else self.display(line)
        # amsmath's columns go right, left, right, left: one is skipped wherever the next is on the wrong side.
        marks = ["&" * (alignment[0] == "l")]
        marks += ["&&" if before == side else "&" for before, side in pairwise(alignment)]
        lines = []
        for cells in rows:
            sources = [self._cell(cell) for cell in cells]
            # A left column starts with an empty group, which would make a leading minus binary.
            sources = [re.sub("^-", "{-}", s) if side == "l" else s for s, side in zip(sources, alignment, strict=True)]
            lines.append("  " + " ".join(map(str.__add__, marks, sources)).rstrip("& ").lstrip())
            lines[-1] += label and (r" \notag" if lines[1:] else label)
        pairs = len("".join(marks)) // 2 + 1
        name = self.environments[pairs > 1].removesuffix("*" if label else "")
        body = f"{self.new_row}\n".join(lines)
        return self.display(rf"\begin{{{name}}}" + f"{{{pairs}}}" * (pairs > 1) + f"\n{body}\n\\end{{{name}}}", True)

    def sign_between_cells(self, character: str) -> Box:
        return row(Box("{}"), self.infix(character, Cost.TERM), Box("{}"))

    def display(self, source: str, environment: bool = False) -> str:
        return source if environment else f"\\[\n  {source}\n\\]"

    def passage(self, blocks: Sequence[str]) -> str:
        return "\n".join(blocks)

    def document(self, passages: Sequence[str]) -> str:
        # A display that started a paragraph would have an empty line above it.
        body = re.sub(r"\n\n(?=\\\[|\\begin\{(align|equation))", "\n", "\n\n".join(passages))
        if self.standalone:
            return super().document([f"{self.preamble}\n\\begin{{document}}\n{_SETTINGS}", body, r"\end{document}"])
        return super().document([f"% Needs amsmath and amssymb.\n\\begingroup {_SETTINGS}", body, r"\endgroup"])


class Slides(Latex):
    """Frames under each problem's title, with as many whole sections as fit. A long one runs on to further slides."""

    preamble, rooms = _BEAMER, (29.0, 38.0)

    def heading(self, text: str, level: int) -> str:
        """A form feed starts each problem, with its title on that line, and a vertical tab each section."""
        forms = ("\f\n\\vspace{2cm}" + _HEADINGS[0], "\f%s", "\v\\medskip\\textbf{%s.}")
        return forms[level] % self.text(text)

    def document(self, passages: Sequence[str]) -> str:
        frames = []
        for title, _, body in (own.partition("\n") for own in "\n\n".join(["", *passages]).split("\f")):
            sections = (re.sub(r"(?<=\.\})\n\n", "\n", own.strip(), count=1) for own in body.split("\v") if own.strip())
            for frame in packed((Box(own, _lines_in(own)) for own in sections), Box("\n\n"), _LINES_ON_A_SLIDE):
                text = "".join(leaf.text for leaf in frame.leaves())
                frames.append(f"\\begin{{frame}}[t,allowframebreaks]{{{title}}}\n{text}\n\\end{{frame}}")
        return super().document(frames)


def _lines_in(source: str) -> float:
    """Roughly: a line of prose has about 100 characters of source, and a row with a sum or a fraction is taller."""
    rows = re.findall(r"^  .*", source, re.MULTILINE)
    tall = sum(bool(re.search(r"\\(sum|frac|sup|inf)", row)) + row.rstrip("\\").count(r"\\") for row in rows)
    displays = len(re.findall(r"^\\(\[|begin)", source, re.MULTILINE))
    return 1.2 * len(rows) + tall + 1.7 * displays + 1 + (len(source) - sum(map(len, rows))) // 100
