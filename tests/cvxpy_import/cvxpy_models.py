"""Small CVXPY models: each function, at arguments of every shape, sign and curvature."""

import contextlib
import warnings

import cvxpy as cp
import numpy as np
from scipy import sparse

SHAPES = [(), (1,), (3,), (3, 1), (1, 3), (1, 1), (2, 3), (3, 3)]
AXES = [{}, {"axis": 0}, {"axis": 1}, {"axis": -1, "keepdims": True}, {"axis": (0, 1)}]


def ramp(*shape):
    return np.cos(1.0 + 2 * np.arange(np.prod(shape, dtype=int))).reshape(shape)


def definite(n):
    return ramp(n, n) @ ramp(n, n).T + np.eye(n)


def scale():
    return cp.Variable(nonneg=True)


def free(shape=()):
    return cp.Variable(shape)


# How the argument is made from a variable's shape.
ARGUMENTS = {
    "free": free,
    "nonnegative": lambda shape: cp.Variable(shape, nonneg=True),
    "nonpositive": lambda shape: cp.Variable(shape, nonpos=True),
    "symmetric": lambda shape: cp.Variable(shape, symmetric=True),
    "shifted": lambda shape: cp.multiply(ramp(*shape), cp.Variable(shape, nonneg=True)) - ramp(*shape) + 0.2,
    "convex": lambda shape: cp.abs(free(shape)) - 1,
    "convex and nonnegative": lambda shape: cp.abs(free(shape)),
    "concave": lambda shape: cp.log(free(shape)),
    "concave and nonpositive": lambda shape: -cp.square(free(shape)),
    "parameter": lambda shape: cp.Parameter(shape, value=ramp(*shape) - 0.6),
    "positive parameter": lambda shape: cp.Parameter(shape, pos=True, value=ramp(*shape) + 1.5),
}

_UNARY = """abs entr exp log log1p logistic neg pos inv_pos sqrt square xexp huber loggamma log_normcdf conj real imag
transpose diag upper_tri trace tv diff geo_mean harmonic_mean inv_prod lambda_max lambda_min log_det tr_inv sigma_max
normNuc von_neumann_entr mixed_norm squeeze vec_to_upper_tri nonneg_wrap psd_wrap symmetric_wrap"""
_ALONG_AN_AXIS = "sum mean max min norm1 norm_inf log_sum_exp sum_squares cumsum cummax ptp std var geo_mean diff"
_BINARY = "maximum minimum rel_entr kl_div multiply matmul vdot outer kron convolve quad_over_lin matrix_frac dotsort"
_JOINING = "hstack vstack concatenate stack"

FUNCTIONS = {name: getattr(cp, name) for name in _UNARY.split() if hasattr(cp, name)}
for axis in AXES:
    for name in _ALONG_AN_AXIS.split():
        FUNCTIONS[f"{name} {axis}"] = lambda e, name=name, axis=axis: getattr(cp, name)(e, **axis)
    for p in (1, 2, 3, "inf", "fro", "nuc"):
        FUNCTIONS[f"norm {p} {axis}"] = lambda e, p=p, axis=axis: cp.norm(e, p, **axis)
    for k in (1, 1.5, 2, 20):
        FUNCTIONS[f"sum_largest {k} {axis}"] = lambda e, k=k, axis=axis: cp.sum_largest(e, k, **axis)
    FUNCTIONS[f"quad_over_lin {axis}"] = lambda e, axis=axis: cp.quad_over_lin(e, free(), **axis)
for approx in (True, False):
    for p in (-2, -1, -0.5, 0, 1 / 3, 0.5, 1, 1.5, 2, 3, np.pi, 4, 6):
        FUNCTIONS[f"power {p} {approx}"] = lambda e, p=p, approx=approx: cp.power(e, p, approx=approx)
    for p in (-1, 0.5, 1.5):
        FUNCTIONS[f"pnorm {p} {approx}"] = lambda e, p=p, approx=approx: cp.pnorm(e, p, approx=approx)
    FUNCTIONS[f"weighted mean {approx}"] = lambda e, approx=approx: cp.geo_mean(e, [1, 0, 2], approx=approx)
