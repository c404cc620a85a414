"""A problem, and the ways to get one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from dualderive import lazy
from dualderive import model as records
from dualderive.api.files import FilePath, Text, extension, is_model_file, model_format, read_file
from dualderive.api.notes import Notes
from dualderive.errors import Diagnostic, InputError, Unfinished
from dualderive.immutable import immutable

if TYPE_CHECKING:
    import cvxpy
    import sympy

    from dualderive.api.options import FollowerForm
    from dualderive.expr import Expr
    from dualderive.inner import Reformulated
    from dualderive.modelfile.matrix import Matrix


class Constraint(NamedTuple):
    """`left relation right`, entry by entry, for the indices within `limits` that meet the `condition`."""

    name: str | None
    left: sympy.Expr
    relation: str  # `<=`, `>=`, `==`, `>>` or `<<`; or `in K`, `in dual(K)`, where `right` is 0
    right: sympy.Expr
    limits: tuple[tuple[sympy.Symbol, sympy.Expr, sympy.Expr], ...]  # each index with its first and last value
    condition: sympy.Basic


@immutable
class Problem(Notes):
    """An optimisation problem, primal or dual."""

    model: records.Problem
    style: records.Problem | None = None  # of a dual: the primal whose notation it keeps
    originals: Mapping[str, Any] = field(default_factory=dict, compare=False)  # the caller's SymPy symbols, by name
    # Of one read from LaTeX: why each inferred declaration is as it is, by name; and what was assumed or not read.
    reasons: Mapping[str, str] = field(default_factory=dict, compare=False)
    remarks: tuple[Diagnostic, ...] = field(default=(), compare=False)

    @property
    def title(self) -> str:
        return self.model.title

    @property
    def steps(self) -> tuple[records.Step, ...]:
        if self.is_nested:
            from dualderive.explain.nesting import statement

            return (statement(self.model),)
        return _stating(self.model)

    def introduced(self, steps: tuple[records.Step, ...]) -> tuple[records.Step, ...]:
        """Steps about it, after what must be said first."""
        return steps

    @property
    def is_nested(self) -> bool:
        """Whether it has inner problems, uncertainty or a follower."""
        return self.model.nesting is not None

    def _flat(self) -> records.Problem:
        """For the formats that have no place for a problem inside a problem."""
        return self._reformulated().flat if self.is_nested else self.model

    def _reformulated(self, follower: FollowerForm = "kkt") -> Reformulated:
        from dualderive import inner
        from dualderive.explain.inexact import refusal

        try:
            return inner.reformulate(self.model, follower)
        except inner.Inexact as inexact:
            raise refusal(inexact) from None

    @property
    def notation(self) -> records.Problem:
        return self.style or self.model

    @property
    def sense(self) -> str:
        """`minimize` or `maximize`."""
        return self.model.sense

    @property
    def objective(self) -> sympy.Expr:
        return self._expression(self.model.objective)

    def _expression(self, expr: Expr) -> sympy.Expr:
        from dualderive.render.to_sympy import to_sympy

        return self._restored(to_sympy(expr, self.notation))

    def _restored(self, expression: Any) -> Any:
        if not self.originals:
            return expression
        from dualderive.sympy_import import restored

        return restored(expression, self.originals)

    @property
    def constraints(self) -> list[Constraint]:
        """A variable's attributes are not among them: its symbol carries its sign."""
        from dualderive.render.to_sympy import constraint_to_sympy

        found = []
        for own in self.model.constraints:
            left, right, limits, condition = constraint_to_sympy(own, self.model)
            relation = own.relation
            if own.cone:
                relation = f"in {own.cone.name}" if relation == "in" else f"in dual({own.cone.name})"
            left, right, condition = map(self._restored, (left, right, condition))
            bounds = tuple((index, self._restored(first), self._restored(last)) for index, first, last in limits)
            found.append(Constraint(own.name, left, relation, right, bounds, condition))
        return found

    @property
    def symbols(self) -> dict[str, Any]:
        """By name, the SymPy `Symbol` or `IndexedBase` of each size, set, parameter and variable."""
        from dualderive.render.to_sympy import sympy_symbol

        declared = (*self.model.given, *self.model.variables)
        return {symbol.name: self._restored(sympy_symbol(symbol)) for symbol in declared if symbol.role != "function"}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as its file, since symbols are told apart by identity."""
        return loads, (self.yaml(),), {"originals": self.originals}

    def yaml(self) -> str:
        """As a problem file."""
        from dualderive.render.problem_file import problem_yaml

        return problem_yaml(self.model, self.style, self.reasons)

    @property
    def inferred(self) -> list[str]:
        """The declarations that its text does not state in full, as lines of its file with the reasons."""
        return [line.strip() for line in self.yaml().splitlines() if "  # " in line] if self.reasons else []

    def cvxpy(self) -> str:
        """A Python module with `primal(data)`."""
        from dualderive.numeric.export import cvxpy_module

        return cvxpy_module(self._flat())

    def mps(self, data: Any = ()) -> str:
        """As an MPS file, if with this data it is a linear or a quadratic program."""
        return self._model_file("mps", data)

    def lp(self, data: Any = ()) -> str:
        """The same, as an LP file."""
        return self._model_file("lp", data)

    def _model_file(self, kind: str, data: Any) -> str:
        from dualderive.modelfile.files import written
        from dualderive.modelfile.lowering import lower
        from dualderive.numeric.data import as_data

        return written(lower(self._flat(), as_data(data), self.style), kind)


def _stating(problem: records.Problem) -> tuple[records.Step, ...]:
    from dualderive.model.notes import Program

    return (records.Step("", "problem", (Program(problem),), records.Detail.DUAL),)


class ModelFile(Problem):
    """The problem in an MPS or an LP file, or its dual. It is written out only when that is asked for."""

    matrix: Matrix
    is_nested = False

    def __init__(self, matrix: Matrix) -> None:
        vars(self).update(matrix=matrix, style=None, originals={}, reasons={}, remarks=())

    @cached_property
    def model(self) -> records.Problem:
        return _from_yaml(self.yaml(), f"<{self.title}, written out>").model

    @cached_property
    def relaxation(self) -> records.Problem:
        """What notes derive: its rows if they are few, and else its matrix form."""
        from dualderive.modelfile import statements

        if statements.is_small(self.matrix):
            return self.model if self.matrix.whole is None else ModelFile(self.matrix.relaxed).model
        return _from_yaml(statements.matrix_form(self.matrix), f"<{self.title}, in matrix form>").model

    def introduced(self, steps: tuple[records.Step, ...]) -> tuple[records.Step, ...]:
        """Steps about `relaxation`, after what sets it apart from the model."""
        from dualderive.modelfile.statements import description

        told = tuple(description(self.matrix))
        return (records.Step(steps[0].section, "model file", told, records.Detail.DUAL), *steps) if told else steps

    @property
    def title(self) -> str:
        return self.matrix.title

    @property
    def sense(self) -> str:
        return "minimize" if self.matrix.sign > 0 else "maximize"

    @property
    def notation(self) -> records.Problem:
        from dualderive.modelfile.statements import is_small

        return self.model if is_small(self.matrix) else self.relaxation

    @property
    def steps(self) -> tuple[records.Step, ...]:
        steps = _stating(self.notation)
        return steps if self.notation is vars(self).get("model") else self.introduced(steps)

    @property
    def advice(self) -> tuple[Diagnostic, ...]:
        return ()

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelFile, (self.matrix,)

    def yaml(self) -> str:
        from dualderive.modelfile.statements import written_out

        return written_out(self.matrix)

    def _model_file(self, kind: str, data: Any) -> str:
        from dualderive.modelfile.files import written

        self.refuse(data)
        return written(self.matrix, kind)

    def refuse(self, data: Any) -> None:
        if data is not None and (isinstance(data, os.PathLike) or len(data)):
            raise InputError("a model file holds its numbers, and takes no data")


_FORMULA = lazy.pattern(r"\$.*\$|\\(min|max|arg|begin|text)\b[^\\.]")
# A string is a problem's text if it has several lines or is LaTeX, and else a path.
Source: TypeAlias = Problem | FilePath | Text | Mapping[str, Any]


def load(path: FilePath, **latex: Any) -> Problem:
    """The problem in a file. The options are those of `loads`."""
    if is_model_file(path) and not any(latex.values()):
        from dualderive.modelfile.files import read

        return ModelFile(read(name := os.fspath(path), extension(name), name))
    return loads(*read_file(path), **latex)


def loads(
    text: str,
    name: str = "<problem>",
    *,
    problem: str | int | None = None,
    variables: Sequence[str] = (),
    parameters: Sequence[str] = (),
    assume: Sequence[str] = (),
) -> Problem:
    """The problem that a text states, in any language. `name` stands for the file, and its extension says which.

    The options are for LaTeX: `problem` chooses one of several, by label or number, and the others add declarations.
    """
    from dualderive.parse.language import is_latex

    kind = extension(name) if is_model_file(name) else model_format(text)
    if not kind and is_latex(text, name):
        from dualderive.latex_import import Given, read_latex

        found = read_latex(text, name, problem, Given(variables, parameters, assume))
        return Problem(found.problem(), reasons=found.reasons, remarks=tuple(found.remarks))
    if problem is not None or variables or parameters or assume:
        message = "a problem declares its own variables, parameters and assumptions"
        raise InputError(message, hint="--problem, --variable, --parameter and --assume are for LaTeX")
    if kind:
        from dualderive.modelfile.files import read_bytes

        return ModelFile(read_bytes(text.encode(), kind, name))
    return _from_yaml(text, name)


def _from_yaml(text: str, name: str) -> Problem:
    from dualderive.parse import parse_problem

    return Problem(parse_problem(text, name))


def show(problem: Source) -> Problem:
    """The problem as it was read, from anything that stands for one."""
    return as_problem(problem)


def from_dict(mapping: Mapping[str, Any]) -> Problem:
    """The problem with a problem file's keys and values."""
    return loads(*as_text(mapping))


