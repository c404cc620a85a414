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
    """The `__init__` that `dataclass` would write. Its fields are numbered, so that classes of one shape share it."""
    scope: dict[str, Any] = {"MISSING": MISSING}
    by_position, by_name, lines, names = ["self"], list[str](), list[str](), dict[str, str]()
    for place, own in enumerate(fields(cls)):
        name, default, is_made = f"field_{place}", f"default_{place}", own.default_factory is not MISSING
        names[name], scope[default] = own.name, own.default_factory if is_made else own.default
        if own.init:
            (by_name if own.kw_only else by_position).append(name)
        made = f"{default}() if {name} is MISSING else {name}" if own.init else f"{default}()"
        lines.append(f"self.{name} = {made if is_made else name if own.init else default}")
    lines.append("self.__post_init__()" if hasattr(cls, "__post_init__") else "pass")
    code = _compiled(f"def __init__({', '.join(by_position + ['*'] * bool(by_name) + by_name)}): {'; '.join(lines)}")
    local, other = (tuple([names.get(word, word) for word in words]) for words in (code.co_varnames, code.co_names))
    method = FunctionType(
        code.replace(co_varnames=local, co_names=other, co_qualname=f"{cls.__name__}.__init__"), scope
    )
    optional = [own for own in fields(cls) if own.init and not own.default is own.default_factory is MISSING]
    method.__defaults__ = tuple([own.default for own in optional if not own.kw_only])
    method.__kwdefaults__ = {own.name: own.default for own in optional if own.kw_only}
    return method


@functools.cache
def _compiled(definition: str) -> CodeType:
    scope: dict[str, Any] = {}
    exec(definition, scope)
    code: CodeType = scope["__init__"].__code__
    return code


def _shown(record: Any) -> str:
    values = (f"{own.name}={getattr(record, own.name)!r}" for own in fields(record) if own.repr)
    return f"{type(record).__qualname__}({', '.join(values)})"
