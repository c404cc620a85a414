"""Writes dualderive/parse/grammar.json, the LALR table of grammar.lark, so that no run has to build or cache it."""

import json
from pathlib import Path

import lark
from lark.parsers.lalr_analysis import Shift

FOLDER = Path(__file__).parents[1] / "dualderive/parse"
STARTS = ["line", "keys"]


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
            actions[symbol] = order.index(target) if action is Shift else ~parser.rules.index(target)
        states.append(actions)
    ends = {start: [order.index(table.start_states[start]), order.index(table.end_states[start])] for start in STARTS}
    rules = [[rule.origin.name, len(rule.expansion), _method(rule)] for rule in parser.rules]
    rule_lines, state_lines = (
        ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows) for rows in (rules, states)
    )
    return f'{{"starts": {json.dumps(ends)},\n"rules": [\n{rule_lines}],\n"states": [\n{state_lines}]}}\n'


def _method(rule: lark.grammar.Rule) -> str | None:
    """The builder's method, or none for a `?rule` that passes its one part on."""
    return rule.alias or (None if rule.options.expand1 and len(rule.expansion) == 1 else rule.origin.name)


if __name__ == "__main__":
    (FOLDER / "grammar.json").write_text(table_text(), encoding="utf-8")
