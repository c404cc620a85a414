"""Calls of the table's functions and of abstract ones, with each argument checked against its slot."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from dualderive.errors import InputError
from dualderive.expr import ONE, Array, Call, Domain
from dualderive.expr.linear import symmetric_part
from dualderive.functions import Function
from dualderive.functions.complex import complex_slots, on_complex_data
from dualderive.functions.eigenvalues import takes_eigenvalues
from dualderive.functions.function import Slot
from dualderive.functions.norms import Norm, norm_of_order
from dualderive.functions.of_parameters import MatrixFunction
from dualderive.parse import limits
from dualderive.parse.arithmetic import raised
from dualderive.parse.axes import along_an_axis
from dualderive.parse.brackets import by_entry
from dualderive.parse.catalogue import BuiltIn, built_in, callable_named
from dualderive.parse.complex_numbers import as_real
from dualderive.parse.indexing import loop
from dualderive.parse.linear_calls import applied, check_count, check_entries
from dualderive.parse.lookup import named, unknown_name
from dualderive.parse.scope import Scope
from dualderive.parse.source import typed
from dualderive.parse.values import Value, aligned, equal, mismatch, spelt
from dualderive.prove import is_symmetric
from dualderive.prove.constants import with_values
from dualderive.syntax import Apply, ApplyMember, Compare, For, Keyword, Member, Name, Range, Tree
from dualderive.trees import number

_ORDERS = {"inf": "inf", "infty": "inf", "infinity": "inf", "fro": "fro", "f": "fro", "nuc": "nuc"}
_EXAMPLES = {"entry": "x", "list": "x", "vector": "x", "scalar": "t", "constant": "k"}


def call(tree: Apply, scope: Scope) -> Value:
    limits.check_items(len(tree.arguments), tree.span)
    if by_entries := along_an_axis(tree, scope):
        return scope.value(by_entries)
    for given in tree.arguments:
        if isinstance(given, Compare | Member) and tree.function != "indicator":
            raise _relation_as_argument(tree, given)
    symbol = scope.context.names.find(tree.function, tree.span)
    if symbol and symbol.role == "function":
        from dualderive.parse.abstract import abstract_call

        return abstract_call(symbol, tree, scope)
    if isinstance(tree, ApplyMember):
        raise InputError(f"`{tree.function}` takes no index", tree.span, f"write `{tree.function}(...)`")
    counts = tree.function == "abs" and (subset := named(tree.arguments[0], scope)) and subset.role == "set"
    function = callable_named("size" if counts else tree.function, len(tree.arguments))
    if function is None:
        raise unknown_name(Name(tree.function, span=tree.span), scope)
    tree = Apply(function.written, tree.arguments, span=tree.span)
    if isinstance(function, BuiltIn):
        value: Value = function.read(tree, scope if function.slots == ("entry",) else scope.with_sizing(False))
        return value
    if function.starred:
        from dualderive.parse.abstract import abstract_dual

        return abstract_dual(tree, scope)
    return _norm(tree, scope) if isinstance(function, Norm) else _of_table(function, tree, scope)


@built_in("sqrt", "entry", spellings=("{0} .^ (1/2)",))
def _root(tree: Apply, scope: Scope) -> Value:
    check_count(tree, 1, 1, "`sqrt(x)`")
    base = scope.value(tree.arguments[0])
    return base.like(applied(tree, base.tree), raised(base.body, Fraction(1, 2), tree, scope))


def _relation_as_argument(tree: Apply, argument: Compare | Member) -> InputError:
    is_setting = isinstance(argument, Compare) and argument.relations == ("==",)
    if isinstance(argument, Compare) and not (is_setting and isinstance(argument.operands[-1], Range)):
        hint = "give arguments by position, as in `norm(x, 1)`; only `axis=0` or `axis=1` goes by name, and last"
        hint = hint if is_setting else "check the brackets; a condition follows `for ... if`"
        return InputError(f"`{typed(argument)}` cannot be an argument of `{tree.function}`", argument.span, hint)
    hint = f"write `{tree.function}(x[i] for {typed(argument)})`"
    return InputError(f"the range `{typed(argument)}` must follow the term and a `for`", argument.span, hint)


def _of_table(function: Function, tree: Apply, scope: Scope) -> Value:
    slots, default = function.slots, None if function.default is None else number(function.default)
    usage = f"`{tree.function}({', '.join(_EXAMPLES.get(slot, 'X') for slot in slots)})`".replace("x, x", "x, y")
    check_count(tree, len(slots) - bool(default), None if function.variadic else len(slots), usage)
    trees = (*tree.arguments, default) if default and len(tree.arguments) < len(slots) else tree.arguments
    slots = function.slots_for(len(trees))
    taken: Sequence[Slot] = ("square", *slots[1:]) if takes_eigenvalues(function) else slots
    values = [_argument(own, slot, tree, scope) for own, slot in zip(trees, taken, strict=True)]
    resolved = applied(tree, *(v.tree for v in values[: len(tree.arguments)]))
    if takes_eigenvalues(function):
        from dualderive.functions.calculus.matrix_products import of_similar_matrix

        if (similar := of_similar_matrix(Call(function, tuple(v.array for v in values)), scope.facts)) is not None:
            return Value(resolved, similar)
        if slots[0] == "symmetric":
            check_symmetric(values[0], f"`{tree.function}`", scope)
    if values[0].body.unknown and (hint := getattr(function, "refusal_of_unknowns", "")):
        raise InputError(
            f"`{tree.function}` takes parameters, but `{typed(values[0].tree)}` holds a variable", tree.span, hint
        )
    return _called(function, values, slots, resolved, scope)


def _called(function: Function, values: Sequence[Value], slots: Sequence[Slot], tree: Apply, scope: Scope) -> Value:
    if any(value.body.complex for value in values):
        function = function if values[0].body.unknown or values[0].body.real else on_complex_data(function)
        what, allowed = f"the argument of `{tree.function}`", complex_slots(function)
        values = [own if k in allowed else as_real(own, what, scope) for k, own in enumerate(values)]
    if isinstance(function, MatrixFunction):
        domain, body = function.of(values[0].array).open()
        return Value.over(tree, body, domain)
    sized = [value for value, slot in zip(values, slots, strict=True) if slot in ("vector", "square", "symmetric")]
    for other in sized[1:]:
        if not equal(sized[0].shape[0], other.shape[0], scope.facts):
            raise mismatch(sized[0], other, tree)
    entries = [value for value, slot in zip(values, slots, strict=True) if slot == "entry"]
    leader, bodies = aligned(entries, scope.facts, tree) if entries else (Value(tree, ONE), [])
    bodies.reverse()
    arrays = (Array.of(bodies.pop()) if slot == "entry" else v.array for v, slot in zip(values, slots, strict=True))
    made = Call(function, tuple(arrays))
    if made.complex and slots[0] == "square" and is_symmetric(made.arguments[0], scope.facts):
        axes, body = made.arguments[0].open()  # plainly Hermitian, so that its determinant is real
        made = made.with_arguments([Array.of(symmetric_part(body, *axes.indices), axes), *made.arguments[1:]])
    inside = scope.binding(leader.domain) if leader.domain.indices else scope
    undefined = f"`{typed(tree)}` is not defined"
    for needed in function.requires(made):
        least = {">=": "at least", ">": "more than", "<=": "at most", "<": "less than"}.get(needed.relation, "")
        message = f"{undefined}: `{spelt(needed.left)}` must be {least or needed.relation} {spelt(needed.right)}"
        inside.require(needed, InputError(message, tree.span, f"here `{tree.function}` is {function.summary}"))
    if not made.unknown:
        at_zero = function.is_barrier(made, scope.facts) and not with_values(values[0].body)
        if at_zero or any(inside.refutes(needed) for needed in function.domain(made)):
            hint = f"`{tree.function}` is {function.summary}"
            raise InputError(f"{undefined}: its argument is outside the domain", tree.span, hint)
    return leader.like(tree, function(*made.arguments))


def _argument(tree: Tree, slot: Slot, whole: Apply, scope: Scope) -> Value:
    name = whole.function
    if isinstance(tree, For) and slot == "list":
        own = loop(tree.clauses, tree.condition, scope)
        entry = own.scope.value(tree.body)
        if entry.rank != 0:
            hint = "give the entries an index too, as in `x[i][j] for i in m, j in n`"
            raise InputError(f"`{name}` over an index takes scalars, but {entry}", entry.tree.span, hint)
        return Value(own.around(entry.tree, tree), entry.body, own.domain, None)
    value = by_entry(tree, scope) if isinstance(tree, For) and slot == "vector" else scope.value(tree)
    if slot == "entry":
        return value
    if slot == "list":
        check_entries(value, whole)
        return value
    rank = 0 if slot in ("scalar", "constant") else 1 if slot == "vector" else 2
    if value.rank == 0 and rank:
        value = Value.over(value.tree, value.body, Domain.of_shape(*[ONE] * rank))
    is_square = value.rank == 2 and equal(value.shape[0], value.shape[1], scope.facts)
    if value.rank != rank or (slot in ("square", "symmetric") and not is_square):
        wanted = ("a scalar", "a vector", "a matrix" if slot == "matrix" else f"a {slot} matrix")[rank]
        raise InputError(f"`{name}` needs {wanted} here, but {value}", tree.span, "check its declaration")
    if slot == "constant" and value.body.unknown:
        message = f"`{name}` needs a constant here, but `{typed(tree)}` depends on a variable"
        raise InputError(message, tree.span, "use a number or a parameter")
    if slot == "symmetric":
        check_symmetric(value, f"`{name}`", scope)
    return value


def check_symmetric(value: Value, who: str, scope: Scope) -> None:
    def check() -> None:
        if not is_symmetric(value.array, scope.facts):
            word = "symmetric" if value.body.real else "Hermitian"
            message = f"{who} needs a {word} matrix, and `{typed(value.tree)}` need not be {word}"
            raise InputError(message, value.tree.span, f"declare its matrices `{word.lower()}`, or write `(M + M')/2`")

    scope.context.allowance.check(value.body, value.tree.span)
    scope.context.once_assumed(check)


def _norm(tree: Apply, scope: Scope) -> Value:
    check_count(tree, 1, 2, "`norm(x)` or `norm(x, p)`")
    value = _argument(tree.arguments[0], "list", tree, scope)
    given = tree.arguments[1] if len(tree.arguments) > 1 else None
    word = _order_word(given, scope)
    order = None if given is None or word else _argument(given, "constant", tree, scope)
    known = with_values(order.body).number if order else None
    key = word if word or (order and known is None) else known
    orders = [Keyword(word, span=given.span)] if given and word else [order.tree] if order else []
    resolved = applied(tree, value.tree, *orders)
    function = norm_of_order(key, of_matrix=value.rank == 2)
    if function is None and value.rank == 2:
        x = typed(value.tree)
        entries = f"`max(abs({x}))`" if key == "inf" else f"`sum(abs({x}))`"
        hint = f"write `norm({x}, fro)`, `norm({x}, 2)` (spectral), `norm({x}, nuc)`, or {entries} over the entries"
        raise InputError(f"this norm of a matrix is ambiguous: {value}", tree.span, hint)
    if function is None:
        raise InputError(f"the nuclear norm needs a matrix, but {value}", tree.span, "write `norm(x, 1)` or `norm(x)`")
    if order and function.slots[1:]:
        return _called(function, (value, order), function.slots, resolved, scope)
    return Value(resolved, function(value.array))


def _order_word(tree: Tree | None, scope: Scope) -> str:
    """`inf`, `fro` or `nuc`, unless the name is that of a scalar."""
    if not isinstance(tree, Name | Keyword):
        return ""
    symbol = named(tree, scope)
    is_scalar = isinstance(tree, Name) and (tree.text in scope.indices or (symbol and not symbol.domain.indices))
    return "" if is_scalar else _ORDERS.get(tree.text.lower(), "")