OTHERS = {
    "scalar": lambda e: free(),
    "like": lambda e: free(e.shape),
    "number": lambda e: 0.7,
    "zero": lambda e: 0,
    "array": lambda e: ramp(*e.shape),
    "positive": lambda e: 1.5 + ramp(*e.shape),
    "row": lambda e: 1.5 + ramp(e.shape[-1]),
    "column": lambda e: 1.5 + ramp(e.shape[0], 1),
    "definite": lambda e: definite(e.shape[0]),
    "sparse": lambda e: sparse.csr_array(np.triu(ramp(e.shape[0], e.shape[0]))),
    "matrix": lambda e: free((e.shape[0], e.shape[0])),
}
for label, other in OTHERS.items():
    for name in _BINARY.split():
        FUNCTIONS[f"{name} with {label}"] = lambda e, name=name, other=other: getattr(cp, name)(e, other(e))
        FUNCTIONS[f"{name} after {label}"] = lambda e, name=name, other=other: getattr(cp, name)(other(e), e)
    for name in _JOINING.split():
        FUNCTIONS[f"{name} with {label}"] = lambda e, name=name, other=other: getattr(cp, name)([e, other(e)])
    FUNCTIONS[f"plus {label}"] = lambda e, other=other: e + other(e)
    FUNCTIONS[f"over {label}"] = lambda e, other=other: e / other(e)
for key in np.s_[0, -1, 1:, ::-1, 1:1, [0, 0], [2, 0], None, (0, 1), (..., 0), ([0, 1], [1, 0]), np.s_[:, 1:]]:
    FUNCTIONS[f"index {key}"] = lambda e, key=key: e[key]
for axes in ((0, 1), (1, 0), (-2, -1), (-1, -2), (-1, 0)):
    FUNCTIONS[f"permute_dims {axes}"] = lambda e, axes=axes: cp.permute_dims(e, axes)
for order in "CF":
    FUNCTIONS[f"vec {order}"] = lambda e, order=order: cp.vec(e, order=order)
    FUNCTIONS[f"reshape {order}"] = lambda e, order=order: cp.reshape(e, e.shape[::-1], order=order)
for axis in (0, 1, -1, -2, None):
    FUNCTIONS[f"concatenate {axis}"] = lambda e, axis=axis: cp.concatenate([e, 2 * e], axis=axis)
    FUNCTIONS[f"stack {axis}"] = lambda e, axis=axis: cp.stack([e, 2 * e], axis=axis)
