"""Chooses the facts that bear on the problem, has their shapes inferred, and finds the variables."""

from __future__ import annotations

from collections.abc import Container

from dualderive.errors import InputError, Span
from dualderive.inference import roles
from dualderive.inference.given import Given
from dualderive.inference.marks import RaisedToT, free_names, indices_of, inside, name_of
from dualderive.inference.shapes import Inference
from dualderive.latex_import.facts import Fact
from dualderive.latex_import.reader import Text
from dualderive.latex_import.sentences import STRICT
from dualderive.latex_import.vocabulary import word_set
from dualderive.syntax import Apply, ApplyMember, Compare, Name, Subscript, Tree
from dualderive.trees import ZERO, names_in, rewritten, subtrees

FOLLOWER = "follower"
_DEFINING = word_set("let define defined where here with set given denote")
_FIELDS = ("symmetric", "hermitian", "complex", "invertible")
_DEEPEST = 3  # of definitions that use others


def _used(tree: Tree) -> set[str]:
    parts = (own for own in subtrees(tree) if isinstance(own, Apply | RaisedToT))
    return {*free_names(tree), *(getattr(own, "function", "T") for own in parts)}


def _entries(tree: Tree) -> set[tuple[str, tuple[Tree, ...]]]:
    """Of symbols and of functions, each name with its indices."""
    parts = (own for own in subtrees(tree) if isinstance(own, Subscript | ApplyMember))
    return {(getattr(own, "function", "") or name_of(own), own.indices) for own in parts}


