"""Refuses what the words near a problem say of its symbols, if the reading has made no use of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from dualderive.errors import InputError
from dualderive.latex_import.nodes import base_of, letters_in
from dualderive.latex_import.phrases import stated_set
from dualderive.latex_import.prose import ATTRIBUTES, DOUBTS, Element, Statement
from dualderive.latex_import.selection import Selection
from dualderive.latex_import.sentences import STRICT
from dualderive.latex_import.tokens import Token, spelt
from dualderive.latex_import.vocabulary import TIMES, word_set
from dualderive.parse.source import typed
from dualderive.syntax import Compare, Tree
from dualderive.trees import ONE, children

_SIGN_WORDS = {
    word: own
    for word, own in ATTRIBUTES.items()
    if own not in ("free", "invertible") and word not in ("covariance", "gram")
}
_SIGN_WORDS |= {"nonnegativity": "nonnegative", "positivity": "positive", "integrality": "integer"}
_SIGN_WORDS |= {"definite": "pd", "semidefinite": "psd"}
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
# Words that may describe the symbol after them.
_LINKS = "is|are|be|of|for|in|on|at|from|to|by|per|with|where|which|that|given|and|over|near|under|within|than|as"
_NOUN = rf"(?:(?!(?:{_LINKS})\b|[a-z]+ing DATA)[a-z]+ ){{0,4}}"
_ITEM_ENDS = r"(?=(?: (?:,|and|DATA|VARIABLE))*(?:$| where| with))"
_NOT_APART = r"(?! (?:by|from|using|via|in|later|separately|beforehand)\b)"
# Each calls a symbol a variable, in wording too loose to be taken at its word.
_AS_VARIABLE = re.compile(
    r"(?:\b(?:has|have|in|the|two|three|four|number|decision|optimi[sz]ation) )(?:variables|unknowns) "
    rf"(?:are |, (?!and)|: |include )(?:(?:{_NOUN}VARIABLE|,|and|in addition) )*{_NOUN}(DATA){_ITEM_ENDS}|"
    r"(?<!of )(?<!for )(DATA) (?:is|are|must) (?:also |jointly )*(?:(?:to )?be (?:determined|found|optimi[sz]ed)|"
    rf"optimi[sz]ed|sought)\b{_NOT_APART}|\bwe (?:also )?(?:seek|solve for|optimi[sz]e) {_NOUN}(DATA){_NOT_APART}"
)
# These are said of data too, so they count only where the variables are a guess.
_AS_AIM = re.compile(
    r"\b(?:(?:want|wish|like|aim|(?:goal|aim|task) is) to (?:estimate|recover|learn|determine|design)|"
    rf"(?:to|is|be) solved? for) {_NOUN}(DATA)|(?<!of )(DATA) (?:is|are) (?:free|to be estimated)(?:$| ,| and)"
)
_AS_ARGUMENT = re.compile(
    r"^(?:in|as a function of|by (?:adjusting|varying|changing|tuning)) "
    rf"(?:(?:{_NOUN}VARIABLE|,|and) )*{_NOUN}(DATA){_ITEM_ENDS}"
)
_BY_NOUN = re.compile(
    rf"\b(?<!dual )(?:variables?|unknowns?) (?:is|are) the ({_NOUN}[a-z]+?)(?= of | in | at | for | ,|$)"
)
_EXPLAINING = word_set(
    "ensures ensure enforces enforce says say means states guarantees forces note written would intuitively"
)
_GLOSSING = _EXPLAINING | {"set", "keeps"}  # what follows says again what a formula does
_PRODUCTS = word_set("product products multiplication division quotient")
_DENIALS = DOUBTS - {"some", "part"}


def refuse_words(selection: Selection, signs_of: Mapping[str, set[str]], constraints: Collection[Tree]) -> None:
    """`signs_of` has the attributes that the reading gave to each letter."""
    words = _Words(selection, signs_of, constraints)
    for sentence in selection.text.sentences:
        words.signs(sentence)
        words.limits(sentence)
        words.roles(sentence)


def may_bind(statement: Statement) -> bool:
    return statement.is_close and _EXPLAINING.isdisjoint(statement.cues)


def letter_of(name: str) -> str:
    return name.rstrip("0123456789")


def _is_signed(sentence: Sequence[Element], position: int) -> bool:
    """Whether it is a relation with no word beside it that could say the same."""
    beside = (getattr(own, "text", "") for own in sentence[max(position - 3, 0) : position + 4])
    return isinstance(getattr(sentence[position], "tree", None), Compare) and _SIGN_WORDS.keys().isdisjoint(beside)


def _at(sentence: Sequence[Element], found: re.Match[str], group: int) -> Element:
    return sentence[found.string.count(" ", 0, found.start(group))]


class _Words:
    def __init__(self, selection: Selection, signs_of: Mapping[str, set[str]], constraints: Collection[Tree]) -> None:
        self.selection, self.signs_of, self.symbols = selection, signs_of, set(signs_of)
        self.variables = set(map(letter_of, selection.variables))
        self.data = set(map(letter_of, selection.said.data))
        self.has_rows = bool(constraints) or any(own.standing == "constraint" for own in selection.text.facts)
        self.has_total = any(ONE in children(own) for own in constraints)

    def letters(self, element: Element) -> set[str]:
        bases = map(base_of, element.subjects) if isinstance(element, Statement) else ()
        return {base.text for base in bases if base}

    def signs(self, sentence: Sequence[Element]) -> None:
        """Each word such as `positive` has gone to a symbol, or says what the formulas say too."""
        texts = [own.text if isinstance(own, Token) else "" for own in sentence]
        places = {own: position for position, own in enumerate(sentence) if isinstance(own, Statement)}
        said, statements = set(texts), list(places)
        for own, position in places.items():
            if spelt(own.run.tokens[:3]) in TIMES and _PRODUCTS.isdisjoint(said):
                raise InputError(f"`{typed(own.tree)}` is read only as a product", own.tree.span, "write it as a sum")
            space = stated_set(own.tree)
            is_explained = texts[position + 1 : position + 2] in (["denotes"], ["is"]) and "set" in said
            if (
                space
                and (space.attributes or space.bounds)
                and not is_explained
                and own.standing != "aside"
                and may_bind(own)
            ):
                raise InputError(f"cannot tell what lies in `{typed(own.tree)}`", own.tree.span, r"write it with `\in`")
        named = {letter for own in statements for letter in self.letters(own)}
        if named and named.isdisjoint(self.symbols):
            return
        # How many more times each word may be said.
        bare = {letter for own in statements if not _is_signed(sentence, places[own]) for letter in self.letters(own)}
        known = Counter(
            word for name in (bare & self.symbols if named else self.symbols) for word in self.signs_of[name]
        )
        known |= Counter(word for own in statements for word in own.words)
        known.update(word for _, word in self.selection.text.said_of_all)
        for position, token in enumerate(sentence):
            if not isinstance(token, Token) or not (word := _SIGN_WORDS.get(token.text)):
                continue
            before, after = texts[max(position - 9, 0) : position], " ".join(texts[position + 1 : position + 3])
            if _TOPICS.match(after) or _DENIALS.intersection(before[-4:]):
                continue
            if _GLOSSING.intersection(before) and any(word in self.signs_of.get(name, ()) for name in named):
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
        return bool(given.primal) or any(letter_of(name) in (names or self.symbols) for name in declared)

    def limits(self, sentence: Sequence[Element]) -> None:
        """A constraint, or a part of the objective, in words."""
        words = list(map(self.spoken, sentence))
        text, is_first = " ".join(words), sentence is self.selection.text.after_objective
        found = _OF_VARIABLE.search(text) or _OF_DATA.search(text) or (_OF_OBJECTIVE.search(text) if is_first else None)
        found = found or _ELSEWHERE.search(text)
        if not self.has_total:
            found = found or _OF_TOTAL.search(text)
        if words[-1:] == ["st"] and isinstance(last := sentence[-1], Token) and not self.has_rows:
            objective, hint = self.selection.text.objective.span or last.span, "paste the rest of the problem"
            if (objective.line, objective.column) <= (last.span.line, last.span.column):
                raise InputError(f"no constraint follows `{typed(last.span)}`", last.span, hint)
        if pair := _TWO_SUBJECTS.search(text):
            first, word = _at(sentence, pair, 1), _at(sentence, pair, 2)
            if isinstance(first, Statement) and isinstance(word, Token) and word.text not in first.words:
                message = f"`{typed(word.span)}` could be said of `{typed(first.tree)}` too"
                raise InputError(message, word.span, "give each symbol a sentence of its own")
        is_read = any(isinstance(own, Statement) and "simplex" in own.words for own in sentence)
        if found and not is_read:
            group = found.lastindex or 0
            token = _at(sentence, found, group)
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

    def roles(self, sentence: Sequence[Element]) -> None:
        """What the words call a variable has not been taken for data."""
        selection, text = self.selection, " ".join(map(self.spoken, sentence))
        if selection.given.variables or selection.given.primal or _DENIALS.intersection(text.split()):
            return
        patterns = [_AS_VARIABLE]
        if not selection.said.variables:
            patterns += [_AS_AIM, *[_AS_ARGUMENT] * (sentence is selection.text.after_objective)]
        called = [_at(sentence, own, own.lastindex or 0) for pattern in patterns for own in pattern.finditer(text)]
        if not selection.said.variables and (found := _BY_NOUN.search(text)):
            called += self.called(found[1].split()[-1])
        for own in (own for own in called if isinstance(own, Statement)):
            for name in sorted(self.letters(own) & self.symbols - self.variables - self.data):
                hint = (
                    f"list the variables under the `\\min` or `\\max`, or give --variable {name} or --parameter {name}"
                )
                raise InputError(f"the words make `{name}` a variable, but the formulas do not", own.tree.span, hint)

    def called(self, noun: str) -> Iterator[Element]:
        """The p of `the prices p` and `p is the price`, unless a variable has that noun too."""
        word = rf"{re.escape(noun.removesuffix('s'))}s?"
        pattern = re.compile(
            rf"\b{word} (DATA|VARIABLE)|(DATA|VARIABLE) (?:(?:is|are|be|denotes?) )?the {_NOUN}{word}\b"
        )
        found = [
            _at(sentence, own, own.lastindex or 0)
            for sentence in self.selection.text.sentences
            for own in pattern.finditer(" ".join(map(self.spoken, sentence)))
        ]
        yield from found * all(self.spoken(own) == "DATA" for own in found)
