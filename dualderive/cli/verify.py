"""`dualderive verify`."""

from __future__ import annotations

import sys

import click

from dualderive.api import numerical, symbolic
from dualderive.cli import options
from dualderive.cli.pictures import check_picture, save_picture
from dualderive.cli.progress import Progress
from dualderive.cli.streams import STANDARD_STREAM, check_output, read_problem, strict_json, write
from dualderive.model import Convention


@click.command()
@options.problem_file
@click.option(
    "--dual",
    "duals",
    multiple=True,
    metavar="CLAIMED",
    help="Check the dual in this problem file, not the derived one.",
)
@options.data
@click.option("--samples", type=click.IntRange(1), help="How many instances to sample, where there is no --data.")
@options.seed
@options.signs
@options.new_variables
@options.as_json
@click.option("--save-counterexample", "saved", type=options.OUTPUT_FILE, help="Write its data as JSON, for --data.")
@click.option("--plot", type=options.OUTPUT_FILE, help="Draw the dual function and the optimal values.")
def verify(
    file: str,
    duals: tuple[str, ...],
    data: tuple[str, ...],
    samples: int | None,
    seed: int,
    signs: Convention,
    new_variables: bool,
    as_json: bool,
    saved: str | None,
    plot: str | None,
) -> None:
    """Check the derived dual, or your own, with numbers.

    FILE is a problem file, or - for standard input. The verdict is strong (no gap), weak (the right dual, with a gap),
    wrong (exit status 1) or inconclusive (exit status 3).
    """
    if len(duals) > 1:
        raise click.UsageError("--dual is given more than once, but a run checks one dual")
    dual = duals[0] if duals else None
    if file == dual == STANDARD_STREAM:
        raise click.UsageError("FILE and --dual cannot both be standard input")
    check_output(saved, [file, dual, *data])
    check_picture(plot, [file, dual, *data])
    derivation = symbolic.derive(read_problem(file), signs=signs, new_variables=new_variables)
    claimed = None if dual is None else read_problem(dual)
    with Progress() as progress:
        report = numerical.verify(
            derivation,
            dual=claimed,
            data=data or None,
            samples=samples,
            seed=seed,
            curve=plot is not None,
            progress=progress.show,
        )
    found = report.to_json()
    write(strict_json(found) if as_json else str(report))
    if saved is not None and report.counterexample is not None:
        write(strict_json(found["counterexample"]["data"]), saved)
    elif saved is not None:
        click.echo(f"there is no counterexample, so {saved} was not written", err=True)
    if plot is not None:
        from dualderive import check

        save_picture(check.plot(report), plot)
    sys.exit(report.exit_status)
