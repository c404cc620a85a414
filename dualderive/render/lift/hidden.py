"""Other spellings for the functions that a problem's own names hide."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from dualderive.errors import Unfinished
from dualderive.expr import Symbol
from dualderive.parse.catalogue import ORDERS, callable_named, function_names
from dualderive.render.plain import plain
from dualderive.render.templates import filled
from dualderive.syntax import Apply, Bracket, Clause, Compare, Conditional, For, Keyword, Name, Range, Tree
from dualderive.trees import ONE, names_in, numeral, rewritten, subtrees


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
        self._renamed, self._hidden = renamed, {*function_names(), *ORDERS, "dual"}.intersection(symbols)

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
        if function := callable_named(name, len(arguments)):
            yield from (Apply(alias, arguments) for alias in function.aliases if alias != name)
            last = len(function.slots)
            for template in function.spellings:
                spelling = filled(template, arguments[:last], function.slots)
                for further in arguments[last:]:
                    spelling = filled(template, (spelling, further), function.slots)
                yield spelling
        x = arguments[0]
        match name:
            case "abs" | "size":
                yield _verbatim(f"(|{plain(x)}|)")
            case "norm":
                order = "".join(f"_({plain(order)})" for order in arguments[1:])
                yield _verbatim(f"(||{plain(Bracket((x,)) if isinstance(x, For) else x)}||{order})")
            case "ones" | "zeros":
                yield self._by_entry(numeral(int(name == "ones")), arguments)
            case "eye":
                same = Compare(tuple(map(Name, self._indices(arguments))), ("==",))
                yield self._by_entry(Conditional(ONE, same), (x, x))

    def _indices(self, sizes: tuple[Tree, ...]) -> list[str]:
        taken = {name for size in sizes for name in names_in(size)} | set(self._symbols)
        return [name for number in range(len(taken) + 2) if (name := f"i{number or ''}") not in taken][:2]

    def _by_entry(self, entry: Tree, sizes: tuple[Tree, ...]) -> Tree:
        for name, size in reversed(list(zip(self._indices(sizes), sizes, strict=False))):
            entry = Bracket((For(entry, (Clause((name,), Range(ONE, size)),)),))
        return entry


def _verbatim(text: str) -> Tree:
    """Bars have no node of their own, and this is the last step before the text."""
    return Name(text)
