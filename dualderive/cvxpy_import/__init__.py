"""A CVXPY model, written as a problem file's mapping with its data."""

from dualderive.cvxpy_import.document import import_model

__all__ = ["import_model"]
