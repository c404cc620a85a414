"""Solves a conic program in numbers, and believes a solver only as far as its answer can be checked."""
