"""What the words of a sentence say of its symbols: roles, shapes and signs.

A word counts only where it plainly qualifies the symbol: right before it, or right after its verb.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from dualderive.errors import InputError
from dualderive.latex_import.nodes import Group, Letter, Product, base_of, subjects, ungrouped
from dualderive.latex_import.outline import Standing
from dualderive.latex_import.pieces import Run
from dualderive.latex_import.tokens import Token
from dualderive.latex_import.vocabulary import table, word_set
from dualderive.syntax import Apply, Compare, Number, Tree
from dualderive.trees import AXIS, children


def _table(rows: dict[str, str]) -> dict[str, str]:
    return table({meaning: f"{meaning} {others}" for meaning, others in rows.items()})


ATTRIBUTES = _table(
    dict.fromkeys(("positive", "nonnegative", "nonpositive", "negative", "symmetric", "pd", "nsd", "nd"), "")
    | {
        "psd": "covariance gram",
        "invertible": "nonsingular",
        "integer": "",
        "complex": "",
        "hermitian": "",
        "binary": "boolean",
        "free": "continuous",
    }
)
IMPLIED = {"positive": {"nonnegative"}, "pd": {"psd", "symmetric"}, "psd": {"symmetric"}}
IMPLIED |= {"binary": {"integer", "nonnegative"}}
CURVATURES = ("convex", "concave", "affine")
# They restrict a variable in ways that are not read.
RESTRICTIONS = word_set("stochastic probability monotone increasing decreasing nondecreasing nonincreasing")
_NOUNS = _table(
    {
        "scalar": "scalars number numbers",
        "vector": "vectors distribution distributions",
        "matrix": "matrices",
        "function": "functions",
        "set": "sets subset subsets",
        "cone": "cones",
        "norm": "",
        "ones": "allones",
        "basis": "",
        "uncertain": "",
        "identity": "",
        "simplex": "",
        "row": "rows",
        "column": "columns",
    }
    | dict.fromkeys((*CURVATURES, "diagonal", "euclidean", "frobenius", "spectral", "dual"), "")
    | dict.fromkeys(RESTRICTIONS, "")
)
_ROLES = _table(
    {
        "variable": "variables unknown unknowns decisions outputs chooses choose choosing over "
        "find picks pick selects decided",
        "data": "given fixed known parameter parameters constant constants inputs",
    }
)
KNOWN = {*ATTRIBUTES, *_NOUNS, *_ROLES, "a", "an", "real", "valued", "strictly", "in", "to", "of"}
_VERBS = word_set("is are be being denote denotes represent represents as takes take holds contains collects stores")
_PREPOSITIONS = word_set("of for in on at from to by between per that which whose over under than")
_BORDERS = word_set(", and where with let : ( ) st while but here we solve compute")
DOUBTS = word_set("not no or neither nor may might can could possibly necessarily some sometimes part never")
_ENTRIES = word_set("entries elements components coordinates entry element component values")
_SEEKING = ("find", "picks", "pick", "selects")
_NOT_NOUNS = frozenset(("only", "has", "have", "a", "an", "formula"))
_OF_ALL = re.compile(
    r"\b((?:all|both) (?:the )?(?:problem )?(?:data|parameters|constants)|(?:all|both|the) (?:decision )?variables)"
    r"(?: are| is| being| must| to)?(?: be| assumed)?(?: all)?(?: strictly)?"
    r"((?: (?:positive|nonnegative|integer|binary|and))+)$"
)
# What is added about a symbol later in its clause: `..., nonnegative` or `... and is positive`.
_ADDED = re.compile(
    r"(?:[,(:]|and (?=is|are|must|be))"
    r"(?: ?(?:which|all|both|each|of|them|is|are|must|be|assumed|strictly|and|with|has|have|a)\b)*"
    rf"((?: (?:{'|'.join(ATTRIBUTES)}))+)(?: entries| scalar| number| constant| parameter)?(?: \)|(?: ,| and)*$)"
)
_OF_ENTRIES = re.compile(r"(?:of|with)(?: strictly)? (?:positive|nonnegative) (?!eigen|minor|pivot)\w+s\b")
_LIKEWISE = re.compile(r"\b(?:(?:so|as) (?:is|are)|likewise|same (?:\w+ )?for)(?: the(?: \w+){1,2})?$")
_LONGEST_NOUN = 5


@dataclass(eq=False)
class Statement:
    tree: Tree
    standing: Standing
    run: Run
    loops: list[Tree] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    sizes: tuple[Tree, ...] = ()  # from `an m × n matrix`
    multipliers: list[Tree] = field(default_factory=list)
    error: InputError | None = None
    level: str = ""  # the inner problem that it belongs to
    cues: Collection[str] = ()  # all the words of its sentence
    is_close: bool = True
    is_listed: bool = False  # in a plain list of the variables or the data

    @property
    def lists_variables(self) -> bool:
        return self.standing == "under" or "variable" in self.words

    @property
    def subjects(self) -> list[Tree]:
        tree = self.tree
        if isinstance(tree, Product) and len(tree.factors) == 2 and isinstance(tree.factors[1], Group):
            return [tree.factors[0]] if base_of(tree.factors[0]) else []
        return [tree] if isinstance(tree, Apply) and tree.arguments[:1] == (AXIS,) else subjects(tree)


Element: TypeAlias = Statement | Token
_Word: TypeAlias = str | tuple[Tree, ...]  # a word, or sizes


@dataclass
class _Subjects:
    """Symbols that are listed together, with the words before and after them."""

    members: list[Statement]
    lead: list[_Word]  # all the words since the symbols before
    before: list[_Word] = field(default_factory=list)
    after: list[_Word] = field(default_factory=list)
    closed: int = 0  # the member before which an `and` stands
    is_parted: bool = False  # as `x, and A` are in `... is x, and A and b are given`


def heading(words: Sequence[str]) -> str:
    """The role that a line such as `Decision variables:` gives to the items below it."""
    roles = [_ROLES[word] for word in words if word in _ROLES and word not in ("over", *_SEEKING)]
    return roles[-1] if roles and len(words) <= 8 and "dual" not in words else ""


def said_of_all(words: Sequence[str]) -> list[tuple[str, str]]:
    """The role and the attributes in `all the data are positive`."""
    turned = re.sub(r"\b(?:with|in|over) (nonnegative|integer|binary) variables$", r"the variables \1", " ".join(words))
    found = _OF_ALL.search(turned)
    if not found or not DOUBTS.isdisjoint(words) or "dual" in words:
        return []
    role = "variable" if "variables" in found[1] else "data"
    return [(role, ATTRIBUTES[word]) for word in found[2].split() if word in ATTRIBUTES]


def said_of_norms(elements: Sequence[Element]) -> list[Statement]:
    """`the norm is ...`, as if it were said of ‖·‖."""
    words = [own.text if isinstance(own, Token) else "" for own in elements]
    for position, token in enumerate(elements):
        if isinstance(token, Token) and words[position - 1 : position + 2] == ["the", "norm", "is"]:
            said = Statement(Apply("norm", (AXIS,), span=token.span), "where", Run([token]))
            said.words = {_NOUNS[word] for word in words[position:] if word in _NOUNS}
            return [said]
    return []


def describe(elements: Sequence[Element], indices: Collection[str], role: str) -> None:
    cues = {own.text for own in elements if isinstance(own, Token)}
    for statement in (own for own in elements if isinstance(own, Statement)):
        statement.cues = cues
    groups, tail = _grouped(elements, indices)
    for group, following in zip(groups, [*groups[1:], None], strict=False):
        group.after, rest = _predicate(following.lead if following else tail, following is not None)
        if following:
            following.before = rest
    if groups:
        groups[0].before = groups[0].lead
        for member in groups[0].members if role else ():
            member.words.update([role] * (member.standing != "constraint"))
    for position, (group, words) in enumerate(zip(groups, [*(own.lead for own in groups[1:]), tail], strict=False)):
        _apply_added(groups[: position + 1], words, group is groups[-1])
        _apply_before(group, groups[position + 1 :])
        _apply_after(group, groups[:position])
        if position and _LIKEWISE.search(" ".join(map(str, group.lead))):
            _give(group.members, groups[position - 1].members[-1].words & {*ATTRIBUTES.values()}, ())


def _apply_added(groups: Sequence[_Subjects], words: Sequence[_Word], is_last: bool) -> None:
    spoken = " ".join(word for word in words if isinstance(word, str))
    found = _ADDED.search(spoken)
    if not found or not DOUBTS.isdisjoint(words) or not (is_last or found.end(1) < len(spoken)):
        return
    is_of_all = bool(re.search(r"\b(all|both)\b", found[0]))
    if is_of_all or _PREPOSITIONS.isdisjoint(groups[-1].lead[-2:]):
        members = [own for group in groups[0 if is_of_all else -1 :] for own in group.members]
        if all(own.standing != "constraint" for own in members) and (is_of_all or len(members) == 1):
            _give(members, {ATTRIBUTES[word] for word in found[1].split()}, ())


def _grouped(elements: Sequence[Element], indices: Collection[str]) -> tuple[list[_Subjects], list[_Word]]:
    groups, words = list[_Subjects](), list[_Word]()
    for position, element in enumerate(elements):
        following = elements[position + 1] if position + 1 < len(elements) else None
        if isinstance(element, Token):
            words.append(element.text)
            if words[-2:] == ["pair", "of"]:
                del words[-2:]
            if words[-2:-1] == ["some"] and words[-1] in (*ATTRIBUTES, *_ROLES, "strictly", "convex", "closed"):
                words[-2] = "a"
            if words[-4::2] == ["(", ")"] and words[-3] in ATTRIBUTES and words[-1] not in (",", "and", ":"):
                del words[-4::2]  # the (symmetric) matrix
        elif (sizes := _sizes(element, following)) is not None:
            if words[-1:] == [":"] and groups:  # f : Rⁿ → R
                words.pop()
                is_mapping = any(getattr(own, "upper", ()) for own in children(element.tree)[-1:])  # to Rᵐ
                groups[-1].members[-1].words.add("mapping" if is_mapping else "function")
            words += [sizes] * bool(sizes)
        elif not element.subjects or (isinstance(element.tree, Letter) and element.tree.text in indices):
            words.append("formula")
        elif groups and set(words) <= {",", "and"} and not (groups[-1].closed and words):
            groups[-1].members.append(element)
            groups[-1].is_parted = words == [",", "and"] and len(groups[-1].members) == 2
            groups[-1].closed = groups[-1].closed or ("and" in words) * (len(groups[-1].members) - 1)
            words = []
        else:
            groups.append(_Subjects([element], words))
            words = []
    leads = [*(group.lead for group in groups[1:]), words]
    for (group, later), after in zip(itertools.pairwise(groups), leads[1:], strict=True):
        if group.is_parted and later.lead == ["and"] and len(both := _clauses(group, after)) > 1:
            group.members, group.closed = both[0].members, 0
            later.members[:0], later.closed = both[1].members, len(both[1].members)
    return [own for group, after in zip(groups, leads, strict=False) for own in _clauses(group, after)], words


def _clauses(group: _Subjects, after: Sequence[_Word]) -> list[_Subjects]:
    """In `the unknown is x and A, B are given` the `and` joins two clauses."""
    before = itertools.takewhile(lambda word: word not in _BORDERS, reversed(group.lead))
    if not group.closed or after[:1] not in (["is"], ["are"]) or not {"is", "are"}.intersection(before):
        return [group]
    return [_Subjects(group.members[: group.closed], group.lead), _Subjects(group.members[group.closed :], ["and"])]


def _sizes(statement: Statement, following: Element | None) -> tuple[Tree, ...] | None:
    """Those of `m × n` and `n-dimensional`; none for a function's `Rⁿ → R`."""
    tree = ungrouped(statement.tree)
    if isinstance(tree, Product) and (tree.operators == ("×",) or tree.factors[1:2] == (Letter("x"),)):
        return (tree.factors[0], tree.factors[-1]) if len(tree.factors) == 2 + (tree.operators[0] != "×") else None
    if (
        isinstance(tree, Letter | Number)
        and isinstance(following, Token)
        and following.text in ("dimensional", "vector", "vectors")
    ):
        return (tree,) if following.start - 2 <= statement.run.tokens[-1].end else None
    return () if isinstance(tree, Compare) and tree.relations == ("to",) else None


