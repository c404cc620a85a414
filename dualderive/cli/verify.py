"""`dualderive verify`."""

from __future__ import annotations

import sys
from typing import Any

import click

from dualderive.api import symbolic, verifying
from dualderive.cli import options
from dualderive.cli.libraries import keep_to_one_thread, put_off_numpy_extras
from dualderive.cli.pictures import check_picture, save_picture
from dualderive.cli.progress import Progress
from dualderive.cli.streams import (
    STANDARD_STREAM,
    check_one_printed,
    check_output,
    read_problem,
    read_source,
    strict_json,
    write,
)
from dualderive.model import Convention


@click.command(
    epilog=options.examples(
        "verify lasso.yaml", "derive lasso.yaml -o mine.yaml", "verify lasso.yaml --dual mine.yaml", using="lasso"
    )
)
@options.problem_file
@click.option(
    "--dual",
    "duals",
    multiple=True,
    metavar="CLAIMED",
    help="Check the dual in this file, not the derived one. Repeat it, or name a folder, to mark many.",
)
@click.option("--reformulation", metavar="CLAIMED", help="Check this single-level form of a problem with inner ones.")
@options.data
@click.option("--samples", type=click.IntRange(0), metavar="N", help="How many instances; 0 for the proof alone.")
@options.seed
@options.signs
@options.new_variables
@options.as_json
@click.option("-o", "--output", type=options.OUTPUT_FILE, help="Write a row for each claim to this .csv file.")
@click.option("--save-counterexample", "saved", type=options.OUTPUT_FILE, help="Write its data as JSON, for --data.")
@click.option("--plot", type=options.OUTPUT_FILE, help="Draw the dual function and the optimal values.")
@options.declarations
def verify(
    file: str,
    duals: tuple[str, ...],
    reformulation: str | None,
    data: tuple[str, ...],
    samples: int | None,
    seed: int,
    signs: Convention,
    new_variables: bool,
    as_json: bool,
    output: str | None,
    saved: str | None,
    plot: str | None,
) -> None:
    """Prove and test the derived dual, or mark your own.

    FILE is LaTeX, YAML, MPS or LP, or - for standard input. The verdict is strong (no gap), weak (the right dual,
    perhaps with a gap), exact (of a reformulation), wrong (exit status 1) or inconclusive (exit status 3).
    """
    if [file, reformulation, *duals].count(STANDARD_STREAM) > 1:
        raise click.UsageError("FILE and --dual cannot both be standard input, nor can two claims")
    many = len(duals) > 1 or any(map(verifying.is_folder, duals))
    if many and (saved or plot or reformulation):
        raise click.UsageError("--save-counterexample, --plot and --reformulation are for one claim")
    if samples == 0 and (saved or plot):
        raise click.UsageError("--save-counterexample and --plot need samples")
    if output is not None and not (duals and (output == STANDARD_STREAM or output.lower().endswith(".csv"))):
        raise click.UsageError("-o writes the marks of the claims in --dual, to a .csv file or to -")
    check_one_printed(output, as_json)
    files = list(map(str, verifying.claims_in(duals, file)))
    for written in (saved, output):
        check_output(written, [file, reformulation, *files, *data])
    check_picture(plot, [file, *files, *data])
    if not data:
        keep_to_one_thread()  # sampled arrays are tiny
    if samples != 0:
        put_off_numpy_extras()
    derivation = symbolic.derive(read_problem(file), signs=signs, new_variables=new_variables)
    claims = [read_source(own) if own == STANDARD_STREAM else own for own in files]
    with Progress("proving") as progress:
        settings: dict[str, Any] = {"data": data or None, "samples": samples, "seed": seed, "progress": progress.show}
        if many:
            marks = verifying.mark(derivation, claims, **settings)
        else:
            settings["reformulation"] = reformulation and read_source(reformulation)
            report = verifying.verify(derivation, dual=next(iter(claims), None), curve=plot is not None, **settings)
    from dualderive import check

    marks = marks if many else check.Marks(dict.fromkeys(files or [file], report))
    if output is not None:
        write(marks.to_csv(), output)
    shown = marks if many else report
    if output != STANDARD_STREAM:
        write(strict_json(shown.to_json()) if as_json else str(shown))
    if saved is not None and report.counterexample is not None:
        write(strict_json(report.to_json()["counterexample"]["data"]), saved)
    elif saved is not None:
        click.echo(f"there is no counterexample, so {saved} was not written", err=True)
    if plot is not None:
        save_picture(check.plot(report), plot)
    sys.exit(marks.exit_status)
