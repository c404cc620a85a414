"""The verdict on a derivation, or on a dual that a user claims: from its proof, and from numerical checks."""

from dualderive.check.marks import Marks
from dualderive.check.plotting import plot
from dualderive.check.report import Finding, Report, Trial
from dualderive.check.verification import Verifier, verify

__all__ = ["Finding", "Marks", "Report", "Trial", "Verifier", "plot", "verify"]