FUNCTIONS |= {
    "sum of nothing": lambda e: cp.sum(e[1:1]) + cp.sum(cp.hstack([e[1:1], e])),
    "diag 1": lambda e: cp.diag(e, 1),
    "diag -1": lambda e: cp.diag(e, -1),
    "bmat": lambda e: cp.bmat([[e, e], [e, 2 * e]]),
    "block": lambda e: cp.block([[e, 2 * e], [3 * e, e]]),
    "broadcast_to": lambda e: cp.broadcast_to(e, (3, 3)),
    "swapaxes": lambda e: cp.swapaxes(e, 0, -1),
    "moveaxis": lambda e: cp.moveaxis(e, [0], [-1]),
    "einsum": lambda e: cp.einsum("ij,j->i", e, ramp(e.shape[1])),
    "partial_trace": lambda e: cp.partial_trace(cp.kron(definite(2), e), [2, e.shape[0]], 0),
    "partial_transpose": lambda e: cp.partial_transpose(cp.kron(ramp(2, 2), e), [2, e.shape[0]], 1),
    "huber 0": lambda e: cp.huber(e, 0),
    "huber by a parameter": lambda e: cp.huber(e, cp.Parameter(nonneg=True, value=0.3)),
    "huber's perspective": lambda e: cp.huber(e, 0.5, t=free()),
    "scalene": lambda e: cp.scalene(e, 2, 0.5),
    "sum_smallest": lambda e: cp.sum_smallest(e, 2),
    "cvar": lambda e: cp.cvar(e, 0.4),
    "lambda_sum_largest": lambda e: cp.lambda_sum_largest(e, 2),
    "lambda_sum_smallest": lambda e: cp.lambda_sum_smallest(e, 2),
    "quad_form": lambda e: cp.quad_form(e, definite(e.size)),
    "negative quad_form": lambda e: cp.quad_form(e, -definite(e.size)),
    "zero quad_form": lambda e: cp.quad_form(e, np.zeros((e.size, e.size))),
    "singular quad_form": lambda e: cp.quad_form(e, np.ones((e.size, e.size))),
    "sparse quad_form": lambda e: cp.quad_form(e, sparse.diags_array(np.arange(e.size) * 1.0).tocsc()),
    "quad_form in a parameter": lambda e: cp.quad_form(e, cp.Parameter((3, 3), PSD=True, value=definite(3))),
    "quad_form in a negative parameter": lambda e: cp.quad_form(e, cp.Parameter((3, 3), NSD=True, value=-definite(3))),
    "quad_form of a constant": lambda e: cp.quad_form(ramp(e.shape[0]), e),
    "cancelled": lambda e: 0 * e + e[0],
    "perspective": lambda e: cp.perspective(cp.sum(cp.exp(e)), scale()),
    "indicator": lambda e: cp.transforms.indicator([e <= 0.1]),
    "suppfunc": lambda e: cp.suppfunc(y := free(e.shape), [cp.norm1(y) <= 1])(e),
}

CONSTRAINTS = {
    "<=": lambda e: e <= ramp(*e.shape),
    ">=": lambda e: e >= 0.3,
    "==": lambda e: e == ramp(e.shape[-1]),
    "partly infinite": lambda e: e <= np.where(ramp(*e.shape) > 0, 0.1, np.inf),
    "infinite": lambda e: e >= -np.inf,
    "empty": lambda e: e[1:1] >= 1,
    "NonNeg": cp.NonNeg,
    "NonPos": cp.NonPos,
    "Zero": cp.Zero,
    ">>": lambda e: e >> definite(e.shape[0]),
    "<<": lambda e: e << 0,
    "SOC": lambda e: cp.SOC(free(), e),
    "SOC of columns": lambda e: cp.SOC(free(e.shape[1]), e),
    "SOC of rows": lambda e: cp.SOC(free(e.shape[0]), e, axis=1),
    "SOC's bound": lambda e: cp.SOC(e, free((2, e.size))),
    "RSOC": lambda e: cp.RSOC(free(), free(), e),
    "RSOC of columns": lambda e: cp.RSOC(free(e.shape[1]), free(e.shape[1]), e),
    "RSOC of rows": lambda e: cp.RSOC(free(e.shape[0]), free(e.shape[0]), e, axis=1),
    "RSOC's bound": lambda e: cp.RSOC(e, np.ones(e.shape), free((2, e.size))),
    "ExpCone": lambda e: cp.ExpCone(e, free(e.shape), free(e.shape)),
    "ExpCone's scale": lambda e: cp.ExpCone(ramp(*e.shape), e, free(e.shape)),
    "PowCone3D": lambda e: cp.PowCone3D(free(e.shape), e, free(e.shape), 0.3),
    "PowCone3D by entry": lambda e: cp.PowCone3D(free(e.shape), free(e.shape), e, 0.5 + 0.4 * ramp(*e.shape)),
    "PowConeND": lambda e: cp.PowConeND(e, free(e.shape[1:]), (w := 2 + ramp(*e.shape)) / w.sum(axis=0)),
    "PowConeND of rows": lambda e: cp.PowConeND(
        e, free(e.shape[0]), (w := 2 + ramp(*e.shape)) / w.sum(axis=1, keepdims=True), axis=1
    ),
    "FiniteSet": lambda e: cp.FiniteSet(e, [-1, 0.5]),
    "RelEntrConeQuad": lambda e: cp.RelEntrConeQuad(e, free(e.shape), free(e.shape), 2, 2),
}


