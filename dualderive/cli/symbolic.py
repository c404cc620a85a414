"""The commands that write notes: `derive`, `kkt`, `conjugate`, `reformulate`, `decompose` and `show`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

import dualderive
from dualderive.api.files import is_model_file
from dualderive.api.options import FOLLOWER_FORMS, FollowerForm, require_choice
from dualderive.cli import options
from dualderive.cli.output import (
    FOR_PROBLEMS,
    TYPESET,
    WITH_MODEL_FILES,
    Output,
    writes_notes,
)
from dualderive.cli.streams import (
    STANDARD_STREAM,
    declared,
    read_problem,
)
from dualderive.model import Convention


@click.command(
    epilog=options.examples(
        "derive lasso.yaml --detail brief", "derive lasso.yaml --standalone -o notes.tex", using="lasso"
    )
)
@options.problem_files
@writes_notes(WITH_MODEL_FILES)
@options.data
@options.signs
@options.new_variables
@click.option("--fix", multiple=True, metavar="NAMES", help="Take these variables as parameters, such as y,z.")
@options.declarations
def derive(files: Sequence[str], signs: Convention, new_variables: bool, fix: Sequence[str], **layout: Any) -> None:
    """Derive the Lagrange dual, step by step.

    FILE is LaTeX, YAML, MPS or LP, or - for standard input; several make one document. The yaml format is the dual
    as a problem file; cvxpy is a Python module with primal(data) and dual(data); mps and lp are the dual in the
    numbers of --data.
    """
    chosen = Output.of(files, WITH_MODEL_FILES, **layout)
    work = partial(dualderive.derive, signs=signs, new_variables=new_variables, fix=fix)
    chosen.write(work, map(read_problem, files))


@click.command(epilog=options.examples("reformulate robust-budget.yaml -o counterpart.yaml", using="robust-budget"))
@options.problem_files
@writes_notes(WITH_MODEL_FILES)
@options.data
@click.option(
    "--follower", type=click.Choice(FOLLOWER_FORMS), default="kkt", help="The conditions that take a follower's place."
)
@options.declarations
def reformulate(files: Sequence[str], follower: FollowerForm, **layout: Any) -> None:
    """Bring a robust, min-max or bilevel problem to one level.

    FILE has inner problems, uncertain data or a follower. The yaml format is an ordinary problem
    file with the same optimal value. If that cannot be had exactly, the exit status is 3.
    """
    chosen = Output.of(files, WITH_MODEL_FILES, **layout)
    chosen.write(partial(dualderive.reformulate, follower=follower), map(read_problem, files))


@click.command(epilog=options.examples("decompose facility-location.yaml --fix y", using="facility-location"))
@options.problem_files
@click.option("--fix", multiple=True, metavar="NAMES", help="Benders: the master's variables, such as y,z.")
@click.option("--part", metavar="NAME", help="Write only this problem, such as master or subproblem.")
@writes_notes(FOR_PROBLEMS)
@options.signs
@options.declarations
def decompose(files: Sequence[str], fix: Sequence[str], part: str | None, signs: Convention, **layout: Any) -> None:
    """Split a problem into subproblems and a master.

    With --fix this is Benders' decomposition. Without, the constraints that FILE does not `keep` are relaxed, which
    gives the Lagrangian bound and the Dantzig-Wolfe master. The yaml format has a document for each part; cvxpy is a
    Python module that runs the loop.
    """

    def decomposed(problem: dualderive.Problem) -> dualderive.Notes:
        found = dualderive.decompose(problem, fix=fix, signs=signs)
        if part is None:
            return found
        require_choice("--part", part, found.parts)
        return found.parts[part]

    Output.of(files, FOR_PROBLEMS, **layout).write(decomposed, map(read_problem, files))


@click.command(
    epilog=options.examples("kkt water-filling.yaml", "kkt water-filling.yaml --solve", using="water-filling")
)
@options.problem_files
@writes_notes((*TYPESET, "yaml"))
@options.signs
@options.new_variables
@click.option("--solve", is_flag=True, help="Solve them by cases, and give the optimum in exact values.")
@options.declarations
def kkt(files: Sequence[str], signs: Convention, new_variables: bool, solve: bool, **layout: Any) -> None:
    """State the KKT conditions, or solve them exactly.

    FILE is LaTeX, YAML, MPS or LP, or - for standard input; several make one document. The yaml format is the
    conditions as a feasibility problem.
    """
    chosen = Output.of(files, TYPESET if solve else (*TYPESET, "yaml"), **layout)
    work = partial(dualderive.kkt, signs=signs, new_variables=new_variables, solve=solve)
    chosen.write(work, map(read_problem, files))


@click.command(
    epilog=options.examples("show canneries.yaml", "show canneries.yaml -o canneries.mps", using="canneries")
)
@options.problem_files
@writes_notes(WITH_MODEL_FILES)
@options.data
@options.declarations
def show(files: Sequence[str], **layout: Any) -> None:
    """Print the problem as it was read, in any format.

    FILE is LaTeX, YAML, MPS or LP, or - for standard input. For LaTeX, the yaml format gives the reason for each
    declaration that was inferred.
    """
    chosen = Output.of(files, WITH_MODEL_FILES, **layout)
    chosen.write(dualderive.show, (read_problem(file, reasons=chosen.form != "yaml") for file in files))


# An expression may start with a minus sign, which must not be taken for an option.
class _TakesExpression(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        return super().parse_args(ctx, [f" {a}" if re.match(r"-[^-]", a) and a not in known else a for a in args])


@click.command(
    cls=_TakesExpression, epilog=options.examples('conjugate "x*log(x)"', 'conjugate "abs(x)^p / p" --assume "p > 1"')
)
@click.argument("function", metavar="EXPRESSION|FILE")
@writes_notes(FOR_PROBLEMS)
@options.declarations
def conjugate(function: str, **layout: Any) -> None:
    """Derive the convex conjugate of a function.

    The function is an EXPRESSION, such as 'x*log(x)', or the objective of a problem FILE on its feasible set.
    --variable, --parameter and --assume apply to an expression too. Shapes that they leave out are inferred.
    """
    from dualderive.parse.language import LATEX_FILES, YAML_FILES, with_choice

    function = function.strip()
    is_file = with_choice(function)[0].lower().endswith((*YAML_FILES, *LATEX_FILES)) or is_model_file(function)
    is_file = is_file or function == STANDARD_STREAM or (os.path.exists(function) and not os.path.isdir(function))
    chosen = Output.of([function] * is_file, FOR_PROBLEMS, **layout)
    given = {name: own for name, own in declared().items() if name != "problem" and not is_file}
    source = read_problem(function) if is_file else " ".join(function.split())
    chosen.write(partial(dualderive.conjugate, **given), [source])