def _predicate(words: list[_Word], goes_on: bool) -> tuple[list[_Word], list[_Word]]:
    """Splits the words after some symbols into what is said of them, and what leads to the next."""
    verb = next((k for k, word in enumerate(words[:6]) if word in ("is", "are")), 0)
    if (
        verb
        and words[0] in ("in", "of", "for", "on", "at", "below", "above", "here")
        and _BORDERS.isdisjoint(words[:verb])
    ):
        words = words[verb:]  # w_i of item i is ...
    start = next(
        (
            k
            for k, word in enumerate(words)
            if word not in (",", ")", "which", "that", "must", "should", "will", "both", "all")
        ),
        0,
    )
    first = words[start] if words else ""
    is_apposed = first in ATTRIBUTES and (not goes_on or start == 0 or words[-1] in _BORDERS)
    is_apposed |= (
        words[:1] == ["and"] and words[1:2] in (["integer"], ["binary"]) and (not goes_on or words[-1] in _BORDERS)
    )
    if not (
        first in _VERBS
        or first in (":", "a", "an", "has", "have")
        or is_apposed
        or (first == "the" and not start and not goes_on and not ATTRIBUTES.keys().isdisjoint(words[1:3]))
        or words[:1] in (["given"], ["fixed"], ["known"])
    ):
        return [], words
    borders = [k for k, word in enumerate(words) if k > start and (word in _BORDERS or word in _PREPOSITIONS)]
    if not goes_on or words[-1:] == [")"]:
        return words[start:], []
    if first in (":", "a", "an") and not borders:
        return [], words
    end = borders[-1] if borders else len(words)
    return words[start:end], words[end:]


