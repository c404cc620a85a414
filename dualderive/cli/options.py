"""Arguments and options that several commands take."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from dualderive.model import CONVENTIONS

_Command = TypeVar("_Command", bound=Callable[..., None])
_FOR_LATEX = (
    ("--problem", "problem", "LABEL", "LaTeX: take this one of several problems, by label or number."),
    ("--variable", "variables", "DECLARATION", "LaTeX: declare a variable, as x or 'x: vector(n)'. Repeatable."),
    ("--parameter", "parameters", "DECLARATION", "LaTeX: declare data, as 'a: positive'. Repeatable."),
    ("--assume", "assume", "FACT", "LaTeX: state a fact about the data, as 'p > 1'. Repeatable."),
)


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    context.meta.setdefault("declarations", {})[option.name] = value


def declarations(command: _Command) -> _Command:
    """What LaTeX or a lone expression leaves out. `streams.declared` has their values."""
    for flag, name, metavar, text in reversed(_FOR_LATEX):
        settings: dict[str, Any] = {"metavar": metavar, "help": text, "multiple": name != "problem"}
        command = click.option(flag, name, expose_value=False, callback=_remember, **settings)(command)
    return command


def examples(*lines: str, using: str = "") -> str:
    """The end of a command's help. The lines run as they stand, once the bundled problem `using` is saved."""
    saving = [f"examples {using} -o {using}.yaml"] * bool(using)
    return "\b\nFor example:" + "".join(f"\n  dualderive {line}" for line in (*saving, *lines))


# Not `click.Path`: a file that cannot be read is reported by the API, like any other fault in it.
problem_file = click.argument("file")
problem_files = click.argument("files", metavar="FILE...", nargs=-1, required=True)
signs = click.option(
    "--signs",
    type=click.Choice(CONVENTIONS),
    default="standard",
    help="With shadow-price each multiplier is the optimum's rate of change in its right-hand side.",
)
new_variables = click.option(
    "--new-variables/--no-new-variables",
    default=True,
    show_default=False,
    help="Whether to name functions' arguments and seek a convex form first. The default is to do so.",
)
data = click.option(
    "--data",
    multiple=True,
    metavar="SOURCE",
    help="A .json, .yaml, .csv, .xlsx, .npz or .mat file; NAME=FILE (also .npy, .mtx); or NAME=NUMBER. Repeatable.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
OUTPUT_FILE = click.Path(dir_okay=False, readable=False)
seed = click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="The same seed gives the same run.")
