"""Other spellings for the functions that a problem's own names hide."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from dualderive.errors import Unfinished
from dualderive.expr import Symbol
from dualderive.functions import TABLE
from dualderive.render.plain import plain
from dualderive.syntax import Apply, Binary, Bracket, Clause, Compare, Conditional, For, Keyword, Name, Range, Sum, Tree
from dualderive.trees import call, multiplied, negation, numeral, rewritten, subtrees, transposed

_LINEAR = ("sum", "mean", "dot", "trace", "diag", "ones", "zeros", "eye", "size", "dual")
_WORDS = {*_LINEAR, "sqrt", "inf", "fro", "nuc", *(function.written for function in TABLE.values())}
_ALIASES = {"log": ("ln",), "trace": ("tr", "Tr"), "log_det": ("logdet",)}


class Hidden(Unfinished):
    """A function that is needed, has no other spelling, and is hidden by `symbol`."""

    def __init__(self, symbol: Symbol) -> None:
        message = f"the file needs the function `{symbol.name}`, which this name hides"
        super().__init__(message, symbol.span, f"give `{symbol.name}` another name")
        self.symbol = symbol


class Respeller:
    """`renamed` has the names that give way to their functions, each with the name that takes its place."""

    def __init__(self, symbols: Mapping[str, Symbol], renamed: Mapping[str, str]) -> None:
        self._symbols = {renamed.get(name, name): symbol for name, symbol in symbols.items()}
        self._renamed, self._hidden = renamed, _WORDS.intersection(symbols)

    def tree(self, tree: Tree) -> Tree:
        """Raises `Hidden`."""
        return rewritten(tree, self._respelt) if self._hidden else tree

    def _is_hidden(self, tree: Tree) -> bool:
        # The call of an abstract function has the span of its text or of its declaration.
        symbol = self._symbols.get(tree.function) if isinstance(tree, Apply) else None
        return symbol is not None and not (tree.span and symbol.role == "function")

    def _respelt(self, tree: Tree) -> Tree:
        if isinstance(tree, Name):
            return Name(self._renamed.get(tree.text, tree.text))
        if isinstance(tree, Keyword) and tree.text in self._symbols:
            spellings = (tree.text.capitalize(), tree.text.upper(), tree.text)
            return Keyword(next(text for text in spellings if text not in self._symbols or text == tree.text))
        if not isinstance(tree, Apply) or not self._is_hidden(tree):
            return tree
        for spelling in self._spellings(tree.function, tree.arguments):
            if not any(map(self._is_hidden, subtrees(spelling))):
                return spelling
        raise Hidden(self._symbols[tree.function])

    def _spellings(self, name: str, arguments: tuple[Tree, ...]) -> Iterator[Tree]:
        yield from (Apply(alias, arguments) for alias in _ALIASES.get(name, ()))
        x, y, zero, two = arguments[0], arguments[-1], numeral(0), numeral(2)
        listed = Bracket((x,)) if isinstance(x, For) else x
        match name:
            case "abs" | "size":
                yield _verbatim(f"(|{plain(x)}|)")
            case "norm":
                yield _verbatim(f"(||{plain(listed)}||{f'_({plain(y)})' if len(arguments) > 1 else ''})")
            case "sqrt":
                yield Binary(".^", x, numeral(Fraction(1, 2)))
            case "inv":
                yield Binary("^", x, negation(numeral(1)))
            case "pos":
                yield call("max", zero, x)
                yield negation(call("min", zero, negation(x)))
            case "max" | "min":
                opposites = (
                    replace(a, body=negation(a.body)) if isinstance(a, For) else negation(a) for a in arguments
                )
                yield negation(call("min" if name == "max" else "max", *opposites))
                if len(arguments) == 2:
                    excess = Sum(((1, y), (-1, x))) if name == "max" else Sum(((1, x), (-1, y)))
                    yield Sum(((1, x), (1 if name == "max" else -1, call("pos", excess))))
            case "dot":
                yield call("sum", Binary(".*", x, y))
            case "trace":
                yield call("sum", call("diag", x))
            case "ones" | "zeros":
                yield self._by_entry(numeral(int(name == "ones")), arguments)
            case "eye":
                same = Compare(tuple(map(Name, self._indices(arguments))), ("==",))
                yield self._by_entry(Conditional(numeral(1), same), (x, x))
            case "entr":
                yield negation(call("rel_entr", x, numeral(1)))
            case "rel_entr":
                yield Sum(((1, call("kl_div", x, y)), (1, x), (-1, y)))
            case "kl_div":
                yield Sum(((1, call("rel_entr", x, y)), (-1, x), (1, y)))
            case "logistic":
                yield call("log", Sum(((1, numeral(1)), (1, call("exp", x)))))
            case "log_sum_exp":
                yield call("log", call("sum", call("exp", listed)))
            case "sum_squares":
                yield Binary("^", call("norm", listed, Keyword("fro")), two)
            case "quad_form":
                yield multiplied((transposed(x), y, x))
            case "quad_over_lin":
                yield Binary("/", call("sum_squares", x), y)

    def _indices(self, sizes: tuple[Tree, ...]) -> list[str]:
        taken = {tree.text for size in sizes for tree in subtrees(size) if isinstance(tree, Name)} | set(self._symbols)
        return [name for number in range(len(taken) + 2) if (name := f"i{number or ''}") not in taken][:2]

    def _by_entry(self, entry: Tree, sizes: tuple[Tree, ...]) -> Tree:
        for name, size in reversed(list(zip(self._indices(sizes), sizes, strict=False))):
            entry = Bracket((For(entry, (Clause((name,), Range(numeral(1), size)),)),))
        return entry


def _verbatim(text: str) -> Tree:
    """Bars have no node of their own, and this is the last step before the text."""
    return Name(text)