def _qualities(words: Sequence[_Word]) -> tuple[set[str], tuple[Tree, ...]]:
    if not DOUBTS.isdisjoint(words):
        return set(), ()
    found = {
        table[word]
        for word in words
        for table in (ATTRIBUTES, _NOUNS, _ROLES)
        if isinstance(word, str) and word in table
    }
    if {"random", "dual", "multiplier", "multipliers"} & set(words):
        found.discard("variable")
    if {"fixed", "variable"} & set(words) and {"cost", "costs", "charge"} & set(words):
        found -= {"variable", "data"}
    return found, next((word for word in words if isinstance(word, tuple)), ())


def _give(members: Sequence[Statement], qualities: set[str], sizes: tuple[Tree, ...]) -> None:
    for member in members:
        is_signed = isinstance(member.tree, Compare) and {"<", ">", ">>>"} & set(member.tree.relations)
        member.words |= qualities - {"variable"} if is_signed and len(members) > 1 else qualities
        member.sizes = member.sizes or sizes


def _noun_phrase(words: Sequence[_Word]) -> list[_Word]:
    """The words right before a symbol that qualify it."""
    words = words[:-1] if words[-1:] == [":"] else words
    phrase = list(itertools.takewhile(lambda word: not _ends_phrase(word), reversed(words)))[:_LONGEST_NOUN]
    return phrase[::-1]


