"""Reads problem files: YAML, then the grammar, then shapes and indices. The result is literal."""

from dualderive.parse.entry_points import parse_function, parse_mapping, parse_problem, parse_tree, parse_value

__all__ = ["parse_function", "parse_mapping", "parse_problem", "parse_tree", "parse_value"]
