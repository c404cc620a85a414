"""Records behave as frozen dataclasses do."""

from dataclasses import field, replace

import pytest

from dualderive.immutable import immutable


@immutable
class Point:
    x: int
    note: str = field(default="", compare=False, repr=False)


@immutable
class Other(Point):
    pass


@immutable(eq=False)
class Unique:
    x: int


def test_records_are_equal_by_their_class_and_compared_fields():
    assert Point(1, "a") == Point(1, "b") != Point(2)
    assert len({Point(1, "a"), Point(1, "b"), Other(1), Point(2)}) == 3
    assert Point(1) != (1,)


def test_a_record_without_eq_is_equal_only_to_itself():
    one = Unique(1)
    assert len({one, one, Unique(1)}) == 2


def test_records_are_shown_replaced_and_matched():
    assert repr(replace(Other(1, "a"), x=2)) == "Other(x=2)"
    assert Point.__match_args__ == ("x", "note")


def test_the_constructor_is_that_of_a_dataclass():
    @immutable
    class Made(Point):
        own: list = field(default_factory=list)
        hidden: list = field(default_factory=list, init=False)
        last: int = field(default=7, kw_only=True)

        def __post_init__(self):
            self.hidden.append(self.x)

    first, second = Made(1), Made(2, "a", [3], last=8)
    assert vars(first) == {"x": 1, "note": "", "own": [], "hidden": [1], "last": 7}
    assert vars(second) == {"x": 2, "note": "a", "own": [3], "hidden": [2], "last": 8}
    assert Made(1).own is not first.own
    for arguments in ((), (1, "a", [], 8)):
        with pytest.raises(TypeError, match=r"Made\.__init__"):
            Made(*arguments)


def test_records_of_one_shape_keep_their_own_fields():
    @immutable
    class Interval:
        first: int
        last: int = 9

    assert vars(Interval(last=2, first=1)) == {"first": 1, "last": 2}
    assert vars(Point(note="a", x=1)) == {"x": 1, "note": "a"}
    assert Interval(1).last == 9
