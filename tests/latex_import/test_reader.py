"""LaTeX as authors write it. The snippets and their readings are model-labelled."""

import contextlib
import re
import runpy
from pathlib import Path

import pytest

import dualderive
from dualderive.errors import InputError

FUZZING = runpy.run_path(str(Path(__file__).with_name("fuzzing.py")))
HABITS = runpy.run_path(str(Path(__file__).with_name("habits.py")))
READ, REFUSED = FUZZING["cases"]("snippets.txt"), FUZZING["cases"]("refused.txt")
LP = r"$\min c^T x$ s.t. $Ax \ge b$, $x \ge 0$"


def without_comments(problem):
    return [line.split("  #")[0] for line in problem.yaml().split("\nlatex:")[0].splitlines()]


@pytest.mark.parametrize("name", READ)
def test_a_snippet_reads_as_it_is_meant(name):
    text, _, expected = READ[name].partition("\n--- reads as\n")
    problem = dualderive.loads(text, "a.tex")
    assert without_comments(problem) + [f"# {own.message}" for own in problem.remarks] == expected.splitlines()


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_clear_is_refused_where_it_stands(name):
    text, _, expected = REFUSED[name].partition("\n--- refused at ")
    with pytest.raises(InputError) as caught:
        dualderive.loads(text, "a.tex")
    fault = caught.value.diagnostics[0]
    assert [f"{fault.span.line}:{fault.span.column}", fault.message] == expected.splitlines()


@pytest.mark.parametrize("name", ["facility", "flow", "multi-line", "maxcut", "dispatch", "storage", "github-md"])
def test_no_sign_is_passed_over(name):
    text, turned = READ[name].partition("\n--- ")[0], {"+": "-", r"\le": r"\ge", r"\ge": r"\le"}
    before = without_comments(dualderive.loads(text, "a.tex"))
    for sign in re.finditer(r"\+|\\[lg]e(?![a-pr-z])", text):
        with contextlib.suppress(InputError):
            changed = dualderive.loads(text[: sign.start()] + turned[sign[0]] + text[sign.end() :], "a.tex")
            assert without_comments(changed) != before


def test_no_habit_changes_the_reading():
    assert [text for verdict, text in map(HABITS["outcome"], range(120)) if verdict != "read"] == []


def test_damaged_text_is_read_or_refused():
    for seed in range(400):
        FUZZING["check"](FUZZING["damaged"](seed))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff% \\max y\n" + text,
        lambda text: text.replace(r"\le ", r"\leqslant ").replace("^T", r"^{\mathsf{T}}"),
        lambda text: "\\newcommand{\\Sum}{\\sum}\n" + text.replace(r"\sum_", r"\Sum\limits_"),
        lambda text: "\\documentclass{article}\n\\begin{document}\n" + text + "\n\\end{document}\n$\\max z$",
    ],
)
def test_the_typesetting_does_not_change_the_reading(change):
    for name in ("svm-lecture", "facility", "flow", "textbook-dots", "mpc", "game", "cvar", "mbox-sub"):
        text = READ[name].partition("\n--- ")[0]
        assert without_comments(dualderive.loads(change(text), "a.tex")) == without_comments(dualderive.loads(text))


@pytest.mark.parametrize(
    ("text", "data", "value"),
    [
        (r"$\max 3x_1 + 5x_2$ s.t. $x_1 \le 4$, $3x_1 + 2x_2 \le 18$, $2x_2 \le 12$, $x_i \ge 0$", {}, 36),
        (r"$\min_x \|x - a\|^2$ s.t. $x_1 + \dots + x_n = 0$", {"a": [1, 2, 6]}, 27),
        (r"$\min_x \sum_{i=1}^n |x - a_i|$", {"a": [1, 2, 6]}, 5),
        (r"$\min_{x \in \mathbb{C}^n} \|x\|^2$ s.t. $a^H x = 1$, $a^T x = 1$", {"a": ["1+1j", "1-1j"]}, 0.5),
    ],
)
def test_the_optimum_is_the_known_one(text, data, value):
    assert dualderive.solve(dualderive.derive(text).dual, data).value == pytest.approx(value, abs=1e-5)


