"""Reads problem files: YAML, then the grammar, then shapes and indices. The result is literal."""

from dualderive.parse.entry_points import (
    mapping_text,
    parse_function,
    parse_mapping,
    parse_problem,
    parse_tree,
    parse_value,
)

__all__ = ["mapping_text", "parse_function", "parse_mapping", "parse_problem", "parse_tree", "parse_value"]
