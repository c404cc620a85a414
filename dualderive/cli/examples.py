"""`dualderive examples`."""

from __future__ import annotations

import shutil

import click

from dualderive.api import bundled
from dualderive.cli import options
from dualderive.cli.streams import STANDARD_STREAM, write
from dualderive.errors import InputError


@click.command(epilog=options.examples("examples", "examples -o bundled", using="lasso"))
@click.argument("name", required=False)
@click.option(
    "-o",
    "--output",
    default=STANDARD_STREAM,
    show_default=False,
    metavar="PATH",
    help="Write the problem to this file. With no NAME, copy them all and the problem set to this new folder.",
)
def examples(name: str | None, output: str) -> None:
    """List the bundled problems, print one, or copy them all."""
    if name is not None:
        write(bundled.example_text(name), output)
    elif output != STANDARD_STREAM:
        try:
            shutil.copytree(bundled.folder(), output, copy_function=shutil.copyfile)
        except OSError as error:
            raise InputError(f"cannot make the folder {output}: {error.strerror or error}") from None
    else:
        titles = bundled.examples()
        width = max(map(len, titles))
        write("\n".join(f"{known:{width}}  {title}" for known, title in titles.items()))
