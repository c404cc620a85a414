"""The command line: a thin layer over the API."""

import importlib
from collections import UserDict
from typing import Any

import click

from dualderive.cli.exits import Commands


class _Loading(UserDict[str, Any]):
    """Holds the name of each command's module, and loads it when the command is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{self.data[name]}"), name)
        return command


_MODULES = {
    "derive": "symbolic",
    "verify": "verify",
    "solve": "solve",
    **dict.fromkeys(("kkt", "conjugate", "reformulate", "decompose", "show"), "symbolic"),
    "examples": "examples",
}


@click.group(
    cls=Commands,
    commands=_Loading(_MODULES),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100, "show_default": True},
)
@click.version_option(package_name="dualderive", message="dualderive %(version)s")
def main() -> None:
    """Derive, typeset and check the Lagrange dual of an optimisation problem.

    A problem's FILE is LaTeX, YAML, MPS or LP, or - for standard input.

    Exit status: 0 done, 1 a dual is wrong, 2 bad input, 3 valid input that could not be finished.

    \b
    For example:
      dualderive examples lasso -o lasso.yaml
      dualderive derive lasso.yaml
      dualderive verify lasso.yaml
    """
