"""Refuses what the text near a problem says of its symbols, if the reading has made no use of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from dualderive.errors import InputError
from dualderive.inference.marks import free_names, inside
from dualderive.latex_import.facts import Fact
from dualderive.latex_import.nodes import base_of, letters_in
from dualderive.latex_import.phrases import stated_set
from dualderive.latex_import.prose import ATTRIBUTES, DOUBTS, Element, Statement
from dualderive.latex_import.selection import Selection
from dualderive.latex_import.sentences import STRICT
from dualderive.latex_import.tokens import Token, spelt
from dualderive.latex_import.vocabulary import RELATIONS, TIMES, word_set
from dualderive.parse.source import typed
from dualderive.syntax import Compare, Tree
from dualderive.trees import ONE, ZERO, children

_SIGN_WORDS = {
    word: own
    for word, own in ATTRIBUTES.items()
    if own not in ("free", "invertible") and word not in ("covariance", "gram")
}
_SIGN_WORDS |= {"nonnegativity": "nonnegative", "positivity": "positive", "integrality": "integer"}
_SIGN_WORDS |= {"definite": "pd", "semidefinite": "psd"}
_IMPLIED = {"binary": "integer nonnegative", "positive": "nonnegative", "pd": "psd symmetric", "psd": "symmetric"}
# After these nouns' adjectives no symbol is meant: `an integer program`, `the negative entropy`.
_TOPICS = re.compile(
    r"(?:linear |quadratic )?(?:program|problem|optimi|relax|classif|class|example|sample|part|entrop|log|least|cone|"
    r"factori|model|formulation|lasso|knapsack|sign|case|set|label|point)"
)
# A sentence is matched with VARIABLE, DATA and RELATION for its formulas.
_LIMIT = (
    r"(?:sums?|adds?)(?: up)? to|at (?:most|least)|between (?:number|zero)|exceeds?|bounded|normali[sz]ed|"
    r"(?:less|greater|smaller|larger|more) than|unit (?:vector|norm|length|ball|sphere|box|interval|cube|trace)|"
    r"simplex|orthant|skew\w*|antisymmetric|orthogonal|orthonormal|unitary|permutation|triangular|toeplitz|"
    r"equals?|(?:is|are|be) zero(?!.* if )"
)
_OF_VARIABLE = re.compile(rf"VARIABLE (?:[a-z]+ ){{0,5}}?({_LIMIT})\b(?!.*RELATION)")
_OF_DATA = re.compile(
    r"DATA (?:is|are|be|lies?) (?:strictly )?(between|(?:greater|larger) than|at least) (?:number|zero)"
)
_OF_OBJECTIVE = re.compile(
    rf"^(plus|minus|times|divided|multiplied|squared)\b|^(?:over|on|in|st|with) (?:[a-z]+ )*?({_LIMIT})\b(?!.*[A-Z])"
)
_ELSEWHERE = re.compile(
    r"\bst (?:.*and )?(?:the )?(?:constraints? )?(reference|\( number \))|"
    r"^(?:in addition|additionally|moreover|furthermore|also)\b(?!.*RELATION).*\b(must|requires?|required|cannot)\b|"
    r"DATA (?:is|denotes) the (?:[a-z]+ )?(mean|average|median|sum|norm|variance) of (?:[a-z]+ ){0,4}VARIABLE"
)
_TWO_SUBJECTS = re.compile(
    r"(?:^|where |here |that )(?:the (?:(?!is|are|of)[a-z]+ ){0,3})?(DATA) and (?:(?!is|are)[a-z]+ )*DATA are "
    r"(?:all |both |strictly )*(positive|nonnegative|psd|pd|symmetric)\b"
)
_OF_TOTAL = re.compile(r"^[a-z ]*\b((?:sums?|adds?)(?: up)? to) (?:one|number|unity)$")
_ENTRYWISE = re.compile(r"entry by entry|(?:entry|element|component) ?wise")
_ORDERS = frozenset(RELATIONS) - word_set(r"= := \to \in \subseteq \ne")
_EXPLAINING = word_set(
    "ensures ensure enforces enforce says say means states guarantees forces note written would intuitively"
)
_GLOSSING = _EXPLAINING | {"set", "keeps"}  # what follows says again what a formula does
_PRODUCTS = word_set("product products multiplication division quotient")
_DENIALS = DOUBTS - {"some", "part"}
_MOVE_IT = "write it among the constraints if it is one, and otherwise leave its sentence out"


def refuse_leftovers(selection: Selection, attributes: Mapping[str, list[str]], constraints: Sequence[Tree]) -> None:
    leftovers = _Leftovers(selection, attributes, constraints)
    for statement in selection.text.unread:
        leftovers.formula(statement)
    for fact in selection.unused:
        leftovers.relation(fact)
    leftovers.orders()
    leftovers.names()
    for sentence in selection.text.sentences:
        leftovers.signs(sentence)
        leftovers.limits(sentence)


def _may_bind(statement: Statement) -> bool:
    return statement.is_close and _EXPLAINING.isdisjoint(statement.cues)


def _is_signed(statement: Statement, sentence: Sequence[Element]) -> bool:
    """Whether it is a relation with no word beside it that could say the same."""
    position = sentence.index(statement)
    beside = (getattr(own, "text", "") for own in sentence[max(position - 3, 0) : position + 4])
    return isinstance(statement.tree, Compare) and _SIGN_WORDS.keys().isdisjoint(beside)


def _letter(name: str) -> str:
    return name.rstrip("0123456789")


class _Leftovers:
    def __init__(self, selection: Selection, attributes: Mapping[str, list[str]], constraints: Sequence[Tree]) -> None:
        self.selection, self.constraints = selection, list(map(inside, constraints))
        self.variables = set(map(_letter, selection.variables))
        self.has_rows = bool(constraints) or any(own.standing == "constraint" for own in selection.text.facts)
        self.symbols = set(map(_letter, selection.inference.symbols))
        self.signs_of: dict[str, set[str]] = {name: set() for name in self.symbols}
        stated = [(name, word) for name, words in attributes.items() for word in words]
        stated += [(name, word) for name in self.symbols for word in selection.given.attributes(name)]
        for fact in (own for own in selection.facts if own not in selection.unused and own.relations):
            is_above_zero = children(inside(fact.tree))[0] == ZERO and "<" in fact.relations[0]
            stated.append((fact.name, fact.attribute or "nonnegative" * is_above_zero))
        for name, word in stated:
            self.signs_of.get(_letter(name), set()).update((word, *_IMPLIED.get(word, "").split()))

    def formula(self, statement: Statement) -> None:
        """One that could not be read."""
        tokens, is_own = statement.run.tokens, statement.standing == "where"
        letters = [token.text for token in tokens if token.kind == "letter"]
        signs = {token.text for token in tokens}
        is_about = bool(letters) and (
            letters[0] in self.variables if r"\in" in signs else letters[0] in self.symbols and bool(signs & _ORDERS)
        )
        is_about |= tokens[0].text in _ORDERS
        is_near = _may_bind(statement) and statement.standing in ("before", "after", "where") and "*" not in signs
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
        if not (fact.relations and _may_bind(statement)) or inside(fact.tree) in self.constraints:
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
            {">>", "<<"} & set(own.relations) or (own.attribute == "psd" and own.standing in STRICT) for own in facts
        ):
            return
        for tree, names in self.selection.inference.compared_matrices:
            if names and all("symmetric" in self.signs_of.get(_letter(name), ()) for name in names):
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

    def letters(self, element: Element) -> set[str]:
        bases = map(base_of, element.subjects) if isinstance(element, Statement) else ()
        return {base.text for base in bases if base}

    def signs(self, sentence: Sequence[Element]) -> None:
        """Each word such as `positive` has gone to a symbol, or says what the formulas say too."""
        texts = [own.text if isinstance(own, Token) else "" for own in sentence]
        statements = [own for own in sentence if isinstance(own, Statement)]
        for own in statements:
            if spelt(own.run.tokens) in TIMES and _PRODUCTS.isdisjoint(texts):
                raise InputError(f"`{typed(own.tree)}` is read only as a product", own.tree.span, "write it as a sum")
            space = stated_set(own.tree)
            is_explained = texts[sentence.index(own) + 1 :][:1] in (["denotes"], ["is"]) and "set" in texts
            if (
                space
                and (space.attributes or space.bounds)
                and not is_explained
                and own.standing != "aside"
                and _may_bind(own)
            ):
                raise InputError(f"cannot tell what lies in `{typed(own.tree)}`", own.tree.span, r"write it with `\in`")
        named = {letter for own in statements for letter in self.letters(own)}
        if named and named.isdisjoint(self.symbols):
            return
        # How many more times each word may be said.
        bare = {letter for own in statements if not _is_signed(own, sentence) for letter in self.letters(own)}
        known = Counter(
            word for name in (bare & self.symbols if named else self.symbols) for word in self.signs_of[name]
        )
        known |= Counter(word for own in statements for word in own.words)
        known.update(word for _, word in self.selection.text.said_of_all)
        for position, token in enumerate(sentence):
            word, before, after = _SIGN_WORDS.get(texts[position]), texts[:position], " ".join(texts[position + 1 :])
            if not isinstance(token, Token) or not word or _TOPICS.match(after) or _DENIALS.intersection(before[-4:]):
                continue
            if _GLOSSING.intersection(before[-9:]) and any(word in self.signs_of.get(name, ()) for name in named):
                continue
            known[word] -= 1
            is_stated = named or token.text.endswith("ity") or after.startswith(("variable", "real"))
            if (
                known[word] < 0
                and (is_stated or {"is", "are", "be", "all"} & set(before[-2:]))
                and not self.is_declared(named)
            ):
                hint = r"say it of the symbol itself, as in `$a$ is positive`, `x \ge 0` or `Q \succ 0`"
                raise InputError(f"cannot tell what `{typed(token.span)}` is said of", token.span, hint)

    def is_declared(self, names: Collection[str]) -> bool:
        """Whether an option settles it."""
        given = self.selection.given
        declared = given.names(own for own in (*given.variables, *given.parameters) if ":" in own)
        return bool(given.primal) or any(_letter(name) in (names or self.symbols) for name in declared)

    def limits(self, sentence: Sequence[Element]) -> None:
        """A constraint, or a part of the objective, in words."""
        words = list(map(self.spoken, sentence))
        text, is_first = " ".join(words), sentence is self.selection.text.after_objective
        found = _OF_VARIABLE.search(text) or _OF_DATA.search(text) or (_OF_OBJECTIVE.search(text) if is_first else None)
        found = found or _ELSEWHERE.search(text)
        if not any(ONE in children(own) for own in self.constraints):
            found = found or _OF_TOTAL.search(text)
        if words[-1:] == ["st"] and isinstance(last := sentence[-1], Token) and not self.has_rows:
            objective, hint = self.selection.text.objective.span or last.span, "paste the rest of the problem"
            if (objective.line, objective.column) <= (last.span.line, last.span.column):
                raise InputError(f"no constraint follows `{typed(last.span)}`", last.span, hint)
        if pair := _TWO_SUBJECTS.search(text):
            first, word = sentence[text[: pair.start(1)].count(" ")], sentence[text[: pair.start(2)].count(" ")]
            if isinstance(first, Statement) and isinstance(word, Token) and word.text not in first.words:
                message = f"`{typed(word.span)}` could be said of `{typed(first.tree)}` too"
                raise InputError(message, word.span, "give each symbol a sentence of its own")
        is_read = any(isinstance(own, Statement) and "simplex" in own.words for own in sentence)
        if found and not is_read:
            group = found.lastindex or 0
            token = sentence[text[: found.start(group)].count(" ")]
            assert isinstance(token, Token)
            raise InputError(f"the words `{found[group]}` are not read", token.span, "write what they say in symbols")

    def spoken(self, element: Element) -> str:
        if isinstance(element, Token):
            return element.text.replace(" ", "").replace("numeral", "number")
        if isinstance(element.tree, Compare) and (element.standing in STRICT or "in" not in element.tree.relations):
            return "RELATION"
        letters = self.letters(element) or self.variables.intersection(letters_in(element.tree))
        return (
            "VARIABLE"
            if letters & self.variables
            else "DATA"
            if letters & self.symbols
            else "OTHER"
            if letters
            else "number"
        )
