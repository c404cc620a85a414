"""`dualderive solve`."""

from __future__ import annotations

import click

from dualderive.api import numerical
from dualderive.cli import options
from dualderive.cli.report import solution_report
from dualderive.cli.streams import read_problem, strict_json, text_width, write
from dualderive.errors import Unfinished
from dualderive.model import Convention


@click.command()
@options.problem_file
@options.data
@options.signs
@click.option("--tol", type=click.FloatRange(0, 1, min_open=True, max_open=True), help="The relative gap to stop at.")
@options.as_json
def solve(file: str, data: tuple[str, ...], signs: Convention, tol: float | None, as_json: bool) -> None:
    """Solve one instance of a problem, primal or dual.

    FILE is a problem file, or - for standard input.
    """
    solution = numerical.solve(read_problem(file), data, signs=signs, tol=tol)
    write(strict_json(solution.as_json()) if as_json else solution_report(solution.as_json(), text_width()))
    if solution.status == "failed":
        raise Unfinished(f"the solver failed: {solution.reason}")
