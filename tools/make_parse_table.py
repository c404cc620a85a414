"""Writes dualderive/parse/table.py, the LALR table of grammar.lark, so that no run has to build or cache it."""

from pathlib import Path

import lark
from lark.parsers.lalr_analysis import Shift

FOLDER = Path(__file__).parents[1] / "dualderive/parse"
STARTS = ["line", "keys"]
HEADING = '"""The LALR table of grammar.lark. `make grammar` writes it."""\n\n# fmt: off\n# ruff: noqa: E501\n'


def table_text() -> str:
    """An action is a state to shift to, or ~k to reduce by rule k. States are numbered as a search meets them."""
    parser = lark.Lark((FOLDER / "grammar.lark").read_text(encoding="utf-8"), parser="lalr", start=STARTS)
    table = parser.parse_interactive("", start=STARTS[0]).parser_state.parse_conf.parse_table
    order, states = [table.start_states[start] for start in STARTS], []
    for state in order:
        actions = {}
        for symbol, (action, target) in sorted(table.states[state].items()):
            if action is Shift and target not in order:
                order.append(target)
            actions[str(symbol)] = order.index(target) if action is Shift else ~parser.rules.index(target)
        states.append(actions)
    ends = {start: (order.index(table.start_states[start]), order.index(table.end_states[start])) for start in STARTS}
    rules = [(str(rule.origin.name), len(rule.expansion), _method(rule)) for rule in parser.rules]
    rule_lines, state_lines = ("".join(f"    {row!r},\n" for row in rows) for rows in (rules, states))
    return f"{HEADING}STARTS = {ends}\nRULES = [\n{rule_lines}]\nSTATES = [\n{state_lines}]\n"


def _method(rule: lark.grammar.Rule) -> str | None:
    """The builder's method, or none for a `?rule` that passes its one part on."""
    name = rule.alias or (None if rule.options.expand1 and len(rule.expansion) == 1 else rule.origin.name)
    return name and str(name)


if __name__ == "__main__":
    (FOLDER / "table.py").write_text(table_text(), encoding="utf-8")
