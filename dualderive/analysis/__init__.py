"""The normal form: paper spellings recognised, and curvature proved."""

from dualderive.analysis.curvature import curvature, is_convex
from dualderive.analysis.normalise import implicit_domains, normal_form, normalise

__all__ = ["curvature", "implicit_domains", "is_convex", "normal_form", "normalise"]
