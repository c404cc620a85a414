"""A claimed dual's file, and copies of it with one entry changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from dualderive.errors import Span
from dualderive.model import Problem
from dualderive.parse import parse_problem
from dualderive.parse.yaml_text import YamlText, dumped


@dataclass(frozen=True, eq=False)
class Entry:
    """A text in the file, with the key that it stands under."""

    key: yaml.Node
    node: yaml.ScalarNode

    @property
    def text(self) -> str:
        return " ".join(self.node.value.split())

    @property
    def place(self) -> tuple[int, int]:
        return self.node.start_mark.line + 1, self.node.start_mark.column + 1


class Claim:
    def __init__(self, text: str, file: str, primal: Problem) -> None:
        self.text, self.file, self.primal = text, file, primal
        self.problem = parse_problem(text, file, inherit=primal)
        root: Any = YamlText(text, file).compose()
        self._root: yaml.MappingNode = root
        self._entries = list(_entries(self._root, self._root))

    def entries(self, spans: Iterable[Span | None]) -> list[Entry]:
        """Those, with their keys, in which the spans start."""
        places = [(span.line - 1, span.column - 1) for span in spans if span and span.file == self.file]

        def holds(node: yaml.Node) -> bool:
            start, end = ((mark.line, mark.column) for mark in (node.start_mark, node.end_mark))
            return any(start <= place < end for place in places)

        return [entry for entry in self._entries if holds(entry.node) or holds(entry.key)]

    def edited(self, texts: Mapping[yaml.Node, str], constraint: str = "") -> Problem:
        """With other texts in those nodes, and with one more constraint."""
        listed = [entry.node for entry in self.entries(c.span for c in self.problem.constraints)]

        def rebuilt(node: yaml.Node) -> object:
            if isinstance(node, yaml.MappingNode):
                return {rebuilt(key): rebuilt(value) for key, value in node.value}
            return (
                list(map(rebuilt, node.value)) if isinstance(node, yaml.SequenceNode) else texts.get(node, node.value)
            )

        document = rebuilt(self._root)
        assert isinstance(document, dict)
        if constraint:
            sections = (k.value for k, value in self._root.value if any(e.node in listed for e in _entries(k, value)))
            own = document.get(key := next(sections, "subject_to")) or []
            own = [{name: text} for name, text in own.items()] if isinstance(own, dict) else own
            document[key] = [*(own if isinstance(own, list) else [own]), constraint]
        return parse_problem(dumped(document), self.file, inherit=self.primal)


def _entries(key: yaml.Node, node: yaml.Node) -> Iterator[Entry]:
    if isinstance(node, yaml.ScalarNode):
        yield Entry(key, node)
    elif isinstance(node, yaml.MappingNode):
        yield from (entry for own, value in node.value for entry in _entries(own, value))
    else:
        yield from (entry for item in node.value for entry in _entries(key, item))
