"""The one place that loads YAML: strings with positions, and messages for what YAML does to mathematics."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

import yaml

from dualderive import lazy
from dualderive.errors import InputError, Span
from dualderive.parse import limits
from dualderive.parse.source import Source, shortened

# PyYAML may have been built without libyaml.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_ODD_SPACES = (0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000)
_PLAIN_BLANKS = dict.fromkeys(map(ord, "\r\x85\u2028\u2029"), "\n") | dict.fromkeys(_ODD_SPACES, " ")
_LATER_TABS = lazy.pattern(r"\S.*")  # past the indentation a tab is a space, which only libyaml knows
_UNPRINTABLE = lazy.pattern("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_VALUE = r"""\s*+(?:-\s+)?(?:[^\s|\[*&'"{>!@%`#-][^:]*:\s+)?(.*)"""
_FLOW_SECTION = r"(?i)(su|s\.|st|se|const|var|par|ass|where|latex|keep)[\w. ]*:\s+[\[{]"
_TAKEN_FOR = {
    "|": "a block of text",
    ">": "a block of text",
    "[": "a list",
    "{": "a mapping",
    "*": "an alias",
    "&": "an anchor",
    "!": "a tag",
    "- ": "a list",
    "@": "a reserved sign",
    "%": "a directive",
    "`": "a reserved sign",
}


# A formula that starts with `[` is shown to YAML with another character there, which keeps each column.
_MASK = "\ue000"
_BRACKETED_VALUE = re.compile(r"""(?m)^( *+(?:- +(?=\[)|(?:- +)?[^\W\d][^:#"\n]*: +))(\[.*)""")


def _masked(line: re.Match[str]) -> str:
    """Only where YAML has no reading of its own: `[[x, 0], [0, y]] >> 0` is no list."""
    head, value = line.groups()
    brackets = list(re.finditer(r"[\[\]]", value))
    depths = itertools.accumulate(1 if own[0] == "[" else -1 for own in brackets)
    ends = (own.end() for own, depth in zip(brackets, depths, strict=True) if not depth)
    rest = value[next(ends, len(value)) :].strip() if '"' not in value else ""
    return head + _MASK + value[1:] if rest and rest[0] not in "#,:]}" else line[0]


class _Reader(yaml.reader.Reader):
    def check_printable(self, data: str) -> None:
        """Left to whoever reads the text, and can point at the character."""


def decoded(content: bytes, file: str) -> str:
    """A file's text as YAML reads it: UTF-8, or UTF-16 after a byte-order mark."""
    try:
        return str(_Reader(content).buffer)[:-1].removeprefix("\ufeff")
    except yaml.reader.ReaderError as error:
        before = content[: error.position].decode(error.encoding).removeprefix("\ufeff").split("\n")
        span = Span(file, len(before), len(before[-1]) + 1)
        raise InputError("the file is not UTF-8 or UTF-16 text", span, "save it with the encoding UTF-8") from None


def quoting(value: str) -> str:
    """The hint to quote a value."""
    value = shortened(re.sub(r"\s+#.*", "", value).strip())
    quoted = f'put the value in quotes, as in "{value}"'
    if value[:2] == "- ":
        return f"if the dash is a minus sign, write `-{value[2:].lstrip()}` or {quoted}; if not, remove it"
    others = {"|": ", or write `norm(...)` or `abs(...)`", "*": "; the items of a list start with `- `"}
    return quoted + others.get(value[:1], "")


class YamlText:
    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").translate(_PLAIN_BLANKS)
        self.text = _LATER_TABS.sub(lambda rest: rest[0].replace("\t", " "), self.text) if "\t" in text else self.text
        self.lines = [*self.text.split("\n"), ""]
        self.characters = len(self.text)
        self._masks = False
        self._flow_lines: list[int] = []  # where each `[` or `{` that is still open stands

    def at(self, line: int, column: int, width: int = 1) -> Span:
        line = min(line, len(self.lines) - 1)
        return Span(self.file, line + 1, column + 1, width, self.lines[line])

    def span(self, node: yaml.Node | yaml.Event) -> Span:
        start, end = node.start_mark, node.end_mark
        assert start is not None and end is not None
        last = end.column if end.line == start.line else len(self.lines[start.line])
        return self.at(start.line, start.column, max(1, last - start.column))

    def source(self, node: yaml.ScalarNode) -> Source:
        start, end = ((mark.line, mark.column) for mark in (node.start_mark, node.end_mark))
        return Source(
            node.value.replace(_MASK, "[") if self._masks else node.value,
            self.file,
            self.lines,
            start,
            end,
            node.style or "",
        )

    def events(self) -> Iterator[yaml.Event]:
        """Of a text of any length. Whatever YAML refuses is an `InputError`."""
        if not all(map(str.isprintable, self.lines)) and (odd := _UNPRINTABLE.search(self.text)):
            before = self.text[: odd.start()].split("\n")
            message = f"the file holds the control character U+{ord(odd.group()):04X}"
            raise InputError(message, self.at(len(before) - 1, len(before[-1])), "save it as plain UTF-8 text")
        try:
            yield from yaml.parse(self.text, _LOADER)
        except yaml.MarkedYAMLError as error:
            raise self._explained(error) from None

    def compose(self) -> yaml.Node | None:
        """The nodes of a problem file."""
        if self.characters > limits.MOST_CHARACTERS:
            raise limits.too_long(Span(self.file, 1, 1))
        masked = self.text if _MASK in self.text else _BRACKETED_VALUE.sub(_masked, self.text)
        self.text, self._masks = masked, masked != self.text
        self._survey()
        try:
            root: yaml.Node | None = yaml.compose(self.text, _LOADER)
        except yaml.MarkedYAMLError as error:
            raise self._explained(error) from None
        return root

    def _survey(self) -> None:
        """Refuses what would exhaust the composer or whoever walks its nodes, and text that YAML would swallow."""
        sizes: dict[str, int] = {}
        unused: dict[str, yaml.Event] = {}
        opened: list[tuple[str | None, int]] = []
        size = 0
        for count, event in enumerate(self.events()):
            if count > limits.MOST_VALUES:
                raise limits.too_many("values in this file", limits.MOST_VALUES, self.span(event))
            if isinstance(event, yaml.CollectionEndEvent):
                anchor, start = opened.pop()
                del self._flow_lines[-1:]
                if anchor:
                    sizes[anchor] = size - start
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in sizes:
                    raise self._taken_for(self.span(event))
                unused.pop(event.anchor, None)
                size += sizes[event.anchor]
                if size > limits.MOST_CHARACTERS:
                    raise limits.too_long(self.span(event), "with its aliases written out, the file")
            elif isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
                if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
                    raise self._taken_for(self.span(event))
                if event.anchor:
                    unused[event.anchor] = event
                if isinstance(event, yaml.ScalarEvent):
                    size += len(event.value) + 8
                    if event.anchor:
                        sizes[event.anchor] = len(event.value) + 8
                    continue
                opened.append((event.anchor, size))
                size += 8
                self._flow_lines += [self.span(event).line - 1] if event.flow_style else []
                if len(opened) > limits.DEEPEST_BRACKETS:
                    raise limits.too_deep(self.span(event))
        for event in unused.values():
            raise self._taken_for(self.span(event))

    def _taken_for(self, span: Span) -> InputError:
        value = span.source_line[span.column - 1 :]
        start = next((start for start in _TAKEN_FOR if value.startswith(start)), "&")
        return InputError(
            f"YAML takes a value that starts with `{start}` for {_TAKEN_FOR[start]}", span, quoting(value)
        )

    def _explained(self, error: yaml.MarkedYAMLError) -> InputError:
        mark = error.problem_mark or error.context_mark
        assert mark is not None
        problem, context = error.problem or "", error.context or ""
        began = error.context_mark or mark
        span, line = self.at(mark.line, mark.column), self.lines[min(mark.line, len(self.lines) - 1)]
        if "\t" in line[: len(line) - len(line.lstrip())] or line[mark.column : mark.column + 1] == "\t":
            return InputError("YAML does not allow a tab here", span, "indent with spaces")
        if fences := [number for number, own in enumerate(self.lines) if own.startswith("```")]:
            return InputError("this line is a Markdown code fence, not YAML", self.at(fences[0], 0, 3), "remove it")
        if "document" in problem and line.startswith("---"):
            return InputError("a second YAML document starts here", span, "keep one problem in a file")
        if "escape" in problem or "hexdecimal" in problem:
            return InputError("in double quotes YAML takes `\\` for an escape", span, "use single quotes, or none")
        suspects = [*self._flow_lines[:1], *[began.line] * ("flow" in context or "quoted" in context), mark.line]
        for number in dict.fromkeys(suspects):
            if found := self._misread_value(min(number, len(self.lines) - 1), span, problem):
                return found
        if "quoted scalar" in context:
            hint = "close it; a value with a transpose needs double quotes, or none"
            return InputError("this quote is never closed", self.at(began.line, began.column), hint)
        above = next((own for own in reversed(self.lines[: mark.line]) if own.strip()), "")
        if re.search(r"(?:^|\s)#", above) and re.fullmatch(r"\s+(?!- )[^:]*", line) and "simple key" not in context:
            hint = "move the comment to the value's last line, or above its key"
            return InputError("a comment ends a value in YAML, so this line cannot continue it", span, hint)
        if "simple key" in context:
            hint = "write `name: value` with a space after the colon, or indent a line that continues the one above"
            return InputError("YAML expects a key and a colon here", self.at(began.line, began.column), hint)
        if "mapping values" in problem:
            message = "this key is indented as if it went on with the value above"
            return InputError(message, span, "indent it like the other keys of its section")
        hint = "indent the entries of one section alike, each as `name: value` or each as `- item`"
        causes = {
            "block mapping": "this line does not line up with the keys above it, or is a list item among them",
            "block collection": "this line does not line up with the list items above it, or lacks their `- `",
        }
        cause = next((causes[sign] for sign in causes if sign in context), f"this is not valid YAML: {problem}")
        return InputError(cause, span, hint)

    def _misread_value(self, number: int, fault: Span, problem: str) -> InputError | None:
        """If the value on a line of the file explains why YAML stopped at `fault`."""
        line = self.lines[number]
        match = re.match(_VALUE, line)
        assert match is not None
        value, column = match[1], match.start(1)
        within = fault.line == number + 1 and fault.column > column + 1
        if re.match(_FLOW_SECTION, line):
            message = "inside `[...]` or `{...}` YAML takes brackets and commas for its own"
            hint = "write one item to a line, or put each item in quotes"
            return InputError(message, self.at(number, column, len(value)), hint)
        if column and value.startswith(tuple(_TAKEN_FOR)) and not re.fullmatch(r"[|>][-+]?\s*(#.*)?", value):
            return self._taken_for(self.at(number, column, len(value)))
        if value[:1] in ("'", '"') and within:
            hint = "put the whole value in double quotes: inside single ones a transpose ends it"
            return InputError("the quotes end before the value does", fault, hint)
        if ("mapping values" in problem and within and ":" in line[:column]) or re.search(r"[\[,]\s*:\s", line):
            hint = quoting(value) if ":" in line[:column] and "[" not in line[:column] else "leave out that space"
            return InputError("YAML takes `: ` inside a value for the start of a mapping", fault, hint)
        return None
