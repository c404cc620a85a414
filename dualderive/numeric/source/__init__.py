"""Writes expressions in index form as vectorised Python, for NumPy or for CVXPY."""
