"""Declares records. They are dataclasses, made at a tenth of the cost, which was a third of a command's time.

`dataclass(frozen=True)` compiles six methods for each class. Here a class becomes a dataclass when it is first used,
one `__init__` is compiled for each number of fields, and it is mypy that refuses an assignment to a field.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from operator import attrgetter
from types import CodeType, FunctionType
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
        # As strings, each would be searched for `ClassVar` and its like, which records do not use.
        written, cls.__annotations__ = cls.__annotations__, dict.fromkeys(cls.__annotations__, Any)
        every = fields(dataclass(cls, init=False, eq=False, repr=False))
        cls.__annotations__ = written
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
    """The `__init__` that `dataclass` would write: compiled code of its shape, with its fields' names put in."""
    every = fields(cls)
    given = sorted((own for own in every if own.init), key=attrgetter("kw_only"))
    made = [(own.name, own.default_factory) for own in every if own.default_factory is not MISSING]
    last_step = getattr(cls, "__post_init__", None)

    def complete(record: Any) -> None:
        for name, make in made:
            if getattr(record, name, MISSING) is MISSING:
                setattr(record, name, make())
        if last_step:
            record.__post_init__()

    code = _assigning(len(given), bool(made or last_step))
    names, by_name = tuple([own.name for own in given]), [own for own in given if own.kw_only]
    code = code.replace(
        co_varnames=("self", *names),
        co_names=names + code.co_names[len(names) :],
        co_argcount=1 + len(given) - len(by_name),
        co_kwonlyargcount=len(by_name),
        co_qualname=f"{cls.__name__}.__init__",
    )
    optional = [own for own in given if not own.default is own.default_factory is MISSING]
    method = FunctionType(code, {"complete": complete}, None, tuple([f.default for f in optional if not f.kw_only]))
    method.__kwdefaults__ = {own.name: own.default for own in optional if own.kw_only}
    return method


@functools.cache
def _assigning(count: int, completes: bool) -> CodeType:
    names = [f"field_{place}" for place in range(count)]
    lines = [*(f"self.{name} = {name}" for name in names), "complete(self)" if completes else "pass"]
    scope: dict[str, Any] = {}
    exec(f"def __init__({', '.join(['self', *names])}): {'; '.join(lines)}", scope)
    code: CodeType = scope["__init__"].__code__
    return code


def _shown(record: Any) -> str:
    values = (f"{own.name}={getattr(record, own.name)!r}" for own in fields(record) if own.repr)
    return f"{type(record).__qualname__}({', '.join(values)})"
