"""Reads an optimisation problem from LaTeX, as a document of syntax trees for `parse/`.

| stage | modules |
| text to one stream of words and signs | tokens, macros, layout, words, complexes |
| the stream to formulas as they are printed | pieces, formulas, lists, dots |
| which formulas belong to the problem, and what the words say of them | outline, sentences, phrases, prose, listed |
| what the text defines, and its inner problems | definitions, graphs, lines, inner |
| what each letter and script means | names, curvatures, translate, ranges, spaces, facts |
| shapes and roles, by `inference/`, and the sections of the file | selection, starts, declarations, document |
| the refusal of what was said and not used | leftovers, leftover_words |
"""

from __future__ import annotations

from dualderive.errors import Span
from dualderive.inference.given import Given
from dualderive.latex_import.document import Reading, reading
from dualderive.latex_import.layout import laid_out
from dualderive.latex_import.macros import expand
from dualderive.latex_import.reader import read
from dualderive.latex_import.selection import Selection
from dualderive.latex_import.tokens import Token, tokenise
from dualderive.parse import limits
from dualderive.parse.language import with_choice
from dualderive.parse.source import Source

__all__ = ["Given", "Reading", "read_latex"]


def read_latex(
    text: str, file: str, problem: str | int | None = None, given: Given | None = None, is_function: bool = False
) -> Reading:
    """`problem` is the label or the number of one among several. `is_function` if the text is only an objective."""
    file, choice = with_choice(file)
    top, given = Span(file, 1, 1), given or Given()
    if len(text) > limits.MOST_CHARACTERS:
        raise limits.too_long(top)
    source = Source.alone(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), file)
    try:
        tokens = expand(tokenise(source))
        if is_function:
            dollar, head = (Token(own, 0, 1, source) for own in ("$", r"\min"))
            tokens = [dollar, head, *(token for token in tokens if token.text != "$"), dollar]
        found = read(laid_out(tokens), choice if problem is None else problem, given, top)
        return reading(Selection(found, given, top), len(text))
    except RecursionError:
        raise limits.too_deep(top, "operations", limits.DEEPEST_OPERATIONS) from None
