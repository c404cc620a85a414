"""Users' text as text: in a terminal, in LaTeX and in Markdown."""

from __future__ import annotations

import re
import unicodedata

from dualderive.render.typeset.symbols import COMMANDS


def _commands(listed: str, form: str) -> dict[str, str]:
    """From words that are each a character and then the name of its command."""
    return {word[0]: form.replace("NAME", word[1:]) for word in listed.split()}


_IN_T1 = r"{\fontencoding{T1}\selectfont\NAME}"
_TEXT_SIGNS = (
    "§section ¶paragraph £sterling €euro ¥yen ¢cent ¤currency ₩won ₦naira ₱peso ₫dong ₤lira ฿baht °degree ℃celsius µmu "
    "©copyright ®registered ™trademark ‰perthousand №numero •bullet ‡daggerdbl ¦brokenbar ¡exclamdown ¿questiondown "
    "ªordfeminine ºordmasculine ¼onequarter ½onehalf ¾threequarters ´asciiacute"
)
_MATH_SIGNS = (
    "÷div ¬neg ∓mp ∗ast ∀forall ∃exists ∅emptyset ∩cap ∪cup ⊂subset ⊃supset ⊇supseteq ∧wedge ∨vee ≡equiv ∼sim ≃simeq "
    "∝propto ≪ll ≫gg ≺prec ⩽leqslant ⩾geqslant ≽succeq ≼preceq ⊥perp ⊗otimes ⊕oplus ⊙odot ∫int ∆Delta ←leftarrow "
    "↑uparrow ↓downarrow ↔leftrightarrow ↦mapsto ⇐Leftarrow ⇔Leftrightarrow ⌈lceil ⌉rceil ⌊lfloor ⌋rfloor "
    "✓checkmark ςvarsigma"
)
# Nothing here needs a package beyond amssymb, so that a fragment compiles in any document.
_LATEX = {
    **{character: "\\" + character for character in "&%#_{}"},
    **{character: f"${command}$" for character, (command, _) in COMMANDS.items()},
    **{character: f"${character}$" for character in "<>|"},
    **_commands(_TEXT_SIGNS, r"\textNAME{}"),
    **_commands(_MATH_SIGNS, r"$\NAME$"),
    **_commands("ℕN ℚQ ℂC ℙP 𝔼E", r"$\mathbb{NAME}$"),
    **_commands("ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX οo ‐- ‒-- ―--- ʼ' ″''", "NAME"),
    **_commands("ßss æae ÆAE œoe ŒOE øo ØO łl ŁL ıi", r"\NAME{}"),
    **_commands("ðdh ÐDH þth ÞTH đdj ĐDJ ŋng ŊNG «guillemotleft »guillemotright", _IN_T1),
    **_commands("‹guilsinglleft ›guilsinglright „quotedblbase ‚quotesinglbase", _IN_T1),
    **dict(zip('–—‘’“”"', ("--", "---", "`", "'", "``", "''", "''"), strict=True)),
    **{small: f"$_{digit}$" for digit, small in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{small: f"$^{digit}$" for digit, small in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    "$": r"$\$$",
    "\\": r"$\backslash$",
    "^": r"\^{}",
    "~": r"\~{}",
    "`": r"\`{}",
    "…": r"\dots{}",
    "⁄": "/",
    "ᵀ": r"$^\top$",
}
_ABOVE = _commands("\u0300` \u0301' \u0302^ \u0303~ \u0304= \u0306u \u0307. \u0308\" \u030ar \u030bH \u030cv", "NAME")
# Text accents sit only on a plain letter.
_STACKED = _commands("\u0300grave \u0301acute \u0302hat \u0303tilde \u0304bar \u0308ddot \u030ccheck", "NAME")
_BELOW = {"\u0323": "d", "\u0326": "textcommabelow", "\u0327": "c", "\u0328": "k", "\u0331": "b"}
_STROKE = "\u0338"
_LONGEST_WORD = 20
_MARKDOWN = {
    **{character: "\\" + character for character in "\\`*_[]#|~"},
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    "$": r"<span>\$</span>",  # GitHub needs the span and Jupyter the backslash
}


def printable(text: str) -> str:
    """On one line, with no control or direction characters."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " if c.isspace() else "�" for c in text)


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    base, *marks = list(unicodedata.normalize("NFKD", character))
    code_point = f"[U+{ord(character):04X}]"
    if base == character:
        return code_point
    text = r"\i" if base == "i" and marks[:1] and marks[0] in _ABOVE else _latex_character(base)
    for mark in sorted(marks, key=lambda mark: mark in _BELOW):
        if not unicodedata.combining(mark):
            text += _latex_character(mark)
        elif mark == _STROKE and text.startswith("$"):
            text = rf"$\not\mathrel{{{text.strip('$')}}}$"
        elif base.isascii() and (mark in _BELOW or (mark in _ABOVE and text in (base, r"\i"))):
            text = rf"\{(_ABOVE | _BELOW)[mark]}{{{text}}}"
        elif mark in _STACKED and not text.startswith("["):
            text = rf"$\{_STACKED[mark]}{{\text{{{text}}}}}$"
        else:
            return code_point
    return _IN_T1.replace(r"\NAME", text) if r"\k{" in text else text


def latex_text(text: str) -> str:
    """ASCII that pdflatex sets as this text. A character that its fonts lack shows as its code point."""
    pieces, run = [], 0
    for character in unicodedata.normalize("NFC", printable(text)):
        piece = _latex_character(character)
        run = 0 if character == " " else run + (len(piece) if piece.startswith("[") else 1)
        if run > _LONGEST_WORD:
            pieces.append(r"\allowbreak{}")
            run = 0
        pieces.append(piece)
    return "".join(pieces)


def markdown_text(text: str) -> str:
    return re.sub(r"[^\w ]|_", lambda found: _MARKDOWN.get(found[0], found[0]), printable(text))
