"""Past each limit the answer is a message that states it."""

import subprocess
import sys

import pytest

from dualderive.errors import InputError
from dualderive.parse import limits, parse_problem

HEAD = "variables:\n  x: scalar\n  y: vector(n)\n"


def minimising(objective):
    return f"{HEAD}minimize: {objective}\n"


def each_from_the_last(count, step):
    lines = "".join(f"  a{k + 1}: {step.replace('@', f'a{k}')}\n" for k in range(count))
    return f"{HEAD}where:\n  a0: x + 1\n{lines}minimize: a{count}\n"


PAST_A_LIMIT = {
    "brackets": lambda: minimising("(" * 50_000 + "x" + ")" * 50_000),
    "lists": lambda: "subject_to:\n" + "- " * 50_000 + "x\n",
    "signs": lambda: minimising("-" * 500 + "x"),
    "products": lambda: minimising("x*" * 500 + "x"),
    "conditions": lambda: minimising("(x if " + "not " * 500 + "n > 1)"),
    "tower": lambda: minimising("9^9^9^9 * x"),
    "power": lambda: minimising("(9^400)^999 * x"),
    "large number": lambda: minimising("1e999999999 * x"),
    "small number": lambda: minimising("1e-999999999 * x"),
    "digits": lambda: minimising("9" * 10_000 + " * x"),
    "denominators": lambda: minimising("+".join(f"x/{k}" for k in range(1, 1500))),
    "tokens": lambda: minimising("x+" * 150_000 + "x"),
    "characters": lambda: minimising("x+" * 10_000_000 + "x"),
    "doubling": lambda: each_from_the_last(60, "@ + @"),
    "doubling calls": lambda: each_from_the_last(60, "exp(@) + abs(@)"),
    "squaring": lambda: each_from_the_last(60, "@ * @"),
    "aliases": lambda: "a: &a0 [x, x]\n" + "".join(f"b{k}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60)),
    "indices": lambda: minimising("sum(x for " + ", ".join(f"i{k} in n" for k in range(30)) + ")"),
    "items": lambda: minimising("norm([" + "x, " * 3000 + "x])"),
    "entries": lambda: minimising("x") + "subject_to:\n" + "  - x >= 0\n" * 20_001,
    "assumptions": lambda: minimising("x") + "assume:\n" + "".join(f"  - n != {k + 2}\n" for k in range(201)),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(name):
    with pytest.raises(limits.TooLarge, match=r"^p\.yaml:\d+:\d+: error: .* the limit ") as caught:
        parse_problem(PAST_A_LIMIT[name](), "p.yaml")
    assert len(str(caught.value)) < 1000


def test_within_the_limits():
    deepest = limits.DEEPEST_BRACKETS
    assert parse_problem(minimising("(" * deepest + "x" + ")" * deepest)).objective.atom
    assert list(parse_problem(minimising("1e300 * x")).objective.terms.values()) == [10**300]


def test_errors_stop_at_ten():
    with pytest.raises(InputError) as caught:
        parse_problem(minimising("x") + "subject_to:\n" + "  - x > 0\n" * 100)
    assert len(caught.value.diagnostics) == limits.MOST_ERRORS


def test_the_command_refuses_under_a_memory_cap(tmp_path):
    pytest.importorskip("resource")
    names = ("brackets", "tower", "large number", "characters", "doubling calls", "aliases")
    for name in names:
        (tmp_path / name).write_text(PAST_A_LIMIT[name]())
    script = """
import resource, sys
from click.testing import CliRunner
from dualderive.cli import main
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
print(*(CliRunner().invoke(main, ["derive", file]).exit_code for file in sys.argv[1:]))
"""
    statuses = subprocess.check_output([sys.executable, "-c", script, *names], cwd=tmp_path, text=True)
    assert statuses.split() == ["2"] * len(names)
