"""Takes a `\\max` over variables out of its formula, and leaves a name for its value."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from dualderive.errors import InputError
from dualderive.latex_import.nodes import Big, Letter, Product, Scripted, in_scripts, letters_in, subjects, substituted
from dualderive.latex_import.outline import Sense
from dualderive.latex_import.pieces import Run
from dualderive.latex_import.prose import Statement
from dualderive.latex_import.ranges import free_letters
from dualderive.parse.source import typed
from dualderive.syntax import Compare, Range, Sum, Tree
from dualderive.trees import children, with_children


def value_of(name: Tree, objective: Tree, sense: Sense, run: Run) -> Statement:
    """The statement that defines an inner problem. Its level is named after it."""
    equation = Compare((name, objective), (":=",), span=objective.span)
    return Statement(equation, "where", run, words={sense}, level=letters_in(name)[0])


class InnerProblems:
    def __init__(self, indices: Collection[str]) -> None:
        self.indices = indices
        self.statements: list[Statement] = []
        self.variables: set[str] = set()

    def own_variables(self, tree: Tree) -> list[str]:
        """None, unless it is a maximum or a minimum over variables."""
        if not (isinstance(tree, Big) and tree.operator in ("max", "min") and tree.limits):
            return []
        first, scripts = tree.limits[0], set(in_scripts(tree.body))
        if scripts.intersection(letters_in(first)[:2]) - set(in_scripts(first)) or isinstance(_last(first), Range):
            return []
        if any(own in self.indices for own in letters_in(first)[:1]):
            return []
        listed = [letters_in(own)[0] for limit in tree.limits for own in subjects(limit)]
        return listed or letters_in(first)[:1]

    def lifted(self, tree: Tree, run: Run) -> Tree:
        if isinstance(tree, Sum):
            tree = self.reaching(tree)
        if not (isinstance(tree, Big) and (variables := self.own_variables(tree))):
            return with_children(tree, lambda child: self.lifted(child, run))
        number = sum(bool(own.words & {"minimize", "maximize"}) for own in self.statements) + 1
        again = {
            Letter(own): Letter(f"{own}{number}", span=tree.span) for own in self.variables.intersection(variables)
        }
        *limits, body = children(substituted(tree, again))  # type: ignore[arg-type]
        self.variables.update(variables)
        name = Letter(f"inner{number if number > 1 else ''}", "word", span=tree.span)
        indices = tuple(Letter(own) for own in dict.fromkeys(_free(tree)) if own in self.indices)
        value = Scripted(name, indices, (), span=tree.span) if indices else name
        self.statements.append(value_of(value, body, "maximize" if tree.operator == "max" else "minimize", run))
        own_names = (again.get(Letter(own), Letter(own, span=tree.span)) for own in variables)
        self.statements += [Statement(own, "under", run, level=name.text) for own in (*own_names, *limits)]
        return value

    def reaching(self, tree: Sum) -> Sum:
        """An inner problem takes in the later terms that have its variables."""
        for start, (sign, term) in enumerate(tree.terms):
            big = term.factors[-1] if isinstance(term, Product) else term
            if not (own := set(self.own_variables(big))):
                continue
            later = [k for k, (_, other) in enumerate(tree.terms) if k > start and own.intersection(_free(other))]
            if later and (sign < 0 or big is not term):
                raise InputError(f"it is not clear how far `{typed(big)}` reaches", big.span, "put brackets after it")
            if later and isinstance(big, Big):
                body = Sum(((1, big.body), *tree.terms[start + 1 : later[-1] + 1]), span=big.body.span)
                terms = (*tree.terms[:start], (1, replace(big, body=body)), *tree.terms[later[-1] + 1 :])
                return self.reaching(replace(tree, terms=terms))
        return tree


def _last(limit: Tree) -> Tree:
    return limit.operands[-1] if isinstance(limit, Compare) else limit


def _free(tree: Tree) -> list[str]:
    return list(free_letters(tree))