class Selection:
    def __init__(self, text: Text, given: Given, top: Span) -> None:
        self.text, self.given, self.top = text, given, top
        self.inherited = {symbol.name for symbol in given.primal.given} if given.primal else set()
        self.definitions: dict[str, Fact] = {}
        self.unused: list[Fact] = []
        used = self.symbols_used()
        self.facts = self.relevant(used)
        self.uncertain = {fact.name for fact in self.facts if "uncertain" in fact.statement.words} - {""}
        self.listed = {own.name for own in text.facts if own.statement.is_listed}
        self.prices = {name for own in self.facts if own.statement.level == FOLLOWER for name in own.multipliers}
        self.levels: dict[str, str] = {}  # of the variables of inner problems
        self.stating = self.standings_of_rows()
        self.said = self.roles_said(used)
        self.note_signs()
        text.hints.subsets |= given.subsets()
        stating = [fact for fact in self.facts if fact.kind != "mention"]
        shapes = given.shapes(given.whole(given.variables), given.whole(given.parameters))
        known = [own for own in shapes if names_in(inside(own))[0] in used]
        self.inference = Inference(text.objective, [*(fact.tree for fact in stating), *known], text.hints)
        for fact, tree in zip(stating, self.inference.statements, strict=False):
            fact.tree = tree
        self.variables = self.find_variables() | dict.fromkeys(self.levels, "of an inner problem")
        self.refuse_objective_row()

    def symbols_used(self) -> set[str]:
        """Those of the problem, and of the definitions and conditions that it depends on."""
        facts = self.text.facts
        relations = [fact for fact in facts if fact.kind == "relation"]
        used = _used(self.text.objective).union(*(_used(fact.tree) for fact in relations if fact.standing in STRICT))
        used.update(fact.name for fact in relations if fact.sense)
        listed = {fact.name for fact in facts if fact.statement.lists_variables}
        for fact in [fact for fact in relations if fact.standing not in STRICT] * _DEEPEST:
            names = _used(fact.tree)
            if fact.name in used - listed and self.may_define(fact, listed):
                self.definitions.setdefault(fact.name, fact)
            is_variable = fact.name in (listed or {"x"})
            is_condition = fact.standing == "where" and (is_variable or not (fact.is_bound or fact.is_equation))
            is_condition &= not fact.is_equation or bool(_used(fact.value) & listed)
            if self.definitions.get(fact.name) is fact or (is_condition and names & used):
                used |= names
        return used

    def may_define(self, fact: Fact, variables: set[str]) -> bool:
        if not fact.is_equation or fact.name in self.inherited or fact.name in names_in(fact.value):
            return False
        is_whole = all(isinstance(own, Name) for own in fact.indices)
        is_announced = not (_DEFINING.isdisjoint(fact.statement.cues) and variables.isdisjoint(_used(fact.value)))
        is_announced &= fact.standing == "after"
        return is_whole and (is_announced or fact.standing in ("where", "before"))

    def relevant(self, used: set[str]) -> list[Fact]:
        """Facts from afar count only where there is none nearer."""
        facts, kept = self.text.facts, []
        near = {(own.name, own.kind == "shape") for own in facts if own.standing != "far" and own.kind != "mention"}
        uncertain = used.intersection(own.name for own in facts if "uncertain" in own.statement.words)
        # The data of an uncertainty set need not stand anywhere else.
        bounds = (free_names(own.tree) for own in facts if own.kind == "relation" and own.standing == "where")
        used.update(name for names in map(set, bounds) if names & uncertain for name in names)
        sizes = {name for fact in facts if fact.kind == "shape" and fact.name in used for name in names_in(fact.tree)}
        for fact in facts:
            names = set(free_names(fact.tree)).intersection(names_in(inside(fact.tree)))
            is_about = names <= used | sizes if fact.kind == "relation" else fact.name in used
            is_about &= not (fact.name in self.inherited and fact.standing == "where" and fact.is_equation)
            if fact.standing == "far":
                is_plain = fact.kind in ("shape", "attribute") or fact.is_bound
                is_about &= is_plain and (fact.name, fact.kind == "shape") not in near
            if is_about and fact.name not in self.text.hints.abstract:
                kept.append(fact)
            elif fact.kind == "mention" and fact.standing in STRICT and fact.name not in used:
                self.unused += [fact] * (fact.standing == "under" or bool(fact.statement.words))
            elif fact.kind == "relation" and fact.standing != "far" and names & used:
                self.unused.append(fact)
        return kept

    def standings_of_rows(self) -> Container[str]:
        """With nothing under `subject to`, the constraints are what follows `where` or `given that`."""
        rows = {own.standing for own in self.facts if own.kind == "relation" and not (own.is_bound or own.is_equation)}
        is_listed = any(own.standing in STRICT for own in self.facts)
        return (*STRICT, "where") if "where" in rows and not is_listed else STRICT

    def roles_said(self, used: set[str]) -> roles.Said:
        said, given = roles.Said(), self.given
        for fact in (fact for fact in self.facts if fact.subject):
            stated, line = fact.statement.words, (fact.tree.span or self.top).line
            is_under = fact.standing == "under" and (fact.kind != "relation" or fact.is_bound)
            if fact.statement.level and (is_under or "variable" in stated):
                self.levels[fact.name] = fact.statement.level
            elif is_under:
                said.variables[fact.name] = f"as it stands under the {self.text.sense[:3]}"
            elif "variable" in stated and fact.standing not in ("far", "later"):
                said.variables.setdefault(fact.name, f"as line {line} says")
            elif "data" in stated and all(isinstance(own, Name) for own in fact.indices):
                is_control = fact.name == "u" and "inputs" in fact.statement.cues
                said.data.update([fact.name] * (not is_control))
            is_domain = (
                fact.is_bound or "free" in stated or (fact.kind == "attribute" and fact.attribute not in _FIELDS)
            )
            is_domain &= said.variables.keys().isdisjoint(set(free_names(fact.tree)) - {fact.name})
            if is_domain and fact.standing != "under" and fact.standing in self.stating and not fact.is_strict:
                said.bounded.append(fact.name)
            if fact.attribute in ("positive", "pd", "psd", "sign") and fact.standing not in STRICT:
                said.described.add(fact.name)
        absent = [own for own in self.unused if own.standing == "under" and own.kind == "mention"]
        for fact in (own for own in absent if own.name.lower() in used):
            said.variables[fact.name.lower()] = f"as a part of `{fact.name}`"
        if absent and not (said.variables or given.variables or given.primal):
            hint = "list the symbols of the problem there"
            raise InputError(f"`{absent[0].name}` does not stand in the problem", absent[0].tree.span, hint)
        said.variables = said.variables or dict.fromkeys(self.text.arguments, "as an argument of the objective")
        said.variables |= dict.fromkeys(given.names(given.variables), "")
        said.data = {*said.data, *self.text.fixed} - said.variables.keys()
        said.data.update(self.definitions, self.inherited, self.levels, self.uncertain, given.names(given.parameters))
        said.variables = {name: reason for name, reason in said.variables.items() if name not in said.data}
        return said

    def note_signs(self) -> None:
        """What they suggest of shapes, and of the order of sizes."""
        hints = self.text.hints
        for fact in self.facts:
            is_plural = fact.kind == "attribute" and "are" in fact.statement.cues
            is_signed = fact.is_strict and fact.attribute != "pd" and (fact.kind == "attribute" or fact.is_bound)
            if fact.subject and is_signed and not is_plural:
                hints.positive.add(fact.subject)
            if isinstance(tree := inside(fact.tree), Compare):
                links = zip(tree.operands, tree.relations, tree.operands[1:], strict=False)
                hints.ordered |= {(a, b) if "<" in sign else (b, a) for a, sign, b in links if sign[0] in "<>"}
        described = {
            own.name for own in self.facts if own.kind in ("shape", "attribute") and own.standing not in STRICT
        }
        hints.identity = "I" not in {*described, *self.said.variables, *self.said.data}

    def find_variables(self) -> dict[str, str]:
        inference, given = self.inference, self.given
        for name in given.names((*given.variables, *given.parameters)):
            if name not in inference.symbols and name not in inference.numbers:
                hint = f"its names are {', '.join(inference.symbols)}"
                raise InputError(f"the problem has no `{name}`, which an option declares", self.top, hint)
        if given.primal:
            return {name: "as the primal has no such data" for name in inference.symbols if name not in self.said.data}
        stated = (
            own for own in self.facts if own.kind == "relation" and own.standing in self.stating and not own.is_strict
        )
        stated = (own for own in stated if self.definitions.get(own.name) is not own)
        rows = [
            self.opened(own.tree) for own in stated if not (own.statement.level or self.among(self.uncertain, own.tree))
        ]
        return roles.variables(self.opened(inference.objective), rows, inference.symbols, self.said)

    def refuse_objective_row(self) -> None:
        """With f₀ as the objective, `fᵢ(x) <= 0` would take it in if i had no range."""
        entries = _entries(self.inference.objective)
        lone = {name for name, at in entries if at == (ZERO,)} - {name for name, at in entries if at != (ZERO,)}
        for index in (own for made in self.inference.sizes.indices.values() if lone for own in made):
            row, name = index.loop.body, index.name
            if (
                isinstance(row, Compare)
                and getattr(index.found, "first", None) == ZERO
                and self.among(self.variables, row)
            ):
                for family in sorted(
                    own for own in lone - self.variables.keys() if (own, (Name(name),)) in _entries(row)
                ):
                    message = f"`{name}` has no range: it could start at 0, with the objective's `{family}_0`, or at 1"
                    raise InputError(message, row.span, f"give it one, as in `{name} = 1, \\dots, m`")

    def opened(self, tree: Tree, depth: int = 0) -> Tree:
        """With each defined name written out, as far as roles are concerned."""

        def written_out(part: Tree) -> Tree:
            fact = self.definitions.get(name_of(part))
            is_whole = fact and len(indices_of(part)) >= len(fact.indices)
            return self.opened(fact.value, depth + 1) if fact and is_whole else part

        return rewritten(tree, written_out) if self.definitions and depth < _DEEPEST else tree

    def among(self, names: Container[str], tree: Tree) -> list[str]:
        """Those of the names on which it depends."""
        return [name for name in free_names(self.opened(tree)) if name in names]
