"""How one function of the table is spelt, given the text of its arguments."""

from __future__ import annotations

from collections.abc import Sequence

from dualderive.errors import Unfinished
from dualderive.expr import Call
from dualderive.functions import Function, function_of
from dualderive.functions.base import Slot
from dualderive.numeric.source.axes import is_regular
from dualderive.prove import Facts

RANKS: dict[Slot, int] = {"list": 1, "vector": 1, "matrix": 2, "square": 2, "symmetric": 2}

# CVXPY's atoms for these take an `axis`.
ALONG_AN_AXIS = frozenset(("norm1", "norm2", "norm_inf", "max", "min", "log_sum_exp"))

# The cones of `runtime.cones`, each a perspective with the scale `{t}`: for many calls at once, then for one.
ENTRYWISE_CONES = {
    "square": "square_over({0}, {t}, {shape}, constraints)",
    "power": "power_perspective({0}, {1}, {t}, {shape}, constraints)",
}
MATRIX_CONES = {
    "log_det": "log_det_perspective({0}, {t}, constraints)",
    "trace_inv": "trace_inv_perspective({0}, {t}, constraints)",
    "trace_sqrtm": "trace_sqrtm({0}, {t}, constraints)",
}

# Functions of parameters in code that stands free. Any other is the value of its CVXPY form.
_NUMPY = {
    "abs": "np.abs({0})",
    "pos": "np.maximum({0}, 0)",
    "exp": "np.exp({0})",
    "log": "np.log({0})",
    "square": "np.square({0})",
    "power": "np.float_power({0}, {1})",
    "odd_power": "np.float_power({0}, {1})",
    "abs_power": "np.float_power(np.abs({0}), {1})",
    "max": "np.max({0}, axis=-1)",
    "min": "np.min({0}, axis=-1)",
    "norm1": "np.linalg.norm({0}, 1, axis=-1)",
    "norm2": "np.linalg.norm({0}, axis=-1)",
    "norm_inf": "np.abs({0}).max(axis=-1, initial=0)",
    "sum_squares": "np.square({0}).sum(axis=-1)",
    "quad_form": "np.vecdot({0}, np.vecdot({1}, np.expand_dims({0}, -2)))",
    "quad_root": "np.linalg.norm(np.vecdot(root({1}), np.expand_dims({0}, -2)), axis=-1)",
    "quad_over_lin": "times(np.square({0}).sum(axis=-1), np.divide(1, {1}))",
    "matrix_frac": "matrix_frac({0}, {1})",
    "kl_div": "cp.kl_div({0}, {1}).value",
    "trace_sqrtm": "np.linalg.trace(sqrtm({0}))",
    "inv": "np.linalg.inv({0})",
    "pinv": "pinv({0})",
    "root": "root({0})",
    "sqrtm": "sqrtm({0})",
    "det": "np.linalg.det({0})",
}
_KEEPING_SMALL_EIGENVALUES = ("pinv", "sqrtm", "root")
_OF_NO_ENTRIES = {
    "max": "np.max(1.0 * ({0}), axis=-1, initial=-np.inf)",
    "min": "np.min(1.0 * ({0}), axis=-1, initial=np.inf)",
}
_SINGLE = {"quad_form": "np.dot({0}, np.dot({1}, {0}))", "norm1": "np.abs({0}).sum()", "norm2": "np.linalg.norm({0})"}

# Functions of a sparse matrix that need only its nonzeros: entry by entry, or along `{axis}`.
SPARSE = {
    "abs": "abs({0})",
    "pos": "{0}.maximum(0)",
    "square": "{0}.power(2)",
    "norm1": "abs({0}).sum(axis={axis})",
    "norm2": "np.sqrt({0}.power(2).sum(axis={axis}))",
    "sum_squares": "{0}.power(2).sum(axis={axis})",
}


def slots_of(call: Call) -> list[Slot]:
    slots = function_of(call).slots
    return [slots[min(k, len(slots) - 1)] for k in range(len(call.arguments))]


def cvxpy_form(function: Function, arguments: Sequence[str], scale: str | None = None) -> str:
    """One call, or if the function works entry by entry and has no scale, many."""
    if function.name in MATRIX_CONES and (scale or not function.cvxpy):
        return MATRIX_CONES[function.name].format(*arguments, t=scale or "1")
    if not function.cvxpy:
        raise Unfinished(f"{function.written or function.name} of a variable cannot be handed to a solver")
    if scale:
        plain = cvxpy_form(function, ["_u", *arguments[1:]])
        return f"perspective(lambda _u: {plain}, {arguments[0]}, {scale}, constraints)"
    form = "cp.sqrt({0})" if function.name == "power" and arguments[1] == "0.5" else function.cvxpy
    return form.replace("'", '"').format(*arguments, all=", ".join(arguments))


def numpy_form(call: Call, arguments: Sequence[str], scale: str | None, free_standing: bool) -> str:
    """Any number of calls, along the arguments' leading axes."""
    function, ranks = function_of(call), [RANKS.get(slot, 0) for slot in slots_of(call)]
    if scale:
        plain = numpy_form(call, ["_u", *arguments[1:]], None, free_standing)
        outside = "np.inf" if function.shape >= 0 else "-np.inf"
        scale = scale if free_standing else f"lifted({scale}, slack)"
        return f"perspective_value(lambda _u: {plain}, {arguments[0]}, {scale}, {ranks[0]}, {outside})"
    if not free_standing and function.name not in _KEEPING_SMALL_EIGENVALUES:
        return f"applied({function.name!r}, slack, {', '.join(arguments)})"
    if function.name in _OF_NO_ENTRIES and not is_regular(call.arguments[0], Facts()):
        return _OF_NO_ENTRIES[function.name].format(*arguments)
    if function.name in _SINGLE and not call.free and arguments[0] != "_v":
        return _SINGLE[function.name].format(*arguments)
    if function.name in _NUMPY:
        return _NUMPY[function.name].format(*arguments)
    names = [f"_{k}" for k in range(len(arguments))]
    constants = [
        f"cp.Constant({n})" if s != "constant" else f"float({n})" for n, s in zip(names, slots_of(call), strict=True)
    ]
    cores = ",".join(f"({','.join(f'{letter}{k}' for letter in 'ab'[:rank])})" for k, rank in enumerate(ranks))
    if set(slots_of(call)) == {"entry"}:
        return f"{cvxpy_form(function, arguments)}.value"
    single = f"lambda {', '.join(names)}: {cvxpy_form(function, constants)}.value"
    return f'np.vectorize({single}, [float], signature="{cores}->()")({", ".join(arguments)})'
