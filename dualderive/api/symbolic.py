"""Duals, optimality conditions and conjugates. Nothing here needs data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, overload

from dualderive import model as records
from dualderive.api.notes import Notes, RecordNotes
from dualderive.api.options import require_choice
from dualderive.api.problem import ModelFile, Problem, Source
from dualderive.api.reformulation import Reformulation, of_one_level
from dualderive.errors import Diagnostic, InputError, Unfinished
from dualderive.immutable import immutable

if TYPE_CHECKING:
    import sympy

    from dualderive.api.exact import ExactSolution
    from dualderive.expr import Symbol


def _closed_form(found: records.Problem | None, primal: Problem, obstacle: Diagnostic | None) -> Problem:
    if found is not None:
        return Problem(found, primal.model, primal.originals)
    if obstacle is not None:
        raise Unfinished.of(obstacle)
    raise Unfinished(
        "the functions are abstract, so the answer keeps its infimum and cannot be written as a problem",
        primal.model.span,
        "the text, LaTeX, Markdown and JSON formats show it",
    )


@immutable
class Derivation(RecordNotes):
    """The steps from a primal to its dual, and what holds at their optima."""

    model: records.Derivation
    originals: Mapping[str, Any] = field(default_factory=dict, compare=False)
    reformulation: Reformulation | None = None  # which gave the primal, if the problem had problems inside it

    @property
    def steps(self) -> tuple[records.Step, ...]:
        return self.model.steps + self.model.conclusions + self._answer

    @property
    def advice(self) -> tuple[Diagnostic, ...]:
        """Without solving for the answer, which has none."""
        return tuple(own for step in self.model.steps + self.model.conclusions for own in step.advice)

    @cached_property
    def _answer(self) -> tuple[records.Step, ...]:
        """It needs SymPy, so it is worked out only when the notes are read. A browser may not have loaded that."""
        from dualderive.exact.size import is_small

        if not is_small(self.model.primal) or find_spec("sympy") is None:
            return ()
        from dualderive.explain.answers import answer_steps

        return answer_steps(self.model)

    @property
    def primal(self) -> Problem:
        return Problem(self.model.stated, originals=self.originals)

    @property
    def convex(self) -> bool:
        """Whether the primal was proved convex."""
        return self.model.convex

    @property
    def obstacle(self) -> Diagnostic | None:
        """Why the steps stop short of a dual, if they do."""
        return None if self.model.relaxation else self.model.obstacle

    @property
    def dual(self) -> Problem:
        """Raises `Unfinished` if an infimum remains."""
        return _closed_form(self.model.dual, self.primal, self.model.obstacle)

    @property
    def lagrangian(self) -> sympy.Expr:
        return self.primal._expression(self.model.lagrangian)

    @property
    def dual_function(self) -> Problem:
        """g as the infimum leaves it: the objective where the constraints hold, and infinite elsewhere."""
        return _closed_form(self.model.dual_function, self.primal, self.model.obstacle)

    def yaml(self) -> str:
        """The dual, as a problem file."""
        return self.dual.yaml()

    def mps(self, data: Any = ()) -> str:
        """The dual as an MPS file, if with this data it is a linear or a quadratic program."""
        return self.dual.mps(data)

    def lp(self, data: Any = ()) -> str:
        """The same, as an LP file."""
        return self.dual.lp(data)

    def cvxpy(self) -> str:
        """A Python module with `primal(data)` and `dual(data)`."""
        from dualderive.numeric.export import cvxpy_module

        return cvxpy_module(self.model.stated, self.dual.model)


class ModelFileDerivation(Derivation):
    """The dual comes from the arrays. The steps are derived only if they are read."""

    source: ModelFile
    signs: records.Convention

    def __init__(self, source: ModelFile, signs: records.Convention) -> None:
        source.matrix.require_convex()
        vars(self).update(source=source, signs=signs, originals={})

    @cached_property
    def model(self) -> records.Derivation:
        from dualderive import explain

        record = explain.derive(self.source.relaxation, self.signs)
        return replace(record, steps=self.source.introduced(record.steps))

    @property
    def primal(self) -> Problem:
        return self.source

    @cached_property
    def dual(self) -> Problem:
        return ModelFile(self.source.matrix.dual(self.signs))

    @property
    def obstacle(self) -> Diagnostic | None:
        return self.model.obstacle if "model" in vars(self) else None

    @property
    def advice(self) -> tuple[Diagnostic, ...]:
        matrix = self.source.matrix
        return () if matrix.whole is None or "model" in vars(self) else (Diagnostic(matrix.relaxation_note),)

    def cvxpy(self) -> str:
        from dualderive.numeric.export import cvxpy_module

        return cvxpy_module(self.source.model, self.dual.model)


@immutable
class Conditions(RecordNotes):
    """A primal with its multipliers, and what holds at its optima."""

    model: records.Derivation
    caveat: str = ""  # which the steps state, and a problem file must too

    @property
    def steps(self) -> tuple[records.Step, ...]:
        return self.model.steps + self.model.conclusions

    def yaml(self) -> str:
        """The conditions, as a feasibility problem in the variables and the multipliers."""
        from dualderive.explain.inexact import refusal
        from dualderive.inner import Inexact
        from dualderive.inner.optimum import system

        try:
            conditions = Problem(system(self.model.primal, self.model.convention), self.model.primal)
        except Inexact as inexact:
            raise refusal(inexact) from None
        return f"# {self.caveat}\n" * bool(self.caveat) + conditions.yaml()


@immutable
class Conjugate(RecordNotes):
    """The steps from a function to its convex conjugate."""

    model: records.Conjugation
    originals: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def obstacle(self) -> Diagnostic | None:
        """Why the steps stop short of a closed form, if they do."""
        return self.model.obstacle

    @property
    def function(self) -> Problem:
        """A problem whose optimal value is the conjugate. Raises `Unfinished` if a supremum remains."""
        return _closed_form(self.model.function, Problem(self.model.primal, originals=self.originals), self.obstacle)

    def yaml(self) -> str:
        """`function`, as a problem file."""
        return self.function.yaml()

    def cvxpy(self) -> str:
        """A Python module whose `dual(data)` is `function`."""
        from dualderive.numeric.export import cvxpy_module

        return cvxpy_module(self.model.primal, self.function.model)


def variables_named(problem: records.Problem, names: str | Sequence[str]) -> list[Symbol]:
    """Those to fix. Each string may list several, with commas."""
    from dualderive.parse.spelling import plain_name

    variables = {variable.name: variable for variable in problem.variables}
    texts = [names] if isinstance(names, str) else names
    wanted = [plain_name(name.strip()) for text in texts for name in text.split(",")]
    hint = f"the variables are {', '.join(variables)}"
    for name in wanted:
        if name not in variables:
            raise InputError(f"cannot fix `{name}`: only a whole variable of the problem can be fixed", hint=hint)
    if wanted and variables.keys() <= set(wanted):
        raise InputError("with every variable fixed, nothing is left to optimise", hint=hint)
    return [variable for name, variable in variables.items() if name in wanted]


def derive(
    problem: Source,
    *,
    signs: records.Convention = "standard",
    new_variables: bool = True,
    fix: str | Sequence[str] = (),
) -> Derivation:
    """The Lagrange dual, with the variables in `fix` as parameters.

    Where no closed form is found the steps so far are returned, with their `obstacle`.
    """
    require_choice("signs", signs, records.CONVENTIONS)
    stated = of_one_level(problem)
    if isinstance(stated, ModelFile) and not fix:
        return ModelFileDerivation(stated, signs)
    from dualderive import explain

    primal = stated.model
    if fixed := variables_named(primal, fix):
        from dualderive.engine.decompose.parts import with_fixed

        primal = with_fixed(primal, fixed)
    record = explain.derive(primal, signs, new_variables)
    if record.obstacle is not None:
        from dualderive.explain.decomposition import with_subproblems

        record = with_subproblems(record)
    if isinstance(stated, Reformulation):
        return Derivation(replace(record, steps=stated.introduced(record.steps)), stated.originals, stated)
    return Derivation(record, stated.originals)


@overload
def kkt(
    problem: Source, *, signs: records.Convention = ..., new_variables: bool = ..., solve: Literal[True]
) -> ExactSolution: ...
@overload
def kkt(problem: Source, *, signs: records.Convention = ..., new_variables: bool = ..., solve: bool = ...) -> Notes: ...
def kkt(
    problem: Source, *, signs: records.Convention = "standard", new_variables: bool = True, solve: bool = False
) -> Notes:
    """The optimality conditions. With `solve`, their exact solution by cases, or else `Unfinished` is raised."""
    from dualderive import explain

    require_choice("signs", signs, records.CONVENTIONS)
    stated = of_one_level(problem)
    if isinstance(stated, ModelFile):
        stated.matrix.require_convex()
    if solve:
        from dualderive.api.exact import ExactSolution
        from dualderive.explain.cases import worked

        found = worked(stated.model, signs)
        return ExactSolution(replace(found, steps=stated.introduced(found.steps)))
    record = explain.kkt(stated.relaxation if isinstance(stated, ModelFile) else stated.model, signs, new_variables)
    steps = stated.introduced(record.steps)
    caveat = stated.matrix.relaxation_note if isinstance(stated, ModelFile) and stated.matrix.whole is not None else ""
    return Conditions(record if steps is record.steps else replace(record, steps=steps), caveat)


def conjugate(
    function: Source, *, variables: Sequence[str] = (), parameters: Sequence[str] = (), assume: Sequence[str] = ()
) -> Conjugate:
    """The convex conjugate of an expression, or of a problem's objective on its feasible set.

    A string of one line is an expression. Its names are declared as in a file, `x: vector(n)`, or else inferred.
    """
    from dualderive import explain
    from dualderive.api.guessing import function_problem, reading
    from dualderive.expr.linear import inline
    from dualderive.inference.given import Given

    if isinstance(function, str) and "\n" not in function:
        found = explain.conjugate(function_problem(function, Given(variables, parameters, assume)))
        first, *later = found.steps
        return Conjugate(replace(found, steps=(first, reading(found.primal, first.section), *later)))
    if variables or parameters or assume:
        raise InputError("a problem declares its own variables, parameters and assumptions")
    stated = of_one_level(function)
    if not isinstance(stated, Reformulation):
        return Conjugate(explain.conjugate(stated.model), stated.originals)
    if stated.sense == "maximize" and any(own.name in stated.added for own in inline(stated.model.objective).symbols):
        hint = "f is the objective; to conjugate its negative, minimise that"
        raise Unfinished("the objective is a greatest value over further variables", stated.model.span, hint)
    found = explain.conjugate(stated.model, stated.added)
    return Conjugate(replace(found, steps=stated.introduced(found.steps)), stated.originals)
