"""Refuses the formulas near a problem that the reading has made no use of, and symbols that look like notation."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from dualderive.errors import InputError
from dualderive.inference.marks import free_names, inside, orders_matrices
from dualderive.latex_import.facts import Fact
from dualderive.latex_import.leftover_words import letter_of, may_bind, refuse_words
from dualderive.latex_import.nodes import letters_in
from dualderive.latex_import.prose import IMPLIED, Statement
from dualderive.latex_import.selection import Selection
from dualderive.latex_import.sentences import STRICT
from dualderive.latex_import.tokens import Token
from dualderive.latex_import.vocabulary import RELATIONS, word_set
from dualderive.parse.source import typed
from dualderive.syntax import Tree
from dualderive.trees import ZERO, children

_ENTRYWISE = re.compile(r"entry by entry|(?:entry|element|component) ?wise")
_ORDERS = frozenset(RELATIONS) - word_set(r"= := \to \in \subseteq \ne")
_MOVE_IT = "write it among the constraints if it is one, and otherwise leave its sentence out"


def refuse_leftovers(selection: Selection, attributes: Mapping[str, list[str]], constraints: Sequence[Tree]) -> None:
    leftovers = _Leftovers(selection, attributes, constraints)
    for statement in selection.text.unread:
        leftovers.formula(statement)
    for fact in selection.unused:
        leftovers.relation(fact)
    leftovers.orders()
    leftovers.names()
    refuse_words(selection, leftovers.signs_of, leftovers.constraints)


class _Leftovers:
    def __init__(self, selection: Selection, attributes: Mapping[str, list[str]], constraints: Sequence[Tree]) -> None:
        self.selection, self.constraints = selection, set(map(inside, constraints))
        self.variables = set(map(letter_of, selection.variables))
        self.symbols = set(map(letter_of, selection.inference.symbols))
        self.signs_of: dict[str, set[str]] = {name: set() for name in self.symbols}
        stated = [(name, word) for name, words in attributes.items() for word in words]
        stated += [(name, word) for name in self.symbols for word in selection.given.attributes(name)]
        unused = set(selection.unused)
        for fact in (own for own in selection.facts if own not in unused and own.relations):
            is_above_zero = children(inside(fact.tree))[0] == ZERO and "<" in fact.relations[0]
            stated.append((fact.name, fact.attribute or "nonnegative" * is_above_zero))
        for name, word in stated:
            self.signs_of.get(letter_of(name), set()).update((word, *IMPLIED.get(word, ())))

    def formula(self, statement: Statement) -> None:
        """One that could not be read."""
        tokens, is_own = statement.run.tokens, statement.standing == "where"
        letters = [token.text for token in tokens if token.kind == "letter"]
        signs = {token.text for token in tokens}
        is_about = bool(letters) and (
            letters[0] in self.variables if r"\in" in signs else letters[0] in self.symbols and bool(signs & _ORDERS)
        )
        is_about |= tokens[0].text in _ORDERS
        is_near = may_bind(statement) and statement.standing in ("before", "after", "where") and "*" not in signs
        if statement.error and (
            statement.level or (is_own and self.variables.intersection(letters)) or (is_near and is_about)
        ):
            raise statement.error
        is_switch = statement.standing == "aside" and [own.text for own in tokens[-2:]] == ["=", "1"]
        if (
            is_switch
            and "if" in statement.cues
            and self.variables.intersection(letters[:1])
            and not self.signs_of[letters[0]]
        ):
            raise InputError(f"`{letters[0]}` could be binary or free", statement.tree.span, r"add `\in \{0, 1\}`")
        if statement.standing == "constraint" and self.variables.intersection(letters_in(statement.tree)[:1]):
            raise InputError(f"`{typed(statement.tree)}` could be a range or a constraint", statement.tree.span)

    def relation(self, fact: Fact) -> None:
        selection, statement = self.selection, fact.statement
        if not (fact.relations and may_bind(statement)) or inside(fact.tree) in self.constraints:
            return
        is_added = "also" in statement.cues or (not self.constraints and statement.run.place == "display")
        is_foreign = fact.is_equation and fact.name not in selection.inference.symbols  # it names a formula
        if (fact.standing == "later" and not (is_added and "==" not in fact.relations)) or is_foreign:
            return
        if selection.variables.keys() & set(free_names(fact.value if fact.is_equation else fact.tree)):
            raise InputError(f"`{typed(fact.tree)}` could be a constraint or a remark", fact.tree.span, _MOVE_IT)

    def orders(self) -> None:
        """Between symmetric matrices some authors write ≥ for ⪰, unless they write ⪰ too."""
        facts = self.selection.facts
        spoken = " ".join(own.text for row in self.selection.text.sentences for own in row if isinstance(own, Token))
        if _ENTRYWISE.search(spoken) or any(
            orders_matrices(inside(own.tree)) or (own.attribute == "psd" and own.standing in STRICT) for own in facts
        ):
            return
        for tree, names in self.selection.inference.compared_matrices:
            if names and all("symmetric" in self.signs_of.get(letter_of(name), ()) for name in names):
                hint = r"write `\succeq` or `\preceq` for the order of matrices, or compare their entries by index"
                raise InputError(f"`{typed(tree)}` could be said of the matrices or of their entries", tree.span, hint)

    def names(self) -> None:
        """A symbol that nothing describes must not look like notation."""
        selection, given, symbols = self.selection, self.selection.given, self.selection.inference.symbols
        described = {*(own.name for own in selection.facts), *given.names((*given.variables, *given.parameters))}
        for name in sorted(symbols.keys() - described - selection.inherited):
            spelling, meaning = selection.text.typed.get(name, ""), ""
            is_whole = symbols[name].sizes and 0 in selection.inference.kinds.cells[name]
            if name == "e" and is_whole and symbols.keys().isdisjoint("dfD"):
                meaning = "a vector of ones"
            elif name.endswith("plus") and name[:-4] in symbols and f"{name[:-4]}minus" not in symbols:
                meaning = "a positive part, a pseudoinverse"
            elif spelling.endswith(("^{n}", "^{m}", "^{r}")) and name[:-1] in selection.variables:
                meaning = "a power"
            if meaning:
                message = f"`{spelling}` could be {meaning} or a symbol of its own"
                raise InputError(message, symbols[name].span, "say in the text what it is")
