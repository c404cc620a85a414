"""`dualderive solve`."""

from __future__ import annotations

import math
import sys
from typing import Any

import click

from dualderive.api import numerical
from dualderive.api.files import is_model_file
from dualderive.api.options import METHODS, SAMPLINGS, Method
from dualderive.cli import options
from dualderive.cli.exits import INTERRUPTED
from dualderive.cli.libraries import keep_to_one_thread, put_off_numpy_extras
from dualderive.cli.pictures import check_picture, save_picture
from dualderive.cli.progress import Progress
from dualderive.cli.report import solution_report
from dualderive.cli.streams import (
    STANDARD_STREAM,
    check_one_printed,
    check_output,
    read_problem,
    strict_json,
    text_width,
    write,
)
from dualderive.errors import InputError, Unfinished

_POSITIVE = click.FloatRange(0, min_open=True)


@click.command(
    epilog=options.examples(
        'solve lasso.yaml --data "A=[[1,0],[1,2]]" --data "b=[1,3]" --data lambda=0.1 -o results.csv', using="lasso"
    )
)
@options.problem_file
@options.data
@options.signs
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="conic",
    help="A conic solver, stochastic gradient descent, or block-coordinate Frank-Wolfe on the dual.",
)
@click.option(
    "--tol",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="E",
    help="The relative error to aim for: unless given, 1e-6 for conic, 1e-3 for bcfw and 1e-2 for sgd.",
)
@click.option("--time-limit", "--max-seconds", type=_POSITIVE, metavar="S", help="Stop after this many seconds.")
@options.as_json
@click.option("-o", "--output", type=options.OUTPUT_FILE, help="Also write the results to this .csv or .xlsx file.")
@options.seed
@click.option("--max-passes", type=_POSITIVE, metavar="N", help="bcfw, sgd: stop after this many passes over the data.")
@click.option("--plot", type=options.OUTPUT_FILE, help="bcfw, sgd: draw the gap against passes.")
@click.option(
    "--sampling", type=click.Choice(SAMPLINGS), help="bcfw: draw blocks by their gaps (the default) or evenly."
)
@click.option("--batch", type=click.IntRange(1), metavar="N", help="sgd: the terms drawn for a step.")
@click.option("--diameter", type=_POSITIVE, metavar="D", help="sgd: an optimum is within D/2 of the start.")
@click.option("--gradient-bound", type=_POSITIVE, metavar="G", help="sgd: a sampled gradient's mean square is <= G^2.")
@options.declarations
def solve(
    file: str,
    data: tuple[str, ...],
    method: Method,
    tol: float | None,
    as_json: bool,
    output: str | None,
    plot: str | None,
    **settings: Any,
) -> None:
    """Solve one instance of a problem, primal or dual.

    FILE is LaTeX, YAML, MPS or LP, or - for standard input. bcfw and sgd prove a bound on the optimum with the derived
    dual. At a limit (exit status 3) or on Ctrl-C they report their best point and its gap.
    """
    if plot is not None and method == "conic":
        raise InputError("plot does not apply to the method conic", hint="it is for bcfw and sgd")
    if output is not None and output != STANDARD_STREAM and not output.lower().endswith((".csv", ".xlsx")):
        raise InputError(f"cannot write {output}: results go to a .csv or an .xlsx file", hint="--json prints JSON")
    check_one_printed(output, as_json)
    check_output(output, [file, *data])
    check_picture(plot, [file, *data])
    if method != "conic":
        keep_to_one_thread()
    if not is_model_file(file):
        put_off_numpy_extras()
    goal = tol or numerical.USUAL_TOLERANCES.get(method, 0)
    with Progress("solving", counted=False) as bar:

        def show(passes: float, gap: float) -> None:
            digits = -math.log10(min(max(gap, goal), 1))
            bar.show(f"pass {passes:.0f}, gap {gap:.1e} (to {goal:g})", digits, -math.log10(goal))

        solution: Any = numerical.solve(read_problem(file), data, method=method, tol=tol, progress=show, **settings)
    if output == STANDARD_STREAM:
        write(solution.to_csv())
    else:
        found, errors = solution.as_json(), {"value": solution.error, **solution.errors}
        write(strict_json(found) if as_json else solution_report(found, errors, text_width(), solution.legends))
    if output is not None and output != STANDARD_STREAM:
        # Without the byte-order mark, Excel does not read UTF-8.
        text = solution.to_csv() if output.lower().endswith(".csv") else None
        write(solution.to_xlsx() if text is None else "\ufeff" * (not text.isascii()) + text, output)
    if plot is not None:
        save_picture(solution.plot(), plot)
    if solution.status == "failed":
        raise Unfinished(f"the solver failed: {solution.reason}")
    if solution.status == "limit" and method == "conic":
        raise Unfinished(solution.reason, hint="raise --time-limit")
    if solution.status == "limit":
        hint = "raise --tol, --max-passes or --time-limit" + ", or --diameter" * (settings["diameter"] is not None)
        raise Unfinished(f"{method} stopped at a relative gap of {solution.gap:.2g}, above {goal:g}", hint=hint)
    if solution.status == "interrupted":
        click.echo("interrupted", err=True)
        sys.exit(INTERRUPTED)