def _ends_phrase(word: _Word) -> bool:
    return word in _BORDERS or word in _VERBS or word in _PREPOSITIONS or (word in _ROLES and word in ("given", "over"))


def _apply_before(group: _Subjects, later: Sequence[_Subjects]) -> None:
    phrase = _noun_phrase(group.before)
    qualities, sizes = _qualities(group.before[-len(phrase) - 1 :] if phrase else ())
    qualities &= _qualities(phrase)[0]
    is_plural = bool(phrase) and isinstance(phrase[-1], str) and phrase[-1].endswith("s")
    alike = list(itertools.takewhile(lambda own: _form(own) == _form(group.members[0]), group.members))
    _give(alike if is_plural else group.members[:1], qualities - {"variable", "data"}, sizes)
    if group.before[-1:] == ["in"] and str(group.before[-2:][0]).endswith(("problem", "program")):
        _give(group.members, {"variable"}, ())
    clause = list(itertools.takewhile(lambda word: word not in (",", "where", "st"), reversed(group.before)))
    cue = next((word for word in clause if word in _ROLES), None)
    between = clause[: clause.index(cue)] if cue else []
    if not isinstance(cue, str) or not _qualities(clause[: len(between) + 2])[0] & {_ROLES[cue]}:
        return
    if not (_PREPOSITIONS | {"and", "let", "with"}).isdisjoint(between) and not _VERBS.intersection(between):
        return
    has_verb = bool(_VERBS.intersection(between)) or cue in ("given", "chooses", "choose", "over", *_SEEKING)
    if cue in _SEEKING and (len(between) > 3 or any(str(word).endswith("ing") for word in between[:1])):
        return
    if between and not has_verb and between != [":"] and _ROLES[cue] == "variable" and cue != "unknown":
        return
    is_single = cue in ("variable", "unknown", "parameter", "constant") and not _is_one_run(group.members)
    _give(group.members[: 1 if is_single else None], {_ROLES[cue]}, ())
    if has_verb and not (group.closed or is_single or group.after):
        _give(_rest_of_list(later, _ROLES[cue]), {_ROLES[cue]}, ())


def _rest_of_list(later: Sequence[_Subjects], role: str) -> list[Statement]:
    """The y and z of `the flows x, the levels y and the prices z`. Without its `and` it is no list."""
    found: list[Statement] = []
    for other in later:
        if other.after or other.lead[0] not in (",", "and") or any(map(_ends_phrase, other.lead[2:])):
            break
        if not {*_ROLES, "we", "solve", "compute"}.isdisjoint(other.lead):
            break
        is_signed = isinstance(other.members[0].tree, Compare) and ">" in other.members[0].tree.relations
        if other.lead[-1] in ("and", "where", "with") or (is_signed and role == "variable"):
            break
        found += other.members
        if other.closed or "and" in other.lead:
            return found
    return []


