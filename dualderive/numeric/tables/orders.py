"""The one order in which a range's labels stand, given all the data that mentions them."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from dualderive.errors import InputError
from dualderive.expr import Domain, Entry, Index
from dualderive.expr.labels import Extent, extents, listed_members
from dualderive.expr.linear import atoms
from dualderive.immutable import immutable
from dualderive.model import Problem
from dualderive.numeric.tables.cells import is_number
from dualderive.numeric.tables.headings import CALENDAR
from dualderive.numeric.tables.keyed import Key
from dualderive.numeric.tables.layouts import whole_numbers
from dualderive.parse.source import suggestion

_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d)?)?)?")


@immutable
class Mention:
    key: Key
    origin: str
    whole: bool  # it should have every label, as a subset's members need not

    @property
    def labels(self) -> list[str]:
        return self.key.labels or []


@dataclass
class Mentions:
    """Of one range."""

    extent: Extent
    labelled: list[Mention] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)  # the origins of data that goes by position
    given: Mention | None = None  # the size itself, as a list of labels

    @property
    def name(self) -> str:
        return self.extent.size.name if self.extent.size else "their range"

    def order(self, problem: Problem) -> list[str] | None:
        """None if it has no labels."""
        listed = listed_members(self.extent.size)
        fixed = Mention(Key(listed, None), "the problem", True) if listed else self.given
        firm = [own for own in (self.given, *self.labelled) if own and own.whole and not own.key.weak]
        weak = [own for own in self.labelled if own.whole and own.key.weak]
        partial = [own for own in self.labelled if not own.whole]
        if not (fixed or firm):
            met = list(dict.fromkeys(text for own in partial for text in own.labels))
            if whole_numbers(met) is not None:
                return None
            if all(map(is_number, met)):
                raise InputError(f"the members in {partial[0].origin} should be whole numbers or labels")
            firm = [own for own in weak if len(set(own.labels)) == len(own.labels) and set(own.labels) >= set(met)]
            if not firm:
                self._refuse_lookalikes(met, partial[0].origin)
                return self._sorted([Mention(Key(met, None, ordered=False), partial[0].origin, True)], problem, False)
        reference = fixed or min(firm, key=lambda own: not own.key.ordered)
        known = set(reference.labels)
        by_position = [own for own in (*weak, *partial) if not uses_labels(own, known)]
        by_position += [own for own in firm if own.key.row_numbers and whole_numbers(reference.labels) is None]
        for own in (*firm, *weak, *partial):
            if not any(own is other for other in by_position):
                self._check(own, reference)
        self.unlabelled += [own.origin for own in by_position]
        return fixed.labels if fixed else self._sorted([own for own in firm if set(own.labels) == known], problem, True)

    def _refuse_lookalikes(self, labels: Sequence[str], origin: str) -> None:
        """With no list to check them against, a slip would be one more member."""
        seen: dict[str, str] = {}
        for text in labels:
            if (other := seen.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)) != text:
                hint = f"spell them alike; if they are two members, list those of {self.name} under `sets`"
                raise InputError(f"{origin} has both {other!r} and {text!r}", hint=hint)

    def _check(self, own: Mention, reference: Mention) -> None:
        labels, known = set(own.labels), set(reference.labels)
        extra = [text for text in own.labels if text not in known]
        lacking = [text for text in reference.labels if text not in labels] if own.whole else []
        if extra or lacking:
            has = f"has {_some(extra)}, which {reference.origin} lacks" if extra else ""
            lacks = f"lacks {_some(lacking)}, which {reference.origin} has" if lacking else ""
            message = f"the labels of {self.name} disagree: {own.origin} {', and '.join(filter(None, (has, lacks)))}"
            hint = suggestion(extra[0], (lacking or reference.labels)[:1000]) if extra else ""
            raise InputError(message, hint=hint or "data is matched by label; without labels it goes by position")

    def _sorted(self, sources: Sequence[Mention], problem: Problem, whole: bool) -> list[str]:
        """Numbers and dates ascend. Other labels keep the order of the first source that lists them."""
        listings = [own for own in sources if own.key.ordered]
        first = (listings or sources)[0]
        labels, numbers = first.labels, whole_numbers(first.labels)
        other = next((own for own in listings if own.labels != labels), None)
        hint = f"list the members in order under `sets`, or as --data {self.name}=[...]"
        if numbers is not None or all(map(_DATE.fullmatch, labels)):
            ascending = sorted(labels, key=int if numbers else str)
            counting = [k for k in (0, 1) if numbers and sorted(numbers) == list(range(k, k + len(numbers)))]
            if ascending == labels or (counting and not first.key.row_numbers):
                return ascending
            if self.unlabelled and (counting or not first.key.row_numbers):
                message = (
                    f"{self.unlabelled[0]} has no labels for {self.name}, so it could follow the order of "
                    f"{first.origin} ({_some(labels)}) or the ascending one"
                )
                raise InputError(message, hint=f"label it too, or sort {first.origin}, or drop its labels")
            if not first.key.row_numbers or counting == [1]:
                return ascending
        if self.unlabelled and (other or not (whole or numbers)):
            orders = f"{first.origin} and {other.origin} differ in order" if other else f"{first.origin} gives no order"
            message = f"{self.unlabelled[0]} has no labels for {self.name}, so it goes by position, but {orders}"
            raise InputError(message, hint=f"label it too, or {hint}")
        if other and is_ordered(self.extent, problem):
            message = (
                f"the order of {self.name} matters in this problem, but {first.origin} and {other.origin} differ in it"
            )
            raise InputError(message, hint=hint)
        if _are_periods_by_alphabet(labels) and is_ordered(self.extent, problem):
            message = f"the order of {self.name} matters in this problem, but {first.origin} has {_some(labels)}"
            raise InputError(f"{message}, as the alphabet sorts them", hint=hint)
        return labels


def _are_periods_by_alphabet(labels: list[str]) -> bool:
    """As pandas' `groupby` leaves Feb, Jan, Mar and t1, t10, t2."""
    starts = [text[:3].lower() for text in labels]
    if labels != sorted(labels):
        return False
    if set(starts) <= set(CALENDAR):
        steps = [CALENDAR.index(later) - CALENDAR.index(earlier) for earlier, later in itertools.pairwise(starts)]
        return min(steps, default=0) < 0 and len(labels) > 2
    numbered = [re.fullmatch(r"(\D+)(\d{1,18})", text) for text in labels]
    keys = [(own[1], int(own[2])) for own in numbered if own]
    return all(numbered) and keys != sorted(keys)


