"""Numerical checks of a derivation, or of a dual that a user claims."""

from dualderive.check.plotting import plot
from dualderive.check.report import Finding, Repair, Report, Trial
from dualderive.check.verification import verify

__all__ = ["Finding", "Repair", "Report", "Trial", "plot", "verify"]
