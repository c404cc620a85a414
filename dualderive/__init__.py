"""Lagrange duals of optimisation problems with symbolic sizes and data."""
