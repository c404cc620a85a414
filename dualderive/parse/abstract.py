"""Uses of abstract functions and sets, alone or as members of a family."""

from __future__ import annotations

from dualderive.errors import InputError
from dualderive.expr import ZERO, Expr, Symbol
from dualderive.functions.abstract import apply_abstract, starred
from dualderive.parse.brackets import by_entry
from dualderive.parse.complex_numbers import as_real
from dualderive.parse.indexing import family_member
from dualderive.parse.linear_calls import applied, check_count
from dualderive.parse.lookup import named
from dualderive.parse.scope import Context, Names, Scope
from dualderive.parse.source import typed
from dualderive.parse.values import Value, same_shape
from dualderive.syntax import Apply, ApplyMember, For, Name, Subscript, Tree
from dualderive.trees import names_in

_NOUNS = {"norm": "a norm", "set": "a set"}
_DECLARE = "declare it as in `f: convex(vector(n))` or `N: norm(vector(n))`, or under `sets` as in `X: convex set(n)`"


def abstract_call(symbol: Symbol, tree: Apply, scope: Scope) -> Value:
    if symbol.kind.mapping == "set":
        hint = f"write `x in {symbol.name}`, `indicator(x in {symbol.name})` or `support({symbol.name}, y)`"
        raise InputError(f"`{symbol.name}` is a set, not a function", tree.span, hint)
    check_count(tree, 1, 1, f"`{symbol.name}(x)`, or `{symbol.name}([x, y])` for a stacked vector")
    name: Tree = Name(symbol.name, span=tree.span)
    name = Subscript(name, tree.indices, span=tree.span) if isinstance(tree, ApplyMember) else name
    name, argument, value = applied_to(symbol, name, tree.arguments[0], scope)
    if isinstance(name, Subscript):
        return Value(ApplyMember(symbol.name, (argument,), name.indices, span=tree.span), value)
    return Value(applied(tree, argument), value)


def abstract_dual(tree: Apply, scope: Scope) -> Value:
    """A conjugate, a dual norm or a support function."""
    check_count(tree, 2, 2, f"`{tree.function}(f, v)`, with the abstract name first")
    name = tree.arguments[0]
    symbol = named(name, scope)
    if symbol is None and tree.function == "conjugate" and not isinstance(name, Name | Subscript):
        return _conjugate_of_formula(tree, scope)
    if symbol is None or symbol.role != "function":
        raise InputError(f"`{typed(name)}` is not an abstract function or set", name.span, _DECLARE)
    if (right := starred(symbol).written) != tree.function:
        kind, usage = symbol.kind.mapping, f"`{right}({typed(name)}, v)"
        hint = f"its conjugate is 0 where {usage} <= 1`" if kind == "norm" else f"write {usage}`"
        what = _NOUNS.get(kind, "not a norm or a set")
        raise InputError(f"`{symbol.name}` is {what}", name.span, hint)
    name, argument, value = applied_to(symbol, name, tree.arguments[1], scope, dual=True)
    return Value(applied(tree, name, argument), value)


def _conjugate_of_formula(tree: Apply, scope: Scope) -> Value:
    """The formula's one name is its own variable, whatever else has that name."""
    from dualderive.functions.calculus.standing import conjugate_of

    (formula, slope), context = (tree.arguments[0], scope.value(tree.arguments[1])), scope.context
    if len(letters := set(names_in(formula))) != 1 or slope.rank != 0:
        hint = "write as in `conjugate(u * exp(u), v[i])`, or use the command `dualderive conjugate`"
        raise InputError("the conjugate of a formula in numbers and one name is taken at a scalar", tree.span, hint)
    names = Names(context.names.report)
    names.symbols = {letter: Symbol(letter, "variable") for letter in letters}
    value = Scope(Context(names, context.allowance, context.evaluate, postponed=None)).value(formula)
    if value.rank != 0:
        raise InputError(f"only a scalar has a conjugate, but {value}", formula.span, "add its entries up")
    return Value(applied(tree, value.tree, slope.tree), conjugate_of(value.tree)(slope.body))


def applied_to(symbol: Symbol, name: Tree, tree: Tree, scope: Scope, dual: bool = False) -> tuple[Tree, Tree, Expr]:
    """The plain spellings of the name and of its argument, and the value."""
    name, place = family_member(symbol, name, scope)
    argument = by_entry(tree, scope) if isinstance(tree, For) else scope.value(tree)
    check_declared_shape(symbol, argument, scope, place)
    return name, argument.tree, apply_abstract(symbol, argument.array, place, dual)


def check_declared_shape(symbol: Symbol, value: Value, scope: Scope, place: tuple[Expr, ...] = ()) -> None:
    """Of an abstract function's argument, or of a member of a cone or a set."""
    axes, at = symbol.domain.inner, dict(zip(symbol.domain.outer.indices, place, strict=True))
    as_real(value, f"what `{symbol.name}` takes", scope)
    wanted = Value.over(value.tree, ZERO, axes.substitute(at))
    if not same_shape(wanted, value, scope.facts):
        message = f"`{symbol.name}` is declared for {wanted.kind}, but {value}"
        entrywise = not wanted.rank and symbol.kind.mapping != "set"
        hint = f"apply it to each entry, as in `sum({symbol.name}{'[i]' * bool(place)}(x[i]) for i in n)`"
        raise InputError(message, value.tree.span, hint if entrywise else "check the declarations")
