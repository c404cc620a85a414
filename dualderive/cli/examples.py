"""`dualderive examples`."""

from __future__ import annotations

import click

from dualderive.api import bundled
from dualderive.cli.streams import write


@click.command()
@click.argument("name", required=False)
def examples(name: str | None) -> None:
    """List the bundled problems, or print one."""
    if name is not None:
        write(bundled.example_text(name))
        return
    titles = bundled.examples()
    width = max(map(len, titles))
    write("\n".join(f"{known:{width}}  {title}" for known, title in titles.items()))