def _is_one_run(members: Sequence[Statement]) -> bool:
    return len({own.run for own in members}) == 1


def _form(statement: Statement) -> Tree | None:
    return statement.tree.operands[-1] if isinstance(statement.tree, Compare) else None


def _apply_after(group: _Subjects, earlier: Sequence[_Subjects]) -> None:
    words = group.after if "some" not in group.before[-3:] else []
    if ("of" in group.before[-2:] and _ENTRIES.isdisjoint(group.before[-4:])) or "diagonal" in group.before[-4:-1]:
        return
    end = next((k for k, word in enumerate(words) if k and _ends_predicate(words, k)), len(words))
    head = words[:end] if words[:1] not in (["has"], ["have"]) or _ENTRIES.intersection(words[:end]) else []
    qualities, sizes = _qualities(head)
    if "respectively" in words and "and" in head:
        return
    if rest := words[end:]:
        qualities |= {_NOUNS[word] for word in rest[:3] if word in ("ones", "allones")}
        qualities |= _qualities(rest[-2:-1])[0] if rest[-3::2] == ["(", ")"] and words[0] == ":" else set()
        is_array = {"vector", "matrix"} & qualities and _OF_ENTRIES.match(" ".join(map(str, rest)))
        if is_array or (_ENTRIES.intersection(rest[:5]) and "diagonal" not in rest[:5]):
            qualities |= _qualities(rest[:5])[0] & {*ATTRIBUTES.values()}
        is_sized = rest[0] in ("of", "with") and not {"size", "dimension", "dimensions", "order"}.isdisjoint(rest[:2])
        sizes = sizes or (_qualities(rest[:3])[1] if is_sized else ())
    last = group.members[-1]
    is_plural = not {"is", "a", "an", "denotes", "represents", "has"}.intersection(words[:3])
    listed = [own for own in group.members if own.standing != "constraint" or last.standing == "constraint"]
    alike = list(itertools.takewhile(lambda own: _form(own) == _form(last), reversed(listed)))
    if last.standing == "constraint":
        alike = _numbered_alike(alike, last, words, qualities)
    _give(alike if is_plural else [last], qualities, sizes)
    if is_plural and "are" in words[:2]:
        _give(listed, qualities & {"variable", "data"}, ())
        for other, following in zip(reversed(earlier), reversed([*earlier, group]), strict=False):
            if following.lead[0] not in ("and", ",")[: 1 + (following is not group)] or not _is_listed(
                other, following
            ):
                break
            _give([own for own in other.members if not _form(own)], qualities, sizes)


def _is_listed(group: _Subjects, following: _Subjects) -> bool:
    """Whether they are `the weights w and the costs c`, with no verb in or before either."""

    def noun(words: Sequence[_Word]) -> list[_Word]:
        marks = (",", "and", "where", "that", "here", "assume", "suppose")
        words = words[:-2] if words[-1:] == ["of"] and _ENTRIES.intersection(words[-2:]) else words
        return [own for own in itertools.takewhile(lambda word: word not in marks, reversed(words)) if own != "the"]

    nouns = noun(group.before), noun(following.lead)
    is_plain = all(len(own) < 3 and not any(map(_ends_phrase, own)) and _NOT_NOUNS.isdisjoint(own) for own in nouns)
    return is_plain and any(nouns) and not group.after and len(following.lead) < 6


def _ends_predicate(words: Sequence[_Word], position: int) -> bool:
    word, following = words[position], words[position + 1 : position + 3]
    if word in (",", "and"):
        return not any(own in KNOWN for own in following[:1]) or not _VERBS.isdisjoint(words[position:])
    return word in _PREPOSITIONS or word in _BORDERS


def _numbered_alike(
    bounds: list[Statement], last: Statement, words: Sequence[_Word], said: set[str]
) -> list[Statement]:
    """What `integer` is said of in `x₁ >= 0, x₂ >= 0 integer`."""
    if len({base_of(subject) for own in bounds for subject in own.subjects}) == 1 or _form(last) is None:
        return bounds
    if len(bounds) > 1 and said & {"integer", "binary"} and words[:1] == ["and"]:
        hint = r"name them, as in `x, y \in \mathbb{Z}`"
        raise InputError("this could make all these variables whole, or only the last", last.tree.span, hint)
    return [last]