def attributes(shape):
    """Those of a variable, to be tried alone and in pairs."""
    places = np.nonzero(ramp(*shape) > 0) if shape else []
    listed = [
        {name: True}
        for name in ["nonneg", "nonpos", "pos", "neg", "symmetric", "diag", "PSD", "NSD", "boolean", "integer"]
    ]
    listed += [
        {"bounds": [0.2, None]},
        {"bounds": [np.where(ramp(*shape) > 0, -np.inf, -0.3), 0.4 + ramp(*shape) ** 2]},
    ]
    listed += [{"bounds": [cp.Parameter(value=-0.2), cp.Parameter(shape, value=ramp(*shape) ** 2)]}]
    listed += [{"sparsity": places}, {"integer": places}]
    if len(shape) == 2:
        bounds = [sparse.coo_array((np.full(len(places[0]), level), places), shape) for level in (0.3, 0.4)]
        listed += [{"sparsity": places, "bounds": bounds}]
    return listed


def anchored(term, constraints=(), distance=cp.sum_squares, seed=0):
    """Bounded, by the distance of its variables from a point with entries of both signs."""
    random = np.random.default_rng(seed)
    variables = cp.Problem(cp.Minimize(term), constraints).variables()
    pull = sum(distance(v - 1.5 * random.normal(size=v.shape)) for v in variables)
    return cp.Problem(cp.Minimize(term + pull), constraints)


def of_function(name, argument, shape, seed=0):
    value = FUNCTIONS[name](ARGUMENTS[argument](shape))
    weighted = cp.sum(cp.multiply(1.5 + ramp(*value.shape), value)) if value.shape else value
    return anchored((weighted if weighted.is_convex() else -weighted) + cp.abs(free()), seed=seed)


def of_loop(name, argument, shape, seed=0):
    """Like terms that differ in their places and constants, which the import rolls into one sum."""
    whole, terms = ARGUMENTS[argument]((5, *shape)), []
    for k in range(5):
        value = FUNCTIONS[name]((1 + k) * whole[4 - k] + k * ramp(*shape) ** (k + 1))
        terms.append(cp.sum(value if value.is_convex() else -value) / (k + 2))
    return anchored(sum(terms) + cp.abs(free()), seed=seed)


def of_constraint(name, argument, shape, seed=0):
    return anchored(cp.abs(free()), [CONSTRAINTS[name](ARGUMENTS[argument](shape))], seed=seed)


def of_attributes(first, second, shape, seed=0):
    listed = attributes(shape)
    variable = cp.Variable(shape, **listed[first] | listed[second])
    return anchored(cp.sum(variable) / 9, distance=lambda e: cp.sum(cp.abs(e)), seed=seed)


def solved(build, *arguments):
    """The model and its optimal value, or None unless CVXPY can make it and solve it."""
    with contextlib.suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = build(*arguments)
        # CVXPY's quadratic objective loses what is under a quad_form, and it never checks a constant NonPos.
        options = {"solver": "HIGHS"} if model.is_mixed_integer() else {"solver": "CLARABEL", "use_quad_obj": False}
        model.solve(ignore_dpp=True, **options)
        unchecked = any(isinstance(own, cp.NonPos) and not own.variables() for own in model.constraints)
        if not unchecked and model.status == ("optimal" if np.isfinite(model.solution.opt_val) else "infeasible"):
            return model, model.solution.opt_val
    return None
