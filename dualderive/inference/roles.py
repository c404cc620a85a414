"""Which names are the variables, where the text does not say so of every one.

Each constraint and each term of the objective is there because it holds a variable, and what multiplies a variable is
data. Where that leaves a choice, the letters' usual meanings decide; where they do not, the problem is refused.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dualderive.errors import InputError
from dualderive.inference.marks import free_names, indices_of, inside, name_of
from dualderive.inference.shapes import Shape
from dualderive.parse.source import typed
from dualderive.syntax import Apply, Binary, Compare, For, Number, Sum, Transpose, Tree
from dualderive.trees import children, factors_of, subtrees

_USUAL = dict.fromkeys(("x", "X"), 3) | dict.fromkeys(("w", "beta", "theta", "z", "u", "Z"), 2)
_USUAL |= dict.fromkeys(("y", "v", "t", "s", "Y", "W", "alpha", "xi"), 1) | dict.fromkeys("abcdABC", -1)


@dataclass
class Said:
    """What the text says of roles."""

    variables: dict[str, str] = field(default_factory=dict)  # each with the reason
    data: set[str] = field(default_factory=set)
    bounded: list[str] = field(default_factory=list)  # by a constraint on it alone
    described: set[str] = field(default_factory=set)  # the prose gives it a strict sign, or calls it definite


def variables(objective: Tree, constraints: Sequence[Tree], shapes: Mapping[str, Shape], said: Said) -> dict[str, str]:
    """Each with the reason."""
    return _Roles(objective, constraints, shapes, said).found()


def _stem(name: str) -> str:
    return re.sub(r"[1-9][\d_]*$", "", name)


def _terms(tree: Tree) -> Iterator[Tree]:
    """With sums over indices and constant factors opened."""
    last = factors_of(tree)[-1]
    if isinstance(tree, Sum):
        yield from (own for _, term in tree.terms for own in _terms(term))
    elif isinstance(last, Apply) and last.function == "sum" and isinstance(loop := last.arguments[0], For):
        yield from (For(own, loop.clauses, span=own.span) for own in _terms(loop.body))
    else:
        yield tree


def _places(lists: Sequence[Sequence[str]], names: Collection[str]) -> dict[str, set[int]]:
    found: dict[str, set[int]] = {name: set() for name in names}
    for position, listed in enumerate(lists):
        for name in listed:
            found[name].add(position)
    return found


class _Roles:
    def __init__(self, objective: Tree, constraints: Sequence[Tree], shapes: Mapping[str, Shape], said: Said) -> None:
        self.objective, self.constraints, self.shapes, self.said = objective, constraints, shapes, said
        self.chosen = {name: reason for name, reason in said.variables.items() if name in shapes}
        self.is_listed = bool(self.chosen)
        self.partners: dict[str, set[str]] = defaultdict(set)
        self.last_factors: set[str] = set()
        for part in (part for tree in (objective, *constraints) for part in subtrees(tree)):
            if isinstance(part, Binary) and part.operator in ("*", ".*", "/"):
                self.pair(part.left, part.right)
            elif isinstance(part, Apply) and part.function == "dot":
                self.pair(part.arguments[0], part.arguments[-1])
        self.rows = [self.names(tree) for tree in constraints]
        self.peers: list[tuple[str, str, Tree]] = []  # each variable that was needed, a name beside it, and where
        self.terms = [(tree, self.names(tree)) for tree in _terms(objective)]
        self.rows_of, self.terms_of = _places(self.rows, shapes), _places([own for _, own in self.terms], shapes)
        self.numbered: dict[str, list[str]] = defaultdict(list)  # by their letter
        for name in (name for name in shapes if _stem(name) != name):
            self.numbered[_stem(name)].append(name)

    def names(self, tree: Tree) -> list[str]:
        return [name for name in dict.fromkeys(free_names(tree)) if name in self.shapes]

    def pair(self, left: Tree, right: Tree) -> None:
        self.last_factors.add(name_of(right))
        theirs = self.names(right)
        for name in self.names(left) if theirs else ():
            for other in (other for other in theirs if _stem(other) != _stem(name)):
                self.partners[name].add(other)
                self.partners[other].add(name)

    def is_open(self, name: str) -> bool:
        is_data = name in self.said.data or self.shapes[name].member_of is not None
        return not is_data and name not in self.chosen and self.chosen.keys().isdisjoint(self.partners[name])

    def is_said(self, name: str) -> bool:
        return name in self.chosen or name in self.said.data or name in self.said.described

    def choose(self, name: str, reason: str) -> None:
        """With the others that differ only in their number."""
        for other in self.numbered[_stem(name)] if name != _stem(name) else [name]:
            if other == name or self.is_open(other):
                self.chosen.setdefault(other, reason)

    def is_scalar(self, name: str) -> bool:
        return name in self.shapes and not self.shapes[name].sizes and not self.shapes[name].clauses

    def found(self) -> dict[str, str]:
        bounded = dict.fromkeys(own for own in self.said.bounded if own in self.shapes and own not in self.said.data)
        for name in (name for name in bounded if name not in self.chosen):
            if self.is_right_side(name) or self.is_coefficient(name, bounded):
                self.said.described.add(name)
            elif self.is_open(name) or not self.is_listed:
                self.choose(name, "as a constraint bounds it alone")
        if not self.is_listed:
            self.by_letter()
        self.by_equations()
        self.by_need()
        self.by_company()
        self.refuse_idle()
        self.refuse_peers()
        self.refuse_lines()
        return self.chosen

    def is_right_side(self, name: str) -> bool:
        """Whether it only ever stands alone beside a relation, as the b of `Ax = b, b >= 0` does."""
        rows = [inside(self.constraints[k]) for k in self.rows_of[name]]
        is_alone = all(name_of(own) == name for row in rows for own in children(row) if name in self.names(own))
        is_shared = any(len(self.names(row)) > 1 for row in rows)
        return is_alone and is_shared and name[0] not in "rstuvwxyz" and not self.terms_of[name]

    def is_coefficient(self, name: str, bounded: Collection[str]) -> bool:
        """The w of `w_i x_i, w_i >= 0, x_i >= 0`, and the λ of `λ‖x‖, λ >= 0`."""
        others = [own for own in self.partners[name] if own in bounded or (own == "x" and name[0] not in "wyz")]
        is_first = name not in self.last_factors and name[0] not in "xyz"
        return is_first and any(_USUAL.get(_stem(own), 0) > max(1, _USUAL.get(_stem(name), 0)) for own in others)

    def refuse_idle(self) -> None:
        """A constraint or a term of the objective that is constant, or an x that only its letter speaks for."""
        constrained = {name for name, rows in self.rows_of.items() if rows}
        for tree, names in zip(self.constraints, self.rows, strict=True) if not self.is_listed else ():
            is_bound = all(name_of(own) or not self.names(own) for own in children(inside(tree)))
            if self.chosen.keys().isdisjoint(names) and not is_bound and (left := set(names) - self.said.data):
                raise self.doubt(f"`{min(left)}` could be a variable or data", tree, min(left))
        varying = {position for name in self.chosen for position in self.terms_of[name]}
        for term, names in self.terms:
            idle = [own for own in names if own in constrained and self.is_open(own) and _USUAL.get(own, 0) >= 0]
            idle = [own for own in idle if own not in self.said.described and self.chosen.keys().isdisjoint(names)]
            if (
                self.chosen.get("x") == "by its letter"
                and "x" in names
                and not ("x" in constrained or self.is_scalar("x"))
            ):
                is_fit = "y" in names and any(map(self.is_scalar, self.partners["x"]))  # yᵢ - a - bxᵢ
                is_fit &= len(self.terms_of["x"]) == 1
                idle += ["x"] * (is_fit or any(own in constrained and own in self.chosen for own in names))
            for own in (own for own in names if not self.is_listed and own not in self.said.data):  # a + 1/a
                idle += [own] * (len(self.terms_of[own]) > 1 and self.terms_of[own].isdisjoint(varying))
            # The h and d of `max hwd` would only scale it.
            is_whole = len(self.terms) == 1 and not self.is_listed
            alone = map(name_of, factors_of(term)) if is_whole or name_of(term) else ()
            idle += [own for own in alone if own in constrained and self.could_vary(own, is_whole)]
            if idle and not (self.is_listed and "" in self.chosen.values()):
                raise self.doubt(f"`{idle[-1]}` could be a variable or data", term, idle[-1])

    def refuse_peers(self) -> None:
        """Of two names that stand alike in the constraints, a guess has made only one the variable."""
        if self.is_listed:
            return
        for tree in self.constraints:
            if isinstance(chain := inside(tree), Compare) and len(chain.operands) == 3:  # h/γ <= w <= γh
                low, middle, high = map(self.names, chain.operands)
                self.peers += [
                    (name, own, tree) for name in middle if name in self.chosen for own in low if own in high
                ]
        sums = (own for tree in self.constraints if self.peers for own in subtrees(tree) if isinstance(own, Sum))
        varying = (own for own in sums if not self.chosen.keys().isdisjoint(self.names(own)))
        added = {name_of(term) for own in varying for _, term in own.terms} - {*self.chosen, *self.said.described}
        for name, peer, tree in (own for own in self.peers if own[1] in added and own[1] not in self.said.data):
            ours, theirs = self.rows_of[name], self.rows_of[peer]
            is_alike = self.is_alike(name, peer) and len(theirs) >= len(ours) and theirs - ours and ours - theirs
            if is_alike and _USUAL.get(_stem(peer), 0) >= 0:
                raise self.doubt(f"`{peer}` could be a variable, as `{name}` is, or data", tree, peer)

    def is_alike(self, name: str, other: str) -> bool:
        one, two = self.shapes[name], self.shapes[other]
        return (one.sizes, len(one.clauses)) == (two.sizes, len(two.clauses))

    def refuse_lines(self) -> None:
        """Beside a variable W, a term or a constraint has nothing but the wₖ to make it vary."""
        places = [(*own, True) for own in self.terms] + [
            (*own, False) for own in zip(self.constraints, self.rows, strict=True)
        ]
        for tree, names, is_term in (own for own in places if self.chosen.keys().isdisjoint(own[1])):
            for name in (own for own in names if own.islower() and own not in self.said.data):
                whole, shape = name.capitalize(), self.shapes[name]
                if whole not in self.chosen or self.is_scalar(whole) or self.is_scalar(name):
                    continue
                if (shape.clauses and shape.sizes) or (is_term and len(self.shapes[whole].sizes) == 1):
                    hint = (
                        f"write a part as `{whole}_j`, `{whole}_{{j,:}}` or `{whole}_{{:,j}}`, or call `{name}` given"
                    )
                    raise InputError(f"`{name}` could be data or parts of `{whole}`", tree.span, hint)

    def could_vary(self, name: str, by_any_letter: bool) -> bool:
        return not self.is_said(name) and self.is_scalar(name) and (by_any_letter or name in ("x", "y", "z"))

    def by_letter(self) -> None:
        for name in (name for name in self.shapes if _stem(name) == "x" and self.is_open(name)):
            partners = self.partners[name] - {"z"} if self.is_scalar(name) else self.partners[name]
            is_sample = self.shapes[name].clauses or any(_USUAL.get(own) == 2 for own in partners)
            if not (is_sample and any(_USUAL.get(own, 0) > 1 for own in partners)):
                self.choose(name, "by its letter")
        for name in ("y", "z") if self.is_scalar("x") and "x" in self.chosen else ():
            if self.is_scalar(name) and name not in self.said.data:
                self.choose(name, "by its letter")

    def by_equations(self) -> None:
        """What an equation gives in terms of variables is one too, if anything else depends on it."""
        for tree in map(inside, self.constraints):
            if isinstance(tree, Compare) and tree.relations == ("==",) and (name := name_of(tree.operands[0])):
                if name not in self.shapes:
                    continue
                uses = len(self.rows_of[name]) + bool(self.terms_of[name])
                follows = not self.chosen.keys().isdisjoint(self.names(tree))
                recurs = name in self.names(tree.operands[1])
                is_free = not self.is_said(name)
                if is_free and follows and not self.is_open(name) and not self.terms_of[name]:
                    raise self.doubt(f"`{name}` could be a variable or data", tree, name)
                if self.is_open(name) and follows and (uses > 1 or recurs):
                    self.choose(name, f"as `{typed(tree)}` determines it")

    def by_need(self) -> None:
        needs = [(self.objective, self.names(self.objective)), *zip(self.constraints, self.rows, strict=True)]
        for term, names in self.terms if not self.is_listed else ():
            if likely := [name for name in names if self.rows_of[name] or _USUAL.get(_stem(name), 0) > 0]:
                needs.append((term, likely))
        while True:
            unmet = [(tree, names) for tree, names in needs if self.chosen.keys().isdisjoint(self.names(tree))]
            options = {name: tree for tree, names in unmet for name in names if self.is_open(name)}
            if (self.chosen and not options.keys() - self.said.described) or not options:
                return
            scores = {name: self.score(name) for name in options}
            best = max(scores, key=scores.__getitem__)
            tree = options[best]
            rivals = [
                name for name in self.names(tree) if scores.get(name) == scores[best] and _stem(name) != _stem(best)
            ]
            if rivals and not self.has_own_term(rivals[0], best, unmet):
                raise self.doubt(f"the variable of `{typed(tree)}` could be `{best}` or `{rivals[0]}`", tree, best)
            self.peers += [(best, name, tree) for name in self.names(tree) if name in options]
            self.choose(best, f"as `{typed(tree)}` needs one")

    def has_own_term(self, name: str, other: str, needs: Collection[tuple[Tree, list[str]]]) -> bool:
        return any(name in names and other not in names for _, names in needs)

    def score(self, name: str) -> float:
        count = len(self.rows_of[name]) + len(self.terms_of[name])
        is_array = len(self.shapes[name].sizes) == 2 and bool(self.partners[name]) and name not in self.last_factors
        marks = (name in self.last_factors) / 2 - 3 * is_array - 10 * (name in self.said.described)
        is_marked = len(_stem(name)) > 1 and bool(re.search("(hat|bar|tilde|0|max|min|ref)$", name))
        return 2 * count + _USUAL.get(_stem(name), 0) + marks - 3 * is_marked

    def by_company(self) -> None:
        """Names that stand beside variables as a variable would."""
        for whole in (self.objective, *self.constraints):
            sums = (own for own in subtrees(whole) if isinstance(own, Sum))
            for terms in ([term for _, term in own.terms] for own in sums):
                for term in terms if any(name in self.chosen for own in terms for name in self.names(own)) else ():
                    self.beside_variables(term, terms, whole)

    def beside_variables(self, term: Tree, terms: Sequence[Tree], whole: Tree) -> None:
        *factors, last = factors_of(term)
        name = name_of(last)
        is_alike = self.is_scalar(name) and whole is not self.objective and not any(map(self.names, factors))
        is_unknown = not (self.is_listed or self.is_said(name))
        if is_alike and is_unknown and self.partners[name] & self.chosen.keys():  # the l of lw, with 2l + 2w = 1
            raise self.doubt(f"`{name}` could be a variable or data", term, name)
        if name not in self.shapes or not self.is_open(name) or name in self.said.described:
            return
        is_offset = not factors and self.is_scalar(name) and any(map(self.is_score, terms))
        if is_offset and (not self.is_listed or (name.endswith("0") and name[:-1] in self.chosen)):
            self.choose(name, "as the offset of a linear model")
        elif is_offset and name == "b" and "w" in self.chosen and "" not in self.chosen.values():
            raise self.doubt("`b` could be a variable or data", term, name)
        elif self.is_listed or _USUAL.get(_stem(name), 0) < 1 or name in ("t", "s", "alpha"):
            return
        elif not any(self.partners.values()) and whole is not self.objective and self.is_scalar(name):
            self.choose(name, "as every coefficient is a number")
        elif (
            factors
            and not all(isinstance(own, Number) for own in factors)
            and self.chosen.keys().isdisjoint(self.names(term))
        ):
            raise self.doubt(f"`{name}` could be a variable or data", term, name)

    def is_score(self, term: Tree) -> bool:
        """An inner product of a variable with one of a family of data."""
        if isinstance(term, Apply) and term.function == "sum" and isinstance(loop := term.arguments[0], For):
            return any(len(indices_of(own)) == 2 and name_of(own) in ("x", "X") for own in factors_of(loop.body))
        pair = term.arguments if isinstance(term, Apply) and term.function == "dot" else factors_of(term)
        sides = [own.operand if isinstance(own, Transpose) else own for own in pair]
        is_inner = len(pair) == 2 and (isinstance(term, Apply) or isinstance(pair[0], Transpose))
        return is_inner and any(indices_of(own) and name_of(own) not in self.chosen for own in sides)

    def doubt(self, message: str, tree: Tree, name: str) -> InputError:
        hint = f"list the variables under the `\\min` or `\\max`, or give --variable {name} or --parameter {name}"
        return InputError(message, tree.span, hint)
