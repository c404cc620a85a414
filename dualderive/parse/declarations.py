"""Turns a declaration into a symbol."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import field

from dualderive.errors import InputError, Span
from dualderive.expr import Domain, Expr, Symbol
from dualderive.expr.kinds import ATTRIBUTES, COMPLEX_ATTRIBUTES, FUNCTION_KINDS, Kind
from dualderive.expr.ranges import extent
from dualderive.immutable import mutable
from dualderive.parse import limits
from dualderive.parse.catalogue import function_names
from dualderive.parse.constants import constant_symbol, is_constant
from dualderive.parse.document import Nested, Rows
from dualderive.parse.grammar import parse_line
from dualderive.parse.indexing import index_set, loop, size_of
from dualderive.parse.labels import listed_size
from dualderive.parse.linear_calls import check_count
from dualderive.parse.scope import Scope
from dualderive.parse.source import Source, suggestion, typed
from dualderive.parse.spelling import OTHER_ATTRIBUTES
from dualderive.parse.tokens import ENDS_OPERAND, Vocabulary
from dualderive.parse.trees import Key, Listed
from dualderive.parse.words import Token, words
from dualderive.syntax import Apply, Binary, Name, Subscript, Tree

_NO_ATTRIBUTE = ("real", "free")
_AFTER_POSITIVE = {"semidefinite": "psd", "definite": "pd"}
_SHAPES = {"scalar": "`scalar`", "vector": "`vector(n)`", "matrix": "`matrix(m, n)`"}
_SPACES = {"R": (), "S": ("symmetric",), "Z": ("integer",), "C": ("complex",), "H": ("hermitian",)}
_CALLS = {*_SHAPES, *FUNCTION_KINDS, "member", "subset", "cone", "size", "set"}
_VOCABULARY = Vocabulary((), _CALLS | {word.capitalize() for word in _CALLS})
_OWN_SECTION = dict.fromkeys(("subset", "cone", "set"), "sets") | dict.fromkeys(FUNCTION_KINDS, "functions")
_USAGE = "write attributes and a shape, as in `nonnegative vector(n)`; bounds go under `subject_to` or `assume`"


@mutable
class _Words:
    """What the value of a parameter's or variable's declaration says."""

    attributes: set[str] = field(default_factory=set)
    sizes: list[Expr] | None = None
    member_of: Expr | None = None


def declare(section: str, key: Key, value: Nested, scope: Scope) -> Symbol:
    """A set, a cone, a parameter, an abstract function or a variable."""
    family = loop(key.clauses, key.condition, scope)
    if section == "parameters" and is_constant(value):
        return constant_symbol(key, family.domain, value, scope)
    if section == "sets" and isinstance(value, Rows):
        return listed_size(key, value)
    if isinstance(value, Rows) or is_constant(value):
        hints = {
            "sets": "a size or a range needs no declaration, as in `for t in 0..T`; declare a subset as in "
            "`E: subset(n, n)`, and list its members in the data",
            "variables": "write its attributes and shape as in `nonnegative vector(n)`; a constant goes under "
            "`parameters`, and bounds go under `subject_to`",
        }
        hint = hints.get(section, "a constant goes under `parameters`")
        span = value.span if isinstance(value, Rows) else value.whole
        raise InputError(f"`{key.name}` cannot be given as a number or a list under `{section}`", span, hint)
    if section == "variables" and not key.clauses and (known := scope.context.scalars.get(value.text)):
        return Symbol(key.name, "variable", family.domain, known, span=key.span)
    tree = _tree(value)
    items = list(_items(tree))
    if items and isinstance(last := items[-1], Apply) and last.function.lower() == "set":
        return _convex_set(section, key, family.domain, items[:-1], last, family.scope)
    if section == "sets":
        return _set(key, family.domain, tree, family.scope)
    if section == "functions":
        return _function(key, family.domain, tree, family.scope)
    kind = _kind(tree, family.scope)
    domain = family.domain * Domain.of_shape(*kind.sizes or (), hints=_free_hints(family.scope))
    _check_complex(kind, value.whole)
    if Kind.of(*kind.attributes).symmetric:
        sides = {extent(index, domain.guards) for index in domain.indices[-2:]}
        if len(domain.indices) < 2 or domain.rank == 1 or len(sides) > 1 or None in sides:
            message = f"only a square matrix can be symmetric or semidefinite, and `{key.name}` is not one"
            raise InputError(message, value.whole, "declare it as in `symmetric matrix(n, n)`")
    if {"positive", "nonpositive"} <= kind.attributes:
        raise InputError("nothing is both `positive` and `nonpositive`", value.whole, "keep one of them")
    if section == "variables" and kind.member_of is not None:
        raise InputError("a variable cannot be a `member`", value.whole, "declare it `integer`, and bound it")
    attributes = Kind.of(*kind.attributes)
    if section == "variables":
        scope.context.scalars |= {} if domain.indices else {value.text: attributes}
        return Symbol(key.name, "variable", domain, attributes, span=key.span)
    return Symbol(key.name, "parameter", domain, attributes, kind.member_of, span=key.span)


def _check_complex(kind: _Words, span: Span) -> None:
    if kind.attributes.isdisjoint(COMPLEX_ATTRIBUTES):
        return
    if ordered := kind.attributes - {*COMPLEX_ATTRIBUTES, "symmetric", "psd", "pd"} or (kind.member_of and {"member"}):
        hint = "write `hermitian psd` for a semidefinite matrix; bound `real(...)` or `abs(...)` under `subject_to`"
        raise InputError(f"complex numbers cannot be `{min(ordered)}`", span, hint)
    if "symmetric" in kind.attributes and "hermitian" not in kind.attributes:
        hint = "write `hermitian`; for X = X.T declare it `complex`, and state that as a constraint"
        raise InputError("`complex symmetric` is ambiguous: with conjugates, or without?", span, hint)


def _free_hints(scope: Scope) -> list[str]:
    return [hint for hint in "ijklpqrstuvwabcdefghmnoxyz" if hint not in scope.indices]


def _tree(source: Source) -> Tree | None:
    """Reads the words as a product. In `R^(m x n)` the cross is a comma, and in `R^n_+` the sign is a word."""
    found: list[Token] = []
    signs: list[Token] = []
    raw = list(words(source, None))
    for token, following in zip(raw, [*raw[1:], None], strict=False):
        crossed = token.value == "×" or (
            token.value == "x" and following and following.type in ("NAME", "NUMBER", "OPEN")
        )
        if token.type == "ORDER" and token.value in ("+", "++"):
            signs.append(Token("NAME", token.value, token.start, token.end))
        elif crossed and found and found[-1].type in ENDS_OPERAND:
            found.append(Token("COMMA", ",", token.start, token.end))
        elif token.type == "NAME" and [own.value.lower() for own in found[-2:]] == ["non", "-"]:
            found[-2:] = [Token("NAME", "non" + token.value, found[-2].start, token.end)]
        elif token.value.lower() in _AFTER_POSITIVE and found and found[-1].value.lower() == "positive":
            found[-1] = Token("NAME", _AFTER_POSITIVE[token.value.lower()], found[-1].start, token.end)
        elif token.type == "RELATION":
            raise InputError("a declaration cannot hold a relation", source.span(token.start, token.end), _USAGE)
        elif token.type != "IN" or found:
            found.append(token)
    return parse_line(source, _VOCABULARY, found + signs) if found else None


def _items(tree: Tree | None) -> Iterator[Tree]:
    waiting = [tree] if tree else []
    while waiting:
        item = waiting.pop()
        if isinstance(item, Binary) and item.operator == " ":
            waiting += (item.right, item.left)
        elif isinstance(item, Listed):
            waiting += reversed(item.items)
        else:
            yield item


def _kind(tree: Tree | None, scope: Scope) -> _Words:
    kind = _Words()
    for item in _items(tree):
        word = item.text.lower() if isinstance(item, Name) else item.function.lower() if isinstance(item, Apply) else ""
        if isinstance(item, Name) and word in ("+", "++"):
            on_matrices = not kind.attributes.isdisjoint(("symmetric", "hermitian"))
            kind.attributes.add((("nonnegative", "positive"), ("psd", "pd"))[on_matrices][len(word) - 1])
        elif isinstance(item, Name) and word in (*ATTRIBUTES, *COMPLEX_ATTRIBUTES, *_NO_ATTRIBUTE):
            kind.attributes |= {word} - {*_NO_ATTRIBUTE}
        elif isinstance(item, Apply) and word == "member":
            check_count(item, 1, 1, "`member(n)`")
            kind.member_of = size_of(item.arguments[0], scope).body
        else:
            sizes = _shape(item, word, kind)
            if kind.sizes is not None:
                raise InputError("this is a second shape", item.span, "keep one of them")
            kind.sizes = [size_of(size, scope).body for size in sizes]
    return kind


def _shape(item: Tree, word: str, kind: _Words) -> tuple[Tree, ...]:
    kind.attributes |= {"complex"} if item == Name("C") else set()
    if item in (Name("R"), Name("C")) or (isinstance(item, Name) and word == "scalar"):
        return ()
    if isinstance(item, Apply) and word in ("vector", "matrix"):
        count = 1 + (word == "matrix")
        check_count(item, count, count, "`vector(n)` or `matrix(m, n)`; more indices make a family, as in `x[i in n]`")
        return item.arguments
    if isinstance(item, Binary) and item.operator == "^" and isinstance(item.left, Name) and item.left.text in _SPACES:
        return _space(item, kind)
    base = item.base if isinstance(item, Subscript) else item
    word = base.text.lower() if isinstance(base, Name) else word
    if word in _SHAPES:
        raise InputError(f"`{typed(item)}` is not a whole shape", item.span, f"write {_SHAPES[word]}")
    if word in _OWN_SECTION:
        raise InputError(f"`{word}` does not declare a number", item.span, f"move it under `{_OWN_SECTION[word]}`")
    hint = (
        suggestion(OTHER_ATTRIBUTES.get(word, word), (*ATTRIBUTES, *COMPLEX_ATTRIBUTES, *_SHAPES, "real", "member"))
        if word
        else ""
    )
    if isinstance(item, Name) and len(word) == 1:
        hint = f"a size goes inside a shape, as in `vector({item.text})`; another name for a value goes under `where`"
    elif not word or word in function_names():
        hint = hint or "a constant is a plain number or a list of them; an expression goes under `where`"
    known = f"the shapes are {', '.join(_SHAPES.values())}; the attributes are {', '.join(ATTRIBUTES)} and member(n)"
    raise InputError(f"`{typed(item)}` is an unknown attribute or shape", item.span, hint or known)


def _space(item: Binary, kind: _Words) -> tuple[Tree, ...]:
    """R^n, R^(m x n), Z^n, or the symmetric matrices S^n."""
    sizes = item.right.items if isinstance(item.right, Listed) else (item.right,)
    only, spelling = sizes[0], typed(item.right)
    is_product = isinstance(only, Binary) and only.operator in ("*", " ") and not spelling[:1].isdigit()
    if len(sizes) > 2 or (len(sizes) == 1 and (is_product or re.fullmatch(r"\w\d*x\w\d*", spelling))):
        hint = "write `R^(m x n)` with spaces or `matrix(m, n)` for a matrix, and `vector(m*n)` for a vector"
        raise InputError(f"the shape `{typed(item)}` is ambiguous", item.span, hint)
    assert isinstance(item.left, Name)
    kind.attributes.update(_SPACES[item.left.text])
    return sizes * 2 if item.left.text in "SH" and len(sizes) == 1 else sizes


def _set(key: Key, family: Domain, tree: Tree | None, scope: Scope) -> Symbol:
    word = tree.function.lower() if isinstance(tree, Apply) else ""
    if not isinstance(tree, Apply) or word not in ("subset", "cone"):
        hint = "write `subset(n)`, `subset(V, V)`, `cone(m)` or `convex set(n)`; a size or a range needs no declaration"
        raise InputError(
            f"`{key.name}` is not declared as a subset or a cone or a convex set", tree.span if tree else key.span, hint
        )
    if word == "cone":
        check_count(tree, 1, 1, "`cone(m)`")
        if key.clauses:
            hint = "declare it a `convex set(m)`: the support function of a cone is the indicator of its polar"
            raise InputError("an abstract cone cannot have indices", key.span, hint)
        return Symbol(key.name, "cone", Domain.of_shape(size_of(tree.arguments[0], scope).body), span=key.span)
    members, hints = Domain(), _free_hints(scope)
    for argument in tree.arguments:
        over = index_set(argument, scope)
        limits.check_indices(len(family.indices) + len(members.indices) + over.arity, tree.span)
        members *= over.domain(hints[len(members.indices) :][: over.arity])
    return Symbol(key.name, "set", family * members.with_rank(len(members.indices)), span=key.span)


def _convex_set(section: str, key: Key, family: Domain, adjectives: list[Tree], tree: Apply, scope: Scope) -> Symbol:
    if section != "sets":
        raise InputError(f"`{key.name}` is a set", tree.span, "move it under `sets`")
    said = {typed(word).lower() for word in adjectives}
    if said - {"closed", "nonempty"} != {"convex"}:
        hint = "write `convex set(n)`, or `subset(n)` for a set of indices"
        raise InputError("an abstract set is closed and convex, and no more is known of it", tree.span, hint)
    check_count(tree, 1, 2, "`convex set(n)`, or `convex set(m, n)` for one of matrices")
    first = tree.arguments[0]
    is_shape = re.match(r"(scalar|real)$|(vector|matrix)\(|[Rℝ]\W", typed(first)) and not tree.arguments[1:]
    sizes = _argument_sizes(first, scope) if is_shape else [size_of(size, scope).body for size in tree.arguments]
    domain = family * Domain.of_shape(*sizes, hints=_free_hints(scope))
    return Symbol(key.name, "function", domain, Kind(mapping="set"), span=key.span)


def _function(key: Key, family: Domain, tree: Tree | None, scope: Scope) -> Symbol:
    word = tree.function.lower() if isinstance(tree, Apply) else ""
    if not isinstance(tree, Apply) or word not in FUNCTION_KINDS:
        hint = f"write as in `convex(vector(n))` or `convex(scalar)`; the kinds are {', '.join(FUNCTION_KINDS)}"
        message = f"the function `{key.name}` needs a kind and the shape of its argument"
        raise InputError(message, tree.span if tree else key.span, hint)
    check_count(tree, 1, 1, f"`{word}(vector(n))`, and stack several arguments as `[x, y]`")
    domain = family * Domain.of_shape(*_argument_sizes(tree.arguments[0], scope), hints=_free_hints(scope))
    return Symbol(key.name, "function", domain, Kind.of(word), span=key.span)


def _argument_sizes(tree: Tree, scope: Scope) -> list[Expr]:
    kind = _kind(tree, scope)
    if kind.attributes - {"symmetric"} or kind.member_of is not None:
        raise InputError("the argument of a function has only a shape", tree.span, "remove the attributes")
    return kind.sizes or []


def abbreviate(key: Key, tree: Tree, scope: Scope) -> Symbol:
    family = loop(key.clauses, key.condition, scope)
    value = family.scope.value(tree)
    if value.row:
        # Every symbol is a column: this one is defined as the transpose, and transposed back wherever it is used.
        scope.context.names.rows.add(key.name)
    body = family.scope.finished(value.body.conj() if value.row else value.body, value.domain, tree.span, copies=0)
    domain, written = family.domain * value.domain, value.transpose if value.row else value.tree
    return Symbol(key.name, "abbreviation", domain, definition=body, written=written, span=key.span)