def uses_labels(mention: Mention, known: set[str]) -> bool:
    """Weak labels may be no names, and members that are numbers may be indices."""
    if mention.key.weak:
        return not known.isdisjoint(mention.labels)
    are_indices = (not mention.whole or mention.key.row_numbers) and whole_numbers(mention.labels) is not None
    return not are_indices or any(text.removeprefix("-").isdecimal() for text in known)


def _some(labels: Sequence[str]) -> str:
    return ", ".join(map(repr, labels[:4])) + (f" and {len(labels) - 4} more" if labels[4:] else "")


def is_ordered(extent: Extent, problem: Problem) -> bool:
    """Whether the problem tells the range's members by their positions, as x[t-1], x[1] and `s <= t` do."""
    places = [(problem.objective, Domain())]
    places += [(side, own.domain) for own in problem.constraints for side in (own.left, own.right)]
    places += [(own.definition, own.domain) for own in problem.abbreviations if own.definition]
    return any(_is_positional(atom, around, extent) for expr, domain in places for atom, around in atoms(expr, domain))


def _is_positional(atom: object, around: Domain, extent: Extent) -> bool:
    if isinstance(atom, Index):
        return extents(around).get(atom) == extent
    if not isinstance(atom, Entry):
        return False
    declared = extents(atom.symbol.domain)
    parts: Iterable[object] = (
        part.atom
        for index, part in zip(atom.symbol.domain.indices, atom.place, strict=True)
        if declared.get(index) == extent
    )
    for part in parts:
        if not isinstance(part, Index | Entry) or (isinstance(part, Entry) and part.symbol.role == "size"):
            return True
        if isinstance(part, Index):
            bounds = [guard for guard in around.guards if guard.kind == ">=" and part in guard.free]
            if any(guard.expr not in (part.expr - extent.first, extent.last - part.expr) for guard in bounds):
                return True
    return False
