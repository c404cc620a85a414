"""The normal form: paper spellings recognised, and curvature proved."""

from dualderive.analysis.normalise import normalise

__all__ = ["normalise"]