def from_cvxpy(problem: cvxpy.Problem) -> tuple[Problem, dict[str, Any]]:
    """A CVXPY model as a problem and its data. Raises `Unfinished`, naming the atom, if the format lacks one."""
    from dualderive.cvxpy_import import import_model

    mapping, data = import_model(problem)
    try:
        return from_dict(mapping), data
    except InputError as error:  # the caller did not write the text that it points into
        fault = error.diagnostics[0]
        raise Unfinished(f"cannot import the model: {fault.message}", fault.span) from None


def from_sympy(
    *,
    variables: Iterable[Any],
    minimize: Any = None,
    maximize: Any = None,
    subject_to: Iterable[Any] | Mapping[str, Any] = (),
    assume: Iterable[Any] = (),
    attributes: Mapping[Any, str] | None = None,
    title: str = "",
) -> Problem:
    """A problem in SymPy's expressions. Its dual's are in the same symbols, and any that is no variable is data.

    A constraint is a relation or `(left, "<=", right)`, and limits as in a `Sum` may follow either in a tuple.
    `attributes` adds the format's words to a symbol's own assumptions, as in `{X: "psd"}`.
    """
    from dualderive.sympy_import import import_problem

    if (minimize is None) == (maximize is None):
        raise InputError("give either minimize or maximize", hint="minimize=0 asks only for feasibility")
    sense, objective = ("minimize", minimize) if maximize is None else ("maximize", maximize)
    mapping, originals = import_problem(sense, objective, variables, subject_to, assume, attributes or {})
    return replace(from_dict({"title": title} | mapping if title else mapping), originals=originals)


def as_problem(source: Source) -> Problem:
    if is_model_file(source):
        return load(source)  # type: ignore[arg-type]
    return source if isinstance(source, Problem) else loads(*as_text(source))


def as_text(source: Source) -> Text:
    if isinstance(source, Text):
        return source
    if isinstance(source, str) and ("\n" in source or (_FORMULA.search(source) and not os.path.exists(source))):
        return Text(source, "<problem>")
    if is_model_file(source):
        return Text(as_problem(source).yaml(), f"<{source}, written out>")
    if isinstance(source, str | os.PathLike):
        return read_file(source)
    if isinstance(source, Problem):
        return Text(source.yaml(), "<problem>")
    if isinstance(source, Mapping):
        from dualderive.parse import mapping_text

        return Text(mapping_text(source), "<problem>")
    raise TypeError(f"expected a Problem, a path, a problem's text or a mapping, not {type(source).__name__}")
