"""Checks a model file's dual, as it is written, by solving both."""

from __future__ import annotations

import math
from dataclasses import replace

from dualderive.check.report import Finding, Report, Trial, Verdict
from dualderive.model import Convention
from dualderive.modelfile.files import read_bytes, written
from dualderive.modelfile.matrix import Matrix
from dualderive.modelfile.solving import solve
from dualderive.numeric.solution import extended_value

_AGREEMENT = 1e-5


def checked(proof: Report, matrix: Matrix, convention: Convention, solved: bool) -> Report:
    """`proof` is the report on its relaxation, without samples."""
    report = _with_instance(proof, matrix.relaxed, convention) if solved else proof
    if matrix.whole is None:
        return report
    verdict = "weak" if report.verdict == "strong" else report.verdict
    return replace(report, verdict=verdict, reason=f"{matrix.relaxation_note} For the relaxation, {report.reason}")


def _with_instance(proof: Report, matrix: Matrix, convention: Convention) -> Report:
    sides = matrix, read_bytes(written(matrix.dual(convention), "mps").encode(), ".mps", "<dual>")
    primal, dual = found = [solve(own) for own in sides]
    p, d = (extended_value(own, side.sign) for side, own in zip(sides, found, strict=True))
    verdict: Verdict
    if p is None or d is None:
        verdict, reason = "inconclusive", f"a solver failed: {primal.reason or dual.reason}."
    elif primal.status == dual.status == "infeasible":
        verdict, reason = "weak", "neither the primal nor its dual has a feasible point."
    elif math.isclose(p, d, rel_tol=_AGREEMENT, abs_tol=10 * (primal.error + dual.error)):
        verdict, reason = "strong", "the dual, written as a file and read back, has the primal's optimal value."
    else:
        verdict, reason = "inconclusive", "the solvers' values for the primal and its dual are apart."
    first, second = (own.status if own.status in ("optimal", "infeasible", "unbounded") else "unknown" for own in found)
    checks = {"optimal_values": Finding("unclear" if verdict == "inconclusive" else "passed")}
    trial = Trial(
        {}, {"rows": matrix.shape[0], "columns": matrix.shape[1]}, verdict, p, d, first, second, checks=checks
    )
    basis = "proof and samples" if proof.proof == "proved" and verdict != "inconclusive" else "samples"
    return replace(proof, verdict=verdict, reason=reason, instances=(trial,), basis=basis)  # type: ignore[arg-type]
