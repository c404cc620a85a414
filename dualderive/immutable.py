"""Declares records. They are dataclasses, made at a tenth of the cost, which was a third of a command's time.

`dataclass(frozen=True)` compiles six methods for each class. Here a class becomes a dataclass when it is first used,
only `__init__` is compiled, and it is mypy that refuses an assignment to a field.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

Record = TypeVar("Record")

_UNFINISHED: dict[type, list[str]] = {}  # each class that has not been used yet, with the methods that it is to get
_LOCK = threading.Lock()


@overload
def immutable(cls: type[Record], /) -> type[Record]: ...
@overload
def immutable(*, eq: bool) -> Callable[[type[Record]], type[Record]]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: Any = None, /, *, eq: bool = True) -> Any:
    """With `eq=False` a record is equal only to itself."""
    if cls is None:
        return functools.partial(immutable, eq=eq)
    cls.__doc__ = cls.__doc__ or cls.__name__  # or one is made from the signature, slowly
    names = ("__init__", "__eq__", "__hash__") if eq else ("__init__",)
    _UNFINISHED[cls] = [name for name in names if vars(cls).get(name) is None]
    if cls.__repr__ is object.__repr__:
        _UNFINISHED[cls].append("__repr__")
    for name in _UNFINISHED[cls]:
        setattr(cls, name, _first_call(cls, name))
    return cls


@dataclass_transform(field_specifiers=(field,))
def mutable(cls: type[Record], /) -> type[Record]:
    """The same, but mypy lets its fields be assigned."""
    return immutable(cls)


def _first_call(cls: type, name: str) -> Callable[..., Any]:
    def method(record: Any, /, *values: Any, **named: Any) -> Any:
        for own in reversed(type(record).__mro__):
            _finish(own)
        return getattr(cls, name)(record, *values, **named)

    return method


def _finish(cls: type) -> None:
    with _LOCK:
        if cls not in _UNFINISHED:
            return
        every = fields(dataclass(cls, init=False, eq=False, repr=False))
        key = attrgetter("__class__", *(own.name for own in every if own.compare))
        methods = {
            "__init__": _constructor(cls),
            "__eq__": lambda self, other: self is other or (type(other) is type(self) and key(self) == key(other)),
            "__hash__": lambda self: hash(key(self)),
            "__repr__": _shown,
        }
        for name in _UNFINISHED.pop(cls):
            setattr(cls, name, methods[name])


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
