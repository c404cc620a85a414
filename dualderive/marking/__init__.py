"""Proofs of derived duals, and the marking of claimed ones by their structure. It needs no numeric library."""

from dualderive.marking.claim import Claim, Correspondence, Mark, Repair
from dualderive.marking.marker import Marker, read_back
from dualderive.marking.narrowing import narrowings

__all__ = ["Claim", "Correspondence", "Mark", "Marker", "Repair", "narrowings", "read_back"]
