"""Checks a derivation's records in exact arithmetic. docs/proofs.md says what it trusts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from dualderive.expr import Expr, Symbol
from dualderive.model import Derivation, Problem

__all__ = ["Proof", "check_derivation", "check_equivalence"]


@dataclass(frozen=True)
class Proof:
    """If it is not proved: the first step that could not be checked, and why."""

    proved: bool
    step: str = ""
    reason: str = ""


def check_derivation(derivation: Derivation, printed: Problem) -> Proof:
    """Whether `printed`, the dual's file as read with the primal to inherit from, is the Lagrange dual."""
    return Proof(False, "normal form", "the kernel has no check for this step")


def check_equivalence(
    first: Problem, second: Problem, first_in_second: Mapping[Symbol, Expr], second_in_first: Mapping[Symbol, Expr]
) -> Proof:
    """Whether each map takes a feasible point to a feasible point of the other problem that is at least as good."""
    return Proof(False, "change of variables", "the kernel has no check for this step")
