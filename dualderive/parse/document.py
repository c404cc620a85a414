"""The sections of a problem file, with each entry still as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import field
from typing import Literal, TypeAlias

import yaml

from dualderive.errors import InputError, Span
from dualderive.immutable import immutable, mutable
from dualderive.parse import limits
from dualderive.parse.report import Report
from dualderive.parse.source import Source, shortened, suggestion
from dualderive.parse.spelling import plain_name
from dualderive.parse.words import WORD, are_names
from dualderive.parse.yaml_text import YamlText, quoting

DECLARING = ("sets", "parameters", "functions", "variables", "uncertain", "where")
_OF_A_LEVEL = ("variables", "where", "minimize", "maximize", "subject_to", "keep")
_KEYS = tuple(dict.fromkeys((*DECLARING, "title", "assume", *_OF_A_LEVEL, "uncertainty_set", "follower", "latex")))
_DEEPEST_LEVEL = 6
_SPELLINGS = {key.replace("_", ""): key for key in _KEYS} | {
    "min": "minimize",
    "minimise": "minimize",
    "max": "maximize",
    "maximise": "maximize",
    "st": "subject_to",
    "constraints": "subject_to",
}
_OTHER_KEYS = {
    "objective": "write the objective after `minimize:` or `maximize:`",
    "data": "declare the data under `parameters`",
    "given": "declare the data under `parameters`",
    "constants": "give constants under `parameters`",
    "params": "did you mean `parameters`?",
    "vars": "did you mean `variables`?",
    "assumptions": "did you mean `assume`?",
    "suchthat": "did you mean `subject_to`?",
    "name": "did you mean `title`?",
}


def is_quantified(text: str) -> bool:
    """As in `for all u with norm(u) <= 1`."""
    return ("all" in text or "∀" in text) and bool(
        re.search(r"(?s)(?:\bfor\s*all\b|∀).*\b(?:with|such\s+that)\b", text)
    )


@immutable
class Rows:
    """A YAML list where a constant is given."""

    items: tuple[Nested, ...]
    span: Span


Nested: TypeAlias = "Source | Rows"


@immutable
class Entry:
    """A value, with the key that names it."""

    key: Source | None
    value: Source


@immutable
class Declared:
    section: str
    key: Source
    value: Nested | Document | None  # None if it was refused


@mutable
class Document:
    characters: int
    sense: Literal["minimize", "maximize"] = "minimize"
    objective: Source | None = None
    title: str = ""
    declarations: list[Declared] = field(default_factory=list)
    assume: list[Entry] = field(default_factory=list)
    constraints: list[Entry] = field(default_factory=list)
    keep: list[Source] = field(default_factory=list)
    latex: dict[str, str] = field(default_factory=dict)
    uncertainty_set: list[Entry] = field(default_factory=list)
    follower: Document | None = None

    @property
    def is_nested(self) -> bool:
        declared = any(own.section == "uncertain" or isinstance(own.value, Document) for own in self.declarations)
        quantified = any(is_quantified(entry.value.text) for entry in self.constraints)
        return bool(declared or quantified or self.uncertainty_set or self.follower)

    def texts(self) -> Iterator[str]:
        for declared in self.declarations:
            yield from (part.text for part in (declared.key, declared.value) if isinstance(part, Source))
            yield from declared.value.texts() if isinstance(declared.value, Document) else ()
        yield from (entry.value.text for entry in (*self.assume, *self.constraints, *self.uncertainty_set))
        yield from self.follower.texts() if self.follower else ()
        yield self.objective.text if self.objective else ""


def read_document(text: str, file: str, report: Report) -> Document:
    """Raises if the outline is broken, since every complaint about an entry might then follow from that."""
    yaml_text = YamlText(text, file)
    root = yaml_text.compose()
    outline = "a problem needs `minimize:` or `maximize:`, and usually `variables:` and `subject_to:`"
    if root is None or _is_empty(root):
        raise InputError("the file is empty", yaml_text.at(0, 0), outline)
    if not isinstance(root, yaml.MappingNode):
        raise InputError("the file is not a mapping of keys to values", yaml_text.span(root), outline)
    return _Reader(yaml_text, report).read(root)


def _is_empty(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.value.strip() in (("",) if node.style else ("", "~", "null"))


def _is_flow(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and bool(node.flow_style)


def _is_problem(node: yaml.Node) -> bool:
    keys = (key for key, _ in node.value) if isinstance(node, yaml.MappingNode) else ()
    return any(isinstance(key, yaml.ScalarNode) and _folded(key.value) in _SPELLINGS for key in keys)


class _Reader:
    def __init__(self, text: YamlText, report: Report, depth: int = 0) -> None:
        self.text, self.report, self.depth = text, report, depth
        self.document = Document(text.characters)

    def read(self, root: yaml.MappingNode) -> Document:
        seen: dict[str, Span] = {}
        sound = True
        for key, node in root.value:
            before = len(self.report.found)
            with self.report.attempt():
                section, span = self.section_of(key), self.text.span(key)
                slot = "objective" if section in ("minimize", "maximize") else section
                if slot in seen:
                    what = "there is a second objective" if slot == "objective" else f"the key `{section}` is repeated"
                    hint = "keep one `minimize` or `maximize`" if slot == "objective" else "merge the duplicate into it"
                    raise InputError(f"{what}: the first is on line {seen[slot].line}", span, hint)
                seen[slot] = span
                self.section(section, node, span)
            lost_names = len(self.report.found) > before and self.may_declare(key)
            sound = sound and not lost_names
        if "objective" not in seen and not self.report.found:
            hint = "add `minimize:` or `maximize:`; a feasibility problem has `minimize: 0`"
            self.report.add(
                InputError(
                    "the problem has no objective", self.text.span(root.value[0][0] if root.value else root), hint
                )
            )
        if not sound:
            self.report.finish()
        return self.document

    def may_declare(self, key: yaml.Node) -> bool:
        return not isinstance(key, yaml.ScalarNode) or _SPELLINGS.get(_folded(key.value), "sets") in DECLARING

    def section_of(self, key: yaml.Node) -> str:
        word = self.scalar(key, "a key").text
        if section := _SPELLINGS.get(_folded(word)):
            if self.depth and section not in _OF_A_LEVEL:
                hint = f"move it to the top level; here the keys are {', '.join(_OF_A_LEVEL)}"
                raise InputError(f"an inner problem cannot have `{section}`", self.text.span(key), hint)
            return section
        hint = _OTHER_KEYS.get(_folded(word)) or suggestion(word, (*_KEYS, "constraints"))
        hint = hint or f"indent it if it belongs to the section above; the keys are {', '.join(_KEYS)}"
        raise InputError(f"unknown key `{shortened(word)}`", self.text.span(key), hint)

    def section(self, section: str, node: yaml.Node, span: Span) -> None:
        document = self.document
        if section in ("minimize", "maximize"):
            if _is_empty(node):
                raise InputError("the objective is empty", span, "write an expression, or 0 for a feasibility problem")
            document.sense = "minimize" if section == "minimize" else "maximize"
            if isinstance(node, yaml.MappingNode) and not _is_flow(node):
                hint = f"write the expression alone after `{section}:`, and indent no key under it"
                raise InputError("an objective has no name or keys", self.text.span(node.value[0][0]), hint)
            document.objective = self.scalar(node, "the objective")
        elif _is_empty(node):
            return
        elif section == "title":
            document.title = " ".join(self.scalar(node, "the title").text.split())
        elif section in DECLARING:
            document.declarations += [self.declared(section, key, value) for key, value in self.entries(node)]
        elif section == "follower":
            document.follower = self.level(node, "the follower")
        elif section == "keep":
            items = node.value if isinstance(node, yaml.SequenceNode) else [node]
            document.keep = [self.scalar(item, "a constraint's name") for item in items]
        elif section == "latex":
            for key, value in self.entries(node):
                self.latex(key, value)
        else:
            self.refuse_lone_dash(node, span)
            listed = {"assume": document.assume, "uncertainty_set": document.uncertainty_set}
            for key, value in self.entries(node):
                with self.report.attempt():
                    listed.get(section, document.constraints).append(self.statement(key, value))

    def level(self, node: yaml.Node, what: str) -> Document:
        if not isinstance(node, yaml.MappingNode):
            hint = "indent its `variables`, its `minimize` or `maximize` and its `subject_to` under it"
            raise InputError(f"{what} must be a problem", self.text.span(node), hint)
        if self.depth >= _DEEPEST_LEVEL:
            raise limits.too_deep(self.text.span(node), "inner problems", _DEEPEST_LEVEL)
        return _Reader(self.text, self.report, self.depth + 1).read(node)

    def refuse_lone_dash(self, node: yaml.Node, section: Span) -> None:
        """Alone on its line, `-x >= 0` may be a list item that lacks its space."""
        span = self.text.span(node)
        is_plain = isinstance(node, yaml.ScalarNode) and not node.style
        if is_plain and node.value.startswith(("-", "− ", "– ", "— ")) and span.line > section.line:
            rest = shortened(span.source_line[span.column :].strip())
            hint = f"write `- {rest}` if it starts a list item, or `- -{rest}` if it is a minus sign"
            raise InputError("this dash is ambiguous: a list item starts with a hyphen and a space", span, hint)

    def entries(self, node: yaml.Node) -> Iterator[tuple[yaml.Node | None, yaml.Node]]:
        """Of a mapping, of a list whose items may be pairs, or of a lone value."""
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if sum(len(item.value) if isinstance(item, yaml.MappingNode) else 1 for item in items) > limits.MOST_ENTRIES:
            raise limits.too_many("entries in this section", limits.MOST_ENTRIES, self.text.span(node))
        for item in items:
            for key, value in item.value if isinstance(item, yaml.MappingNode) else [(None, item)]:
                if _is_flow(node) or _is_flow(item):
                    self.refuse_split(key, value, last=item is items[-1])
                yield key, value

    def refuse_split(self, key: yaml.Node | None, value: yaml.Node, last: bool) -> None:
        plain = isinstance(value, yaml.ScalarNode) and not value.style
        cut = plain and value.value.count("(") > value.value.count(")") and self.after(value).startswith(",")
        cut = cut or (plain and not last and bool(re.search(r"\sfor\s", value.value)))
        no_colon = key is not None and _is_empty(value) and not self.after(key).startswith(":")
        if cut or no_colon:
            span = self.text.span(key if no_colon and key else value)
            hint = "write one item to a line, or put the item in quotes"
            raise InputError("inside `[...]` or `{...}` YAML splits the text at every comma", span, hint)

    def after(self, node: yaml.Node) -> str:
        return self.text.lines[node.end_mark.line][node.end_mark.column :][:80].lstrip()

    def scalar(self, node: yaml.Node, what: str) -> Source:
        if isinstance(node, yaml.ScalarNode):
            return self.text.source(node)
        span = self.text.span(node)
        value = span.source_line[span.column - 1 :]
        if isinstance(node, yaml.SequenceNode):
            raise InputError(f"YAML takes {what} for a list, since it starts with `{value[:1]}`", span, quoting(value))
        cause = "it starts with `{`" if _is_flow(node) else "it holds `: `"
        raise InputError(f"YAML takes {what} for a mapping, since {cause}", span, quoting(value))

    def declared(self, section: str, key: yaml.Node | None, value: yaml.Node) -> Declared:
        if key is None:
            source = self.scalar(value, "this declaration")
            if section == "where" or not are_names(source.text):
                example = "r: b - A*x" if section == "where" else "x: vector(n)"
                hint = f"write each entry as in `{example}`, with a space after the colon"
                raise InputError(f"the entries of `{section}` need a name, a colon and a value", source.whole, hint)
            return Declared(section, source, source.emptied())
        name = self.scalar(key, "this name")
        if len(name.text) > 3 and _SPELLINGS.get(_folded(name.text)) in ("minimize", "maximize", "subject_to"):
            raise InputError(f"the key `{name.text}` is indented under `{section}`", name.whole, "remove its indent")
        with self.report.attempt():
            if _is_empty(value):
                return Declared(section, name, name.emptied())
            if section == "where" and _is_problem(value):
                return Declared(section, name, self.level(value, "this entry"))
            if section == "where":
                return Declared(section, name, self.scalar(value, "this abbreviation"))
            return Declared(section, name, self.nested(value))
        return Declared(section, name, None)

    def nested(self, node: yaml.Node) -> Nested:
        if isinstance(node, yaml.MappingNode):
            hint = (
                "write its attributes and shape on one line, as in `x: nonnegative vector(n)`, and indent names alike"
            )
            raise InputError("a declaration cannot be a mapping", self.text.span(node), hint)
        if isinstance(node, yaml.ScalarNode):
            return self.text.source(node)
        return Rows(tuple(self.nested(item) for item in node.value), self.text.span(node))

    def statement(self, key: yaml.Node | None, value: yaml.Node) -> Entry:
        name = None if key is None else self.scalar(key, "this name")
        if name and not are_names(name.text):
            span = name.whole
            if re.search("[<>=≤≥]|[(\\[][^)\\]]*$", name.text) and not re.fullmatch(rf"{WORD}\[.*\]", name.text):
                hint = quoting(span.source_line[span.column - 1 :]) + ", or leave out the space after the colon"
                raise InputError("YAML takes the text before `: ` for the constraint's name", span, hint)
            hint = "name it with one word, as in `alpha: x[i] >= 0 for i in n`; the multiplier gets the indices"
            raise InputError(f"`{shortened(name.text)}` cannot name a multiplier", span, hint)
        is_relation = isinstance(value, yaml.ScalarNode) and re.search(r"[^\w\s,]|\bin\b", value.value)
        if name and not is_relation and _folded(name.text) in _SPELLINGS:
            raise InputError(f"the key `{name.text}` is indented under another", name.whole, "remove its indent")
        if name and isinstance(value, yaml.SequenceNode) and self.text.span(value).line > name.whole.line:
            hint = f"write `{name.text}: x >= 0` with no dash, and give each constraint its own name"
            raise InputError(f"`{name.text}` names one constraint, but a list follows it", self.text.span(value), hint)
        if _is_empty(value):
            span = name.whole if name else self.text.span(value)
            raise InputError("this entry is empty", span, "write a relation such as `x >= 0`, or remove it")
        return Entry(name, self.scalar(value, "this relation"))

    def latex(self, key: yaml.Node | None, value: yaml.Node) -> None:
        if key is None:
            raise InputError("`latex` maps names to LaTeX", self.text.span(value), r"write as in `xbar: \bar{x}`")
        name, markup = self.scalar(key, "this name"), self.scalar(value, "this LaTeX")
        if markup.style == '"' and not markup.text.isprintable():
            message = "in double quotes YAML takes `\\` for an escape"
            raise InputError(message, self.text.span(value), "use single quotes, or none")
        if not re.fullmatch(WORD, name.text) or not markup.text.strip():
            raise InputError("`latex` maps one name to its LaTeX", name.whole, r"write as in `xbar: \bar{x}`")
        if plain_name(name.text) in self.document.latex:
            raise InputError(f"`{name.text}` is given twice under `latex`", name.whole, "remove the duplicate")
        self.document.latex[plain_name(name.text)] = markup.text.strip()


def _folded(key: str) -> str:
    return re.sub(r"[\s_.-]", "", key.lower())
