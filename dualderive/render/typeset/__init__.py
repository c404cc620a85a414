"""Syntax trees and notes as mathematics on a page.

`formulas` lifts a note's formula to a tree, `paper` respells it as an author would, `printer` walks it into `boxes`,
and `page` lays those out. All that differs between the terminal, LaTeX and Markdown is in a `Notation`.
"""
