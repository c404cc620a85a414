"""Declares records. They are dataclasses, made at a tenth of the cost, which was a third of a command's time.

`dataclass(frozen=True)` compiles six methods for each class. Here only `__init__` is compiled, when it is first called,
and it is mypy that refuses an assignment to a field.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

Record = TypeVar("Record")


@overload
def immutable(cls: type[Record], /) -> type[Record]: ...
@overload
def immutable(*, eq: bool) -> Callable[[type[Record]], type[Record]]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: Any = None, /, *, eq: bool = True) -> Any:
    """With `eq=False` a record is equal only to itself."""
    if cls is None:
        return _declared if not eq else immutable
    key = attrgetter("__class__", *(own.name for own in fields(_declared(cls)) if own.compare))
    if "__eq__" not in vars(cls):
        cls.__eq__ = lambda self, other: self is other or (type(other) is type(self) and key(self) == key(other))
    if vars(cls).get("__hash__") is None:
        cls.__hash__ = lambda self: hash(key(self))
    return cls


@dataclass_transform(field_specifiers=(field,))
def mutable(cls: type[Record], /) -> type[Record]:
    """The same, but mypy lets its fields be assigned."""
    return immutable(cls)


def _declared(cls: Any) -> Any:
    def first_call(record: Any, /, *values: Any, **named: Any) -> None:
        cls.__init__ = _constructor(cls)
        cls.__init__(record, *values, **named)

    cls.__doc__ = cls.__doc__ or cls.__name__  # or one is made from the signature, slowly
    dataclass(cls, init=False, eq=False, repr=False)
    if cls.__repr__ is object.__repr__:
        cls.__repr__ = _shown
    if "__init__" not in vars(cls):
        cls.__init__ = first_call
    return cls


def _constructor(cls: Any) -> Any:
    """The `__init__` that `dataclass` would write."""
    scope: dict[str, Any] = {"MISSING": MISSING}
    by_position, by_name, lines = ["self"], list[str](), list[str]()
    for own in fields(cls):
        name, default, is_made = own.name, f"default_{own.name}", own.default_factory is not MISSING
        scope[default] = own.default_factory if is_made else own.default
        if own.init:
            usual = "=MISSING" if is_made else "" if own.default is MISSING else f"={default}"
            (by_name if own.kw_only else by_position).append(name + usual)
        made = f"{default}() if {name} is MISSING else {name}" if own.init else f"{default}()"
        lines.append(f"self.{name} = {made if is_made else name if own.init else default}")
    lines.append("self.__post_init__()" if hasattr(cls, "__post_init__") else "pass")
    exec(f"def __init__({', '.join(by_position + ['*'] * bool(by_name) + by_name)}): {'; '.join(lines)}", scope)
    scope["__init__"].__qualname__ = f"{cls.__qualname__}.__init__"
    return scope["__init__"]


def _shown(record: Any) -> str:
    values = (f"{own.name}={getattr(record, own.name)!r}" for own in fields(record) if own.repr)
    return f"{type(record).__qualname__}({', '.join(values)})"