def test_a_problem_whose_objective_is_a_word_is_not_passed_over():
    first = r"\[ \text{minimize} \quad \text{cost} \quad \text{subject to} \quad x \ge 0 \]"
    with pytest.raises(InputError, match="in words"):
        dualderive.loads(first)
    with pytest.raises(InputError, match="2 problems"):
        dualderive.loads(first + r" Also \[ \max_y y \text{ s.t. } y \le 1 \]")


def test_an_index_before_its_own_range_is_a_factor():
    problem = dualderive.loads(r"$$\min_x \sum_i x_i \text{ s.t. } x_i \ge 3 i,\quad i = 1, \dots, n$$")
    assert dualderive.solve(problem, {"n": 3}).value == pytest.approx(18)


def test_only_what_is_inferred_has_a_reason():
    problem = dualderive.loads(r"Given $c \in \mathbb{R}^n$, $\min_x c^T x$ s.t. $Ax = b$")
    assert "c" not in problem.reasons
    assert "under the min" in problem.reasons["x"]
    assert "A: matrix(m, n)  # data, as nothing makes it a variable; a matrix, by its use in `Ax`" in problem.inferred


def test_options_add_what_is_missing():
    text = r"$\min (p - q)^T W (p - q) + t$"
    problem = dualderive.loads(text, variables=["q: vector(d)"], parameters=["W: psd"], assume=["t > 1"])
    expected = {"  q: vector(d)", "  W: psd matrix(d, d)", "  p: vector(d)", "  t: scalar", "  - t > 1"}
    assert expected <= set(without_comments(problem))
    with pytest.raises(InputError, match="has no `z`"):
        dualderive.loads(text, variables=["z"])
    with pytest.raises(InputError, match="declares its own"):
        dualderive.loads("variables: [x]\nminimize: x^2\n", variables=["x"])


def test_names_are_printed_as_they_were_typed():
    notes = dualderive.derive(r"$\min_{\mathbf{z}} \|\mathbf{z} - \hat{a}\|_2^2 + \varepsilon q^{\max}$").latex()
    assert all(own in notes for own in (r"\mathbf{z}", r"\hat{a}", r"\varepsilon", r"q^{\max}"))


@pytest.mark.parametrize("text", ["{" * 5000, "(" * 5000, "x^{" * 2000, r"\frac" * 2000, r"\log" * 2000, "|" * 3001])
def test_deep_nesting_is_refused(text):
    with pytest.raises(InputError):
        dualderive.loads(rf"$\min x + {text}$")


@pytest.mark.parametrize(
    ("text", "is_latex"),
    [
        (LP, True),
        ("minimize: $x^2$", True),
        ("min x^2\ns.t. x >= 1", True),
        ("variables:\n  x: scalar\nminimize: x^2  # in $\n", False),
        ("variables: [xbar]\nminimize: xbar^2\nlatex:\n  xbar: \\bar{x}\n", False),
        ('{"variables": {"x": "scalar"}, "minimize": "x^2", "latex": {"x": "\\\\xi"}}', False),
    ],
)
def test_the_language_is_told_by_the_text(text, is_latex):
    assert bool(dualderive.loads(text).reasons) == is_latex


@pytest.mark.parametrize("name", ["arcs-at-their-node", "arcs-at-another-letter"])
def test_the_arcs_at_a_node_are_those_of_the_graph(name):
    costs = {("a", "b"): 1, ("b", "c"): 2, ("a", "c"): 4}
    data = {"E": list(costs), "c": costs, "b": {"c": -1, "a": 1, "b": 0}}
    dual = dualderive.derive(READ[name].partition("\n--- ")[0]).dual
    assert dualderive.solve(dual, data).value == pytest.approx(3)
