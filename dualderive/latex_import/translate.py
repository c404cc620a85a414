"""Turns a formula as it is printed into a syntax tree, but for what inference settles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from dualderive.errors import InputError, Span
from dualderive.inference.marks import DOT, PARTIAL, RaisedToT, bound_by
from dualderive.latex_import.dots import general
from dualderive.latex_import.names import Names, Symbol, is_numeral, symbols_in
from dualderive.latex_import.nodes import (
    DOTS,
    ONES,
    PRIME,
    TRANSPOSED,
    Big,
    Group,
    Letter,
    Product,
    Scripted,
    SetOf,
    base_of,
    letters_in,
)
from dualderive.latex_import.ranges import Loop, compared, index_names, summed_over
from dualderive.latex_import.vocabulary import GREEK, WRITTEN
from dualderive.parse import limits
from dualderive.parse.catalogue import callable_named
from dualderive.parse.source import typed
from dualderive.syntax import (
    Apply,
    ApplyMember,
    Binary,
    Bracket,
    Compare,
    Conditional,
    For,
    Keyword,
    Member,
    Name,
    Number,
    Range,
    Subscript,
    Sum,
    Transpose,
    Tree,
)
from dualderive.trees import AXIS, IMAGINARY_UNIT, ONE, TWO, ZERO, children, names_in, negation, subtrees, with_children

Bound = frozenset[str]
_ORDERS = {"F": "fro", "fro": "fro", "Fro": "fro", "nuc": "nuc", "tr": "nuc", ":": "nuc", "inf": "inf"}
_OPERATORS = {" ": "*", "×": "*", "·": DOT}
_MARKED = {"plus": "pos", "dagger": "pinv", "conj": "conj"}
_OF_ENTRIES = {"1": "sum", "2": "norm", r"\infty": "max"}  # the norms of vec(X)
_PARAMETERS = ("tau", "epsilon", "delta", "rho", "q")
_USUAL_FUNCTIONS = ("f", "g", "h", "ell", "phi", "psi", "F", "L", "u", "U", "J")


@dataclass
class Meanings:
    """What the prose makes of some letters."""

    functions: dict[str, str] = field(default_factory=dict)  # with the kind of each
    regions: dict[str, str] = field(default_factory=dict)  # cones and convex sets
    ones: set[str] = field(default_factory=set)
    identities: set[str] = field(default_factory=set)
    units: set[str] = field(default_factory=set)  # the vectors of the standard basis
    columns: set[str] = field(default_factory=set)
    lists: dict[str, str] = field(default_factory=dict)  # the table's function for the λ of λ(X)
    is_complex: bool = False
    norm: Tree | str | None = None  # of bars with no subscript: their order, or the name of an abstract norm


class Translator:
    def __init__(self, names: Names, meanings: Meanings) -> None:
        self.names, self.meanings = names, meanings
        self.bold: set[Tree] = set()
        self.loosely = False  # in prose, where any small letter in a subscript may be an index
        self._unbound: dict[object, tuple[Tree, list[str]]] = {}  # the tree is kept so that its id stays its own

    def loop(self, outer: Bound = frozenset()) -> Loop:
        return Loop(self.value, outer, self.names.indices.__contains__)

    def statement(self, tree: Tree, loops: Sequence[Tree]) -> Loop:
        """The loop of a statement: its own ranges, and an open one for each index that is left."""
        loop = self.loop()
        for limit in loops:
            loop.add(limit)
        loop.leave_open(self.unbound(tree, loop.bound), tree)
        loop.leave_open([name for limit in loops for name in self.unbound(limit, loop.bound)], tree)
        return loop

    def unbound(self, tree: Tree, bound: Bound) -> list[str]:
        """The indices in it that nothing binds."""
        if (key := (id(tree), bound, self.loosely)) not in self._unbound:
            self._unbound[key] = tree, list(dict.fromkeys(self.find_unbound(tree, bound)))
        return self._unbound[key][1]

    def find_unbound(self, tree: Tree, bound: Bound) -> list[str]:
        if isinstance(tree, Scripted) and getattr(tree.base, "font", "") == "bb":  # the n of ℍₙ is a size
            return [name for own in tree.upper for name in self.unbound(own, bound)]
        if base_of(tree) and not isinstance(tree, Letter):
            symbol = self.resolved(tree)
            found = [name for index in symbol.indices for name in self.index_letters(index) if name not in bound]
            return found + [name for power in symbol.powers for name in self.unbound(power, bound)]
        if isinstance(tree, Big):
            own = summed_over(tree, bound) + [name for limit in tree.limits[:1] for name in compared(limit)]
            parts = [name for part in children(tree) for name in self.unbound(part, bound.union(own))]
            return parts if tree.limits or tree.operator == "for" else []
        if isinstance(tree, Sum):
            tree = self.reaching(tree, bound)
        return [name for child in children(tree) for name in self.unbound(child, bound)]

    def index_letters(self, index: Tree) -> list[str]:
        if base_of(index) and not index_names(index):
            return [name for own in self.resolved(index).indices for name in self.index_letters(own)]
        names = index_names(index) or [name for child in children(index) for name in self.index_letters(child)]
        is_free = self.loosely and not self.names.nodes
        return [own for own in names if own in self.names.indices or (is_free and own not in self.names.sizes)]

    def resolved(self, tree: Tree) -> Symbol:
        symbol = self.names.symbol(tree)
        return self.names.symbol(tree, True) if self.loosely and symbol.name not in self.names.typed else symbol

    def value(self, tree: Tree, bound: Bound) -> Tree:
        match tree:
            case Number() | Keyword(IMAGINARY_UNIT.text):
                return tree
            case Letter() | Scripted(Letter()):
                return self.symbol(tree, bound)
            case Scripted():
                return self.scripted(tree, bound)
            case Product():
                return self.product(tree, bound)
            case Sum():
                return with_children(self.reaching(tree, bound), lambda term: self.value(term, bound))
            case Binary("/", Product((Letter("d"), Letter())), Product((Letter("d"), Letter()))):
                raise InputError("derivatives are not read", tree.span, "give the derivative a letter")
            case Binary("/" | "^") | Range():
                return with_children(tree, lambda part: self.value(part, bound))
            case Conditional():
                loop = self.loop(bound)
                return replace(tree, body=self.value(tree.body, bound), condition=loop.test(tree.condition))
            case Bracket():
                return self.matrix(tree, bound)
            case Group("()" | "[]" | r"\{\}", (item,)) if not isinstance(item, Compare):
                return self.value(item, bound)
            case Group("()" | "[]"):
                return self.vector(tree.items, tree, bound)
            case Big() if tree.operator != "for":
                return self.big(tree, bound)
            case Apply():
                return self.applied(tree, bound)
            case Keyword() if tree == ONES:
                return Apply("ones", (), span=tree.span)
        what = "a set" if isinstance(tree, SetOf | Group) else "a relation" if isinstance(tree, Compare) else "this"
        raise InputError(f"{what} cannot stand where a value is needed", tree.span, "check the brackets round it")

    def symbol(self, tree: Tree, bound: Bound) -> Tree:
        base, span = base_of(tree), tree.span
        assert base is not None
        if is_numeral(tree):
            return Number(Fraction(base.text), span=span)
        if (names := index_names(tree)) and names[0] in bound:
            return Name(names[0], span=span)
        if isinstance(tree, Scripted) and base.text == "e" and not tree.lower and self.is_exponential(tree, base):
            return self.raised(
                Apply("exp", (self.value(tree.upper[0], bound),), span=span), tree.upper[1:], tree, bound
            )
        if self.meanings.is_complex and tree in (Letter("i"), Letter("j")):
            hint = "give the complex number a letter, and its value in the data"
            raise InputError(f"`{base.text}` could be the imaginary unit, an index or data", span, hint)
        if base.font == "bb":
            raise InputError(f"`{typed(base)}` cannot be read as a value", base.span, "give it a plain letter")
        symbol = self.resolved(tree)
        found: Tree = Name(symbol.name + "_" * bool(symbol.name in bound and symbol.indices), span=span)
        if base.text in self.meanings.ones or base.text in self.meanings.identities:
            found = Apply("ones" if base.text in self.meanings.ones else "eye", (), span=span)
        elif base.text == "I" and symbol.name[1:] in self.names.sizes | set("nmdp") and not symbol.indices:
            found = Apply("eye", (Name(symbol.name[1:], span=span),), span=span)
        elif base.text in self.meanings.units and len(symbol.indices) == 1:
            found = Subscript(Apply("eye", (), span=span), (self.index(symbol.indices[0], bound),), span=span)
        elif symbol.indices:
            indices = [self.index(own, bound) for own in symbol.indices]
            is_column = symbol.name in self.meanings.columns and len(indices) == 1
            whole = is_column or (0 if symbol.below else self.names.below[symbol.name])  # x^k, beside x_j^k
            found = Subscript(found, (*[AXIS] * whole, *indices), span=span)
        self.bold.update([found] * symbol.bold)
        return self.raised(found, symbol.powers, tree, bound)

    def is_exponential(self, tree: Scripted, base: Letter) -> bool:
        is_symbol = "e" in self.names.mentioned
        if is_symbol and "e" in self.names.variables and letters_in(tree.upper[0]):
            raise InputError("this could be an exponential or a power of `e`", tree.span, r"write `\exp`")
        is_power = tree.upper[0] in (TRANSPOSED, PRIME) or (is_symbol and not letters_in(tree.upper[0]))
        return not is_power and base.font != "bold"

    def index(self, tree: Tree, bound: Bound) -> Tree:
        if tree == AXIS:
            return tree
        found = self.value(tree, bound)
        for name in (name for name in names_in(found) if name in self.names.indices and name not in bound):
            hint = r"is a `\sum` missing, or the brackets round its terms?"
            raise InputError(f"the index `{name}` has no range here", tree.span, hint)
        return found

    def scripted(self, tree: Scripted, bound: Bound) -> Tree:
        if tree.base in (ONES, Number(Fraction(0))) and tree.lower:
            sizes = tuple(
                self.value(own, bound)
                for part in tree.lower
                for own in (children(part) if isinstance(part, Product) else [part])
            )
            return self.raised(
                Apply("ones", sizes, span=tree.span) if tree.base == ONES else tree.base, tree.upper, tree, bound
            )
        if tree.base == ONE and (tree.lower or tree.upper[0] in (TRANSPOSED, PRIME)):
            return self.scripted(replace(tree, base=replace(ONES, span=tree.span)), bound)
        if isinstance(tree.base, Apply) and tree.base.function == "trace" and tree.upper == (negation(ONE),):
            inverse = replace(tree, base=Group("()", tree.base.arguments))
            return self.value(replace(tree.base, arguments=(inverse,)), bound)
        found = self.value(tree.base, bound)
        if isinstance(tree.base, Group) and tree.base.items[1:] and tree.upper in ((TRANSPOSED,), (PRIME,)):
            return found  # a list is a row or a column, as its place asks
        if getattr(tree.base, "function", "") == "dot" and tree.lower == (Letter("F"),):
            pass  # the usual inner product of matrices
        elif tree.lower == (Keyword("plus"),):
            found = Apply("pos", (found,), span=tree.span)
        elif tree.lower:
            indices = self.names.split(Scripted(Letter(""), tree.lower, ()))
            if indices.name or isinstance(tree.base, Number):
                raise InputError("this subscript is not an index", tree.span, "give what it means a letter of its own")
            found = Subscript(found, tuple(self.index(own, bound) for own in indices.indices), span=tree.span)
        return self.raised(found, tree.upper, tree, bound)

    def raised(self, base: Tree, powers: Sequence[Tree], tree: Tree, bound: Bound) -> Tree:
        for power in powers:
            if (
                power == TWO
                and isinstance(base, Apply)
                and base.function == "sqrt"
                and base.arguments[0].span == base.span
            ):
                base = base.arguments[0]  # ‖x‖²_Q
                continue
            if power in (TRANSPOSED, PRIME) or (power == Letter("t") and "t" not in bound):
                is_plain = self.meanings.is_complex and power != PRIME
                is_number = typed(power) == "T" and "T" in {*self.names.sizes, *self.names.scalars, *self.names.listed}
                turned = RaisedToT if is_number and "T" not in self.names.arrays and not is_plain else Transpose
                base = turned(Apply("conj", (base,), span=tree.span) if is_plain else base, span=tree.span)
            elif isinstance(power, Keyword) and power.text in _MARKED:
                base = Apply(_MARKED[power.text], (base,), span=tree.span)
            elif isinstance(power, Apply) and power.function == ".^":
                base = Binary(".^", base, self.value(power.arguments[0], bound), span=tree.span)
            elif isinstance(power, Keyword):
                raise InputError("cannot tell what this superscript means", tree.span, r"a transpose is `^\top`")
            elif isinstance(power, Sum) and base_of(tree) and self.is_iteration(power, bound):
                raise InputError("this could be a power or an iterate", tree.span, "give the iterate its own letter")
            else:
                base = Binary("^", base, self.value(power, bound), span=tree.span)
        return base

    def is_iteration(self, power: Tree, bound: Bound) -> bool:
        known = {*bound, *self.names.sizes, *self.names.scalars, *self.names.listed}
        return letters_in(power) in (["k"], ["t"], ["n"]) and known.isdisjoint(letters_in(power))

    def product(self, tree: Product, bound: Bound) -> Tree:
        limits.check_items(len(tree.factors), tree.span)
        factors, operators = tree.factors, list(tree.operators)
        values, between, position = list[Tree](), list[str](), 0
        while position < len(factors):
            called = None
            earlier = getattr(factors[position - 1], "base", None) if position else None
            is_form = isinstance(earlier, Group) and earlier in factors[position + 1 : position + 2]  # (x - a)ᵀF(x - a)
            if operators[position : position + 1] == [" "] and not is_form:
                called = self.call(factors[position], factors[position + 1], bound)
            between += operators[position - 1 : position] if position else []
            _refuse_lost_index(factors[position - 1 : position + 1], bound)
            is_ones = factors[position] == ONE and between[-1:] == [" "]  # X 1
            values.append(called or self.value(replace(ONES, span=tree.span) if is_ones else factors[position], bound))
            position += 1 + bool(called)
        if "•" in between or "⊗" in between:
            cut = between.index("•" if "•" in between else "⊗")
            sides = (
                _multiplied(values[: cut + 1], between[:cut], tree),
                _multiplied(values[cut + 1 :], between[cut + 1 :], tree),
            )
            return Apply("dot" if "•" in between else "kron", sides, span=tree.span)
        if between[-2:] == ["·", " "] and isinstance(values[-2], Name) and values[-2].text.isupper():  # u · Du
            values[-2:] = [_multiplied(values[-2:], [between.pop()], tree)]
        return _multiplied(values, between, tree)

    def call(self, function: Tree, applied: Tree, bound: Bound) -> Tree | None:
        """A letter before brackets, if it is a function and not a factor."""
        group, base = applied.base if isinstance(applied, Scripted) else applied, base_of(function)
        if base is None or not isinstance(group, Group) or base.text in bound:
            return None
        is_operator = (base.text == "E" or base.font == "word") and base.text not in self.names.listed
        if group.brackets != "()" and is_operator:
            hint = r"an expectation is written as a sum over scenarios, and a product with `\cdot`"
            raise InputError(f"`{typed(base)}` could be an operator or a factor", base.span, hint)
        if group.brackets != "()":
            return None
        region = function.lower[0] if isinstance(function, Scripted) and function.lower else function
        if base.text == "sigma" and letters_in(region)[0] in self.meanings.regions:
            return Apply("support", (self.value(region, bound), self.value(group, bound)), span=function.span)
        if base.text == "delta" and letters_in(region)[0] in self.meanings.regions:
            inside = Member((self.value(group, bound),), self.value(region, bound), span=function.span)
            return Apply("indicator", (inside,), span=function.span)
        symbol = self.names.symbol(function)
        name = symbol.name.removesuffix("star")
        span = _spanning(function, applied)
        is_weight = symbol.indices and isinstance(applied, Scripted) and base.text not in _USUAL_FUNCTIONS  # wᵢ(xᵢ)²
        is_weight = is_weight or TRANSPOSED in symbol.powers or symbol.name in self.names.listed  # gᵀ(x - a)
        if (known := self.of_the_table(function, name, group.items)) and name not in self.meanings.functions:
            found = self.applied(replace(known, span=span), bound)
        elif name in self.meanings.functions or (not is_weight and self.looks_called(name, base, group)):
            self.meanings.functions.setdefault(name, "function")
            found = self.abstract(symbol, name, group, bound, span)
        else:
            return None
        return self.raised(found, applied.upper if isinstance(applied, Scripted) else (), applied, bound)

    def of_the_table(self, function: Tree, name: str, items: tuple[Tree, ...]) -> Apply | None:
        """By its name, with its constant as a subscript; or by its letter, as λ_max(X) is."""
        base, lower, upper = base_of(function), getattr(function, "lower", ()), getattr(function, "upper", ())
        if base is None or name in self.names.listed:
            return None
        if (base.text, base.font) == ("T", "text") and lower and upper:
            return Apply("partial_transpose", (*items, *upper, *lower))
        if base.font == "word" and base.text in WRITTEN and not upper:
            return Apply(WRITTEN[base.text], (*items, *lower))
        known = self.meanings.lists.get(name) or WRITTEN.get(name)
        return Apply(known, items) if known and not upper else None

    def looks_called(self, name: str, base: Letter, group: Group) -> bool:
        item = group.items[0]
        is_lone = (
            len(group.items) > 1 or isinstance(item, Letter) or (base_of(item) and not self.names.symbol(item).powers)
        )
        if (
            (base.font == "word" and not isinstance(item, Sum))
            or (is_lone and base.text not in _USUAL_FUNCTIONS)
            or len(group.items) > 1
        ):
            hint = (
                f"define it, as in `{typed(base)}(x) = ...`, or say that it is a convex function; a product is `\\cdot`"
            )
            raise InputError(
                f"`{typed(base)}` stands before brackets as a function does, but nothing defines it", base.span, hint
            )
        if base.text in ("f", "g", "h") and isinstance(item, Product):
            return True
        is_switch = ONE in children(item) and base.text not in ("f", "g", "ell", "phi")  # U(1 - y)
        is_doubtful = base.text in (*_USUAL_FUNCTIONS, "sigma") and not is_switch and name not in self.names.scalars
        is_doubtful |= name.removeprefix(base.text) in _PARAMETERS  # the loss ρ_τ(y - xᵀβ)
        if is_doubtful and not is_lone and self.names.uses[name] == 1 and name not in self.names.arrays:
            hint = f"say that `{typed(base)}` is a convex function, or write `{typed(base)} \\cdot (...)` for a product"
            raise InputError(f"`{typed(base)}` could be a function or a factor", base.span, hint)
        return bool(is_lone)

    def abstract(self, symbol: Symbol, name: str, group: Group, bound: Bound, span: Span | None) -> Tree:
        argument, indices = self.value(group, bound), tuple(self.index(own, bound) for own in symbol.indices)
        if self.meanings.functions[name] == "mapping":
            raise _vector_valued(name, span)
        if symbol.powers:
            raise InputError("a function cannot have this superscript", group.span, "put it after the brackets")
        if symbol.name != name:
            function: Tree = Name(name, span=span)
            return Apply("conjugate", (Subscript(function, indices) if indices else function, argument), span=span)
        return ApplyMember(name, (argument,), indices, span=span) if indices else Apply(name, (argument,), span=span)

    def reaching(self, tree: Sum, bound: Bound) -> Sum:
        """With each sum carried on over the later terms that have its index, as in `∑ᵢ aᵢxᵢ + bᵢ`."""
        terms, has_sum = list(tree.terms), any(isinstance(_last_factor(term), Big) for _, term in tree.terms)
        loose: set[str] = set()  # the indices that the later terms leave unbound
        for start in range(len(terms) - 2, -1, -1):
            sign, term = terms[start]
            loose.update(self.unbound(terms[start + 1][1], bound) if has_sum else ())
            big = _last_factor(term)
            if not isinstance(big, Big):
                continue
            own = set(summed_over(big, bound)) - bound
            later = range(start + 1, len(terms)) if own & loose else ()
            reached = [k for k in later if own.intersection(self.unbound(terms[k][1], bound))]
            if not reached:
                continue
            end = reached[-1] + 1
            after = terms[end][1] if end < len(terms) else None
            if sign < 0 or isinstance(term, Product) or isinstance(after, Number):
                hint = "put brackets round the terms that the sum is over"
                raise InputError(
                    f"it is not clear how far `{typed(big)}` reaches, and what it is multiplied with", big.span, hint
                )
            body = Sum(((1, big.body), *terms[start + 1 : end]), span=big.body.span)
            terms[start:end] = [(1, replace(big, body=body))]
        return replace(tree, terms=tuple(terms))

    def big(self, tree: Big, bound: Bound) -> Tree:
        loop = self.loop(bound)
        lone = tree.limits[0] if len(tree.limits) == 1 and isinstance(tree.limits[0], Range) else None
        free = self.unbound(tree.body, bound) if lone or not tree.limits else []
        if not tree.limits and not free:
            return Apply(tree.operator, (self.value(tree.body, bound),), span=tree.span)
        if lone and len(free) != 1:
            raise InputError("cannot tell which index these limits are for", tree.span, r"write `\sum_{i=1}^n`")
        for limit in [Compare((Letter(free[0]), lone), ("==",), span=tree.span)] if lone else tree.limits:
            if tree.operator in ("max", "min") and not self.is_about_indices(limit, tree):
                hint = "a problem inside an inner problem is written in YAML, under `where`"
                raise InputError(f"this `{tree.operator}` is not over an index", tree.span, hint)
            loop.add(limit)
        loop.leave_open([] if tree.limits else free, tree)
        for names, (over, where) in list(loop.ranges.items())[1:]:
            if set(loop.own).intersection(letters_in(over)) and set(names).isdisjoint(letters_in(tree.body)):
                hint = "give its index a range after the constraint, or a sum of its own"
                raise InputError(f"`{typed(where)}` could be a condition or a second range", where.span, hint)
        (clauses, condition), body = loop.finished(), self.value(tree.body, loop.bound)
        if tree.operator == "matrix" and len(clauses) == 2 and not condition:
            body, clauses = Bracket((For(body, clauses[1:], span=tree.span),), span=tree.span), clauses[:1]
        if tree.operator in ("vector", "matrix"):
            return Bracket((For(body, clauses, condition, span=tree.span),), span=tree.span)
        inner = body.arguments[0] if isinstance(body, Apply) and body.function == tree.operator else None
        if isinstance(inner, For) and not condition and set(loop.own).isdisjoint(bound_by(inner.clauses)):
            body, clauses, condition = inner.body, clauses + inner.clauses, inner.condition
        return Apply(tree.operator, (For(body, clauses, condition, span=tree.span),), span=tree.span)

    def is_about_indices(self, limit: Tree, big: Big) -> bool:
        scripts = {
            own
            for part in subtrees(big.body)
            if isinstance(part, Scripted)
            for script in part.lower + part.upper
            for own in letters_in(script)
        }
        return bool((scripts | self.names.indices).intersection(letters_in(limit))) or isinstance(
            children(limit)[-1] if children(limit) else None, Range
        )

    def vector(self, items: Sequence[Tree], tree: Tree, bound: Bound) -> Tree:
        if DOTS not in items:
            return Bracket(tuple(self.block(item, bound) for item in items), span=tree.span)
        if all(item in (ONE, DOTS) for item in items):
            return Apply("ones", (), span=tree.span)
        start, end, run = general(items, "sum", tree.span)
        entries = self.big(run, bound)
        assert isinstance(entries, Apply)
        if (start, end) != (0, len(items)):
            raise InputError("only some of these entries follow the dots' pattern", tree.span, "write them as blocks")
        return Bracket(entries.arguments, span=tree.span)

    def block(self, tree: Tree, bound: Bound) -> Tree:
        """Among the parts of a vector, the size of a zero counts."""
        if isinstance(tree, Scripted) and tree.base == ZERO and len(tree.lower) == 1 and not tree.upper:
            return Apply("zeros", (self.value(tree.lower[0], bound),), span=tree.span)
        return self.value(tree, bound)

    def matrix(self, tree: Bracket, bound: Bound) -> Tree:
        rows = list(map(children, tree.items))
        if len({len(row) for row in rows}) != 1:
            raise InputError("the rows of this matrix differ in length", tree.span, "give each the same number of `&`")
        if any(DOTS in row for row in rows) and 1 in (len(rows), len(rows[0])):
            return self.vector([cell for row in rows for cell in row], tree, bound)
        read = self.block if len(rows[0]) == 1 else self.value
        return with_children(tree, lambda row: with_children(row, lambda cell: read(cell, bound)))

    def applied(self, tree: Apply, bound: Bound) -> Tree:
        first, *orders = tree.arguments
        sets = self.names.sets if isinstance(first, Letter) else self.names.counted
        if tree.function == "abs" and base_of(first) and letters_in(first)[0] in sets:
            return Apply("size", (self.value(first, bound),), span=tree.span)
        is_vec = isinstance(first, Product) and len(first.factors) == 2 and letters_in(first)[:1] == ["vec"]
        if tree.function == "norm" and is_vec and (order := typed(orders[0]) if orders else "2") in _OF_ENTRIES:
            entries = self.value(children(first)[1], bound)
            parts = (entries, Keyword("fro")) if order == "2" else (Apply("abs", (entries,), span=tree.span),)
            return Apply(_OF_ENTRIES[order], parts, span=tree.span)
        if tree.function == "norm":
            return self.norm(tree, self.value(first, bound), orders, bound)
        if tree.function == "log" and getattr(first, "function", "") == "abs" and self.is_matrix(children(first)[0]):
            return replace(tree, arguments=(self.value(Apply("det", tuple(children(first)), span=first.span), bound),))
        items, known = tree.arguments, callable_named(name := WRITTEN.get(tree.function, tree.function))
        if name in PARTIAL and len(items) == 3:  # the sizes of the factors are m ⊗ n
            items = first, Group("[]", getattr(items[1], "factors", items[1:2]), span=tree.span), items[2]
        elif known and known.slots[:1] in (("list",), ("vector",)) and name not in ("dot", "max", "min"):
            end = len(items) - len(known.slots) + 1  # the entries of a list may stand without brackets
            items = (Group("[]", items[:end], span=tree.span), *items[end:]) if end > 1 else items
        return replace(tree, function=name, arguments=tuple(self.value(own, bound) for own in items))

    def is_matrix(self, tree: Tree) -> bool:
        """Whether it is made of capitals, with at most Greek letters for weights."""
        letters = [letters_in(own)[0] for own in symbols_in(tree)]
        capitals = [own for own in letters if own[0].isupper() and own not in self.names.sets]
        return bool(capitals) and all(own in capitals or own in GREEK.values() for own in letters)

    def norm(self, tree: Apply, inside: Tree, orders: Sequence[Tree], bound: Bound) -> Tree:
        for term in [own for _, own in inside.terms] if isinstance(inside, Sum) else [inside]:
            if self.meanings.functions.get(name := getattr(term, "function", "")) == "function":
                raise _vector_valued(name, term.span)
        usual = self.meanings.norm
        order = orders[0] if orders else None
        if isinstance(usual, str) and order in (None, AXIS):
            arguments = (inside,) if order is None else (Name(usual, span=tree.span), inside)
            return Apply(usual if order is None else "dual_norm", arguments, span=tree.span)
        if order is None:
            return replace(tree, arguments=(inside, usual) if isinstance(usual, Tree) else (inside,))
        if isinstance(order, Scripted) and order.base in (Letter("ell"), Letter("l"), Letter("L")):
            order = (*order.lower, *order.upper)[0]
        word = order.text if isinstance(order, Keyword) else "".join(letters_in(order))
        if len(orders) > 1 or word == "0":
            what = "the number of nonzeros is not a norm" if word == "0" else "a mixed norm is not read"
            raise InputError(what, tree.span, "write the 1-norm, or a sum of norms")
        if word in _ORDERS or word == "op":
            return replace(tree, arguments=(inside, Keyword(_ORDERS[word], span=order.span) if word != "op" else TWO))
        found = self.value(order, bound)
        if next(iter(names_in(found)), "")[:1].isupper():  # ‖x‖_Q = √(x'Qx)
            form = Binary(
                "*", Binary("*", Transpose(inside, span=tree.span), found, span=tree.span), inside, span=tree.span
            )
            return Apply("sqrt", (form,), span=tree.span)
        return replace(tree, arguments=(inside, found))


def _vector_valued(name: str, span: Span | None) -> InputError:
    return InputError(f"the values of `{name}` are vectors", span, f"write a family `{name}_i` of functions")


def _last_factor(term: Tree) -> Tree:
    return term.factors[-1] if isinstance(term, Product) else term


def _refuse_lost_index(pair: Sequence[Tree], bound: Bound) -> None:
    """In `x_ij` only the i is printed low."""
    first, second = (*pair, None, None)[:2]
    if isinstance(first, Scripted) and isinstance(second, Letter) and second.text in bound and (span := second.span):
        before = span.source_line[: span.column - 1]
        if before[-2:-1] == "_":
            hint = f"write `_{{{before[-1]}{second.text}}}`, or `\\cdot {second.text}`"
            raise InputError(f"this `{second.text}` could be a second index or a factor", span, hint)


def _spanning(first: Tree, last: Tree) -> Span | None:
    if not first.span or not last.span or first.span.line != last.span.line:
        return first.span
    return replace(first.span, width=max(first.span.width, last.span.column + last.span.width - first.span.column))


def _multiplied(values: Sequence[Tree], operators: Sequence[str], tree: Tree) -> Tree:
    found = values[0]
    for operator, value in zip(operators, values[1:], strict=True):
        if operator in ("•", "⊗"):
            raise InputError("this product needs brackets", tree.span, "put them round each pair of factors")
        found = Binary(_OPERATORS.get(operator, operator), found, value, span=_spanning(found, value) or tree.span)
    return found
