"""How one function of the table is spelt, given the text of its arguments."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.errors import Unfinished
from dualderive.expr import Call
from dualderive.functions import Function, function_of
from dualderive.functions.function import RANKS
from dualderive.functions.power import POWER


def cvxpy_form(function: Function, arguments: Sequence[str], scale: str | None = None, axis: str = "") -> str:
    """One call; or many, along the `axis` or entry by entry, if there is no scale."""
    if scale and function.cvxpy_perspective:
        return function.cvxpy_perspective.format(*arguments, t=scale)
    if not function.cvxpy:
        raise Unfinished(f"{function.written or function.name} of a variable cannot be handed to a solver")
    if scale:
        plain = cvxpy_form(function, ["_u", *arguments[1:]])
        return f"perspective(lambda _u: {plain}, {arguments[0]}, {scale}, constraints)"
    form = "cp.sqrt({0})" if function is POWER and arguments[1] == "0.5" else function.cvxpy
    return form.format(*arguments, all=", ".join(arguments), axis=axis)


def numpy_form(call: Call, arguments: Sequence[str], scale: str | None, free_standing: bool) -> str:
    """Any number of calls, along the arguments' leading axes."""
    function = function_of(call)
    if scale:
        plain = numpy_form(call, ["_u", *arguments[1:]], None, free_standing)
        rank, outside = RANKS.get(function.slots[0], 0), "np.inf" if function.shape >= 0 else "-np.inf"
        scale = scale if free_standing else f"lifted({scale}, slack)"
        return f"perspective_value(lambda _u: {plain}, {arguments[0]}, {scale}, {rank}, {outside})"
    if not free_standing:
        return f"applied({function.name!r}, slack, {', '.join(arguments)})"
    return function.in_numpy(arguments, many=bool(call.free) or arguments[0] == "_v")
