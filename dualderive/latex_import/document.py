"""Sorts the facts of a text into the sections of a problem file, and says what was left out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from dualderive.errors import Diagnostic, InputError
from dualderive.inference.marks import free_names, name_of
from dualderive.latex_import.declarations import Declarations, Written
from dualderive.latex_import.facts import Fact
from dualderive.latex_import.leftovers import refuse_leftovers
from dualderive.latex_import.prose import RESTRICTIONS
from dualderive.latex_import.selection import FOLLOWER, Selection
from dualderive.latex_import.sentences import KEPT, STRICT
from dualderive.latex_import.starts import starting_equations
from dualderive.latex_import.vocabulary import word_set
from dualderive.model import Problem
from dualderive.parse.document import Document, Entry
from dualderive.parse.entry_points import assembled
from dualderive.parse.report import Report
from dualderive.parse.source import Source, typed
from dualderive.render.plain import plain
from dualderive.syntax import Compare, For, Name, Number, Tree
from dualderive.trees import ONE, ZERO, subtrees

_SIGNS = {"positive": ">", "nonnegative": ">=", "nonpositive": "<=", "psd": ">>", "pd": ">>"}
_DEMANDING = word_set("must require requires required need also addition additionally constraint constraints st")
_MOST_REMARKS = 8


@dataclass
class Reading:
    document: Document
    reasons: dict[str, str]  # by name, for each declaration that was inferred
    remarks: list[Diagnostic]

    def problem(self) -> Problem:
        return assembled(self.document, Report())


def reading(selection: Selection, characters: int) -> Reading:
    return _Sorter(selection, characters).reading()


def _binds(fact: Fact) -> bool:
    """Whether what the prose says of a variable is part of the problem."""
    if fact.standing in (*STRICT, "where"):
        return True
    if fact.standing not in ("before", "after") or (fact.standing == "after" and "where" in fact.statement.cues):
        return fact.attribute == "symmetric"
    is_start = fact.is_equation and any(isinstance(own, Number) for own in fact.indices)
    return fact.kind == "attribute" or fact.is_bound or is_start or not _DEMANDING.isdisjoint(fact.statement.cues)


class _Sorter:
    def __init__(self, selection: Selection, characters: int) -> None:
        self.selection, self.inference, self.top = selection, selection.inference, selection.top
        self.remarks: list[Diagnostic] = []
        self.attributes: dict[str, list[str]] = defaultdict(list)
        self.multipliers: set[str] = set()
        self.document = Document(characters, selection.text.sense, Written.of(self.inference.objective, self.top))
        self.values = {fact.statement.level: fact for fact in selection.definitions.values() if fact.sense}
        self.levels = {"": self.document}
        for level, fact in self.values.items():
            self.levels[level] = Document(characters, fact.sense or "minimize", Written.of(fact.value, self.top))
        self.document.follower = self.levels.get(FOLLOWER)

    def remark(self, message: str, tree: Tree) -> None:
        self.remarks.append(Diagnostic(message, tree.span))

    def reading(self) -> Reading:
        selection, document = self.selection, self.document
        if not selection.variables and not self.is_all_listed(self.inference.symbols):
            hint = r"list them under the `\min`, or give --variable"
            raise InputError("cannot tell what the variables are", selection.text.objective.span, hint)
        if isinstance(objective := self.inference.objective, Name) and not any(
            own.relations for own in selection.facts
        ):
            raise InputError(f"nothing says what `{objective.text}` is", objective.span, "write the objective out")
        for fact in selection.facts:
            if fact.kind in ("attribute", "relation") and selection.definitions.get(fact.name) is not fact:
                self.sort(fact)
        self.mind_restrictions()
        self.refuse_unbounded()
        self.refuse_prices()
        constraints = [own.value.tree for level in self.levels.values() for own in level.constraints if own.value.tree]
        refuse_leftovers(selection, self.attributes, constraints)
        formulas = [self.inference.objective, *constraints]
        document.constraints += [
            Entry(None, Written.of(own, self.top)) for own in starting_equations(selection, formulas)
        ]
        for assumption in self.inference.ranges.assumed:
            document.assume.append(Entry(None, Written.of(assumption, self.top)))
            self.remark(f"`{plain(assumption)}` is assumed, so that every entry exists", assumption)
        document.assume += [Entry(None, Source.alone(own, "<assume>")) for own in selection.given.assume]
        reasons = Declarations(selection, self.attributes, self.levels).reasons
        return Reading(document, reasons, self.remarks + self.remarks_on_unused())

    def is_all_listed(self, names: Iterable[str]) -> bool:
        """Whether the text lists its data, and has each of these among them. Then no variable is overlooked."""
        symbols = self.inference.symbols.keys() - self.selection.definitions
        return symbols.intersection(names) <= self.selection.listed - self.selection.variables.keys()

    def sort(self, fact: Fact) -> None:
        selection, tree = self.selection, fact.tree
        is_uncertain = bool(selection.among(selection.uncertain, tree))
        is_variable = bool(selection.among(selection.variables, tree))
        is_variable |= fact.standing == "constraint" and self.is_all_listed(free_names(tree)) and not fact.is_strict
        is_setting = not is_variable and fact.standing in ("after", "later") and fact.is_equation
        if is_setting or (is_variable and not _binds(fact)):
            selection.unused.append(fact)
            return
        if self.is_declared(fact, is_variable or is_uncertain):
            return
        if fact.kind == "attribute":
            if fact.attribute not in _SIGNS:
                message = f"only some entries of `{fact.name}` are {fact.attribute}, and a declaration is for all"
                raise InputError(message, tree.span, "give those entries a letter of their own")
            relation = Compare((fact.subject or ZERO, ZERO), (_SIGNS[fact.attribute],), span=tree.span)
            tree = replace(tree, body=relation) if isinstance(tree, For) else relation
        if is_variable:
            self.constrain(fact, tree)
            return
        if fact.standing in STRICT and not (fact.is_strict or is_uncertain):
            self.remark(f"`{typed(tree)}` has no variable, so it is read as an assumption", tree)
        self.add(self.document.uncertainty_set if is_uncertain else self.document.assume, tree, [])

    def is_declared(self, fact: Fact, is_unknown: bool) -> bool:
        """Makes the fact an attribute, if it is one. A variable's `x >= 0` stays a constraint, with its multiplier."""
        tree, name, attribute = fact.tree, fact.name, fact.attribute
        if (shape := self.inference.symbols.get(name)) is None:
            return fact.kind == "attribute"  # a size is a positive whole number anyway
        if fact.kind == "relation" and len(shape.sizes) < 2:
            attribute = {"psd": "nonnegative", "pd": "positive"}.get(attribute, attribute)
        elif fact.kind == "relation" and attribute == "positive" and shape.sizes[0] == shape.sizes[1]:
            hint = rf"write `{name} \succ 0` if it is positive definite, or `{name}_{{ij}} > 0` for its entries"
            raise InputError(f"`{typed(tree)}` could be said of the matrix or of its entries", tree.span, hint)
        if attribute == "diagonal":
            if is_unknown:
                raise InputError("a diagonal variable is not read", tree.span, r"write `\operatorname{diag}(d)` for it")
            self.remark(f"that `{name}` is diagonal is used only as far as it is symmetric", tree)
        is_domain = fact.kind == "attribute" or fact.is_strict or not is_unknown
        if not (attribute and is_domain and self.inference.covers(tree)):
            return False
        self.attributes[name].append(attribute)
        if is_unknown and attribute in ("positive", "pd"):
            self.remark(f"`{typed(tree)}` is read as the domain of `{name}`, with its boundary", tree)
        return True

    def constrain(self, fact: Fact, tree: Tree) -> None:
        """A constraint on an inner problem's variable belongs to that problem."""
        owners = [self.selection.levels.get(name, "") for name in free_names(tree)]
        level = fact.statement.level or next((own for own in owners if own not in ("", FOLLOWER)), "")
        if level and isinstance(tree, For):
            outer = set(map(name_of, self.values[level].indices))
            clauses = tuple(own for own in tree.clauses if outer.isdisjoint(own.names))
            tree = replace(tree, clauses=clauses) if clauses or tree.condition else tree.body
        names = fact.multipliers if self.multipliers.isdisjoint(fact.multipliers) else []
        if names == [KEPT]:
            names = [f"{KEPT}{len(self.multipliers) + 1}"]
            self.levels[level].keep.append(Written(names[0], tree.span or self.top))
        self.multipliers.update(names)
        self.add(self.levels[level].constraints, tree, names)

    def add(self, entries: list[Entry], tree: Tree, names: list[str]) -> None:
        """The prose often repeats a constraint that it speaks of."""
        if not any(own.value.tree == tree for own in entries[-50:]):
            key = Written(", ".join(names), tree.span or self.top) if names else None
            entries.append(Entry(key, Written.of(tree, self.top)))

    def refuse_unbounded(self) -> None:
        """`x >= 0 for all x` is not meant as it is written."""
        bounded = {name for own in self.document.uncertainty_set for name in free_names(own.value.tree or ZERO)}
        for fact in self.selection.facts:
            is_listed = fact.statement.lists_variables
            if fact.name in self.selection.uncertain and (is_listed or fact.name not in bounded):
                hint = "after `for all` stands an index, or uncertain data with the set that it lies in"
                raise InputError(f"cannot tell what `{fact.name}` runs over", fact.tree.span, hint)

    def refuse_prices(self) -> None:
        """What the follower chooses and its problem does not hold could be one of its multipliers."""
        if not (follower := self.document.follower):
            return
        formulas = (self.values[FOLLOWER].value, *(own.value.tree or ZERO for own in follower.constraints))
        held = {name for formula in formulas for name in free_names(formula)} | self.selection.prices
        for fact in self.selection.facts:
            if self.selection.levels.get(fact.name) == FOLLOWER and fact.name not in held:
                hint = "if it is a multiplier of the follower's, put it in brackets beside its constraint"
                raise InputError(f"`{fact.name}` does not stand in the follower's problem", fact.tree.span, hint)

    def mind_restrictions(self) -> None:
        for fact in self.selection.facts:
            said = fact.statement.words
            if fact.kind == "mention" and fact.name in self.selection.variables and "simplex" not in said:
                for word in sorted(said & RESTRICTIONS):
                    message = f"the word `{word}` is not read as a constraint on `{fact.name}`"
                    # Probabilities add up to 1, and neighbours differ by 1 in their index.
                    if not any(ONE in subtrees(own.value.tree or ZERO) for own in self.document.constraints):
                        raise InputError(message, fact.tree.span, "write the constraint in symbols")
                    self.remark(message, fact.tree)

    def remarks_on_unused(self) -> list[Diagnostic]:
        trees = [own.tree for own in self.selection.unused] + [own.tree for own in self.selection.text.unread]
        spans = sorted({own.span for own in trees if own.span}, key=lambda own: (own.line, own.column))
        remarks = [Diagnostic(f"`{typed(span)}` is not read as part of the problem", span) for span in spans]
        more = len(remarks) - _MOST_REMARKS
        remarks[_MOST_REMARKS:] = [Diagnostic(f"nor are {more} more formulas, further down")] * (more > 0)
        commands = (own.span for own in self.selection.text.skipped[:_MOST_REMARKS])
        return remarks + [Diagnostic(f"`{typed(own)}` is not followed: no other file is read", own) for own in commands]
