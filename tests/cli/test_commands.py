"""What each command prints, on which stream, and with which exit status."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from dualderive.api.bundled import example_text
from dualderive.cli import main
from dualderive.cli.streams import strict_json

SQUARE = "variables:\n  x: scalar\nminimize: x^2\nsubject_to:\n  nu: x == 3\n"
NO_CLOSED_FORM = (
    "parameters:\n  a: scalar\nvariables:\n  x, y: scalar\nminimize: exp(x) * log(y)\nsubject_to: x + y <= a\n"
)


def run(*words, status=0, **options):
    result = CliRunner().invoke(main, words, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def printed_json(*words, **options):
    return json.loads(run(*words, **options).stdout, parse_constant=pytest.fail)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DUALDERIVE_DEBUG", raising=False)
    Path("square.yaml").write_text(SQUARE)
    Path("stuck.yaml").write_text(NO_CLOSED_FORM)
    for name in ("lasso", "lp-standard", "min-max", "two-duals"):
        Path(f"{name}.yaml").write_text(example_text(name))


def test_version():
    assert run("--version").stdout.startswith("dualderive 0.")


def test_examples_are_listed_printed_and_suggested():
    assert ["structured-svm", "Structured", "SVM"] in [line.split() for line in run("examples").stdout.splitlines()]
    assert run("examples", "lasso").stdout == Path("lasso.yaml").read_text()
    assert "analytic-centre" in run("examples", "analytic-center", status=2).stderr
    assert "did you mean" not in run("examples", "../pyproject", status=2).stderr


def test_a_derivation_goes_to_standard_output_alone():
    result = run("derive", "-", input=example_text("lasso"))
    assert result.stdout == run("derive", "lasso.yaml").stdout
    assert "Lagrangian" in result.stdout
    assert "\x1b" not in result.stdout
    assert not result.stderr


def test_less_detail_is_shorter():
    dual, brief, full = (run("derive", "lasso.yaml", "--detail", detail).stdout for detail in ("dual", "brief", "full"))
    assert len(dual) < len(brief) < len(full)


def test_text_fits_the_terminal():
    assert max(map(len, run("derive", "lasso.yaml", env={"COLUMNS": "60"}).stdout.splitlines())) <= 60


@pytest.mark.parametrize(
    ("extension", "form"),
    [("txt", "text"), ("tex", "latex"), ("md", "markdown"), ("json", "json"), ("YAML", "yaml"), ("py", "cvxpy")],
)
def test_the_format_follows_the_extension(extension, form):
    assert not run("derive", "lasso.yaml", "-o", f"out.{extension}").output
    printed = run("derive", "lasso.yaml", "--format", form, env={"COLUMNS": "100"}).stdout
    assert Path(f"out.{extension}").read_text(encoding="utf-8") == printed


def test_a_given_format_beats_the_extension():
    run("derive", "lasso.yaml", "-o", "out.tex", "--format", "yaml")
    assert "maximize" in yaml.safe_load(Path("out.tex").read_text())


def test_standalone_is_a_latex_document():
    assert "\\documentclass" in run("derive", "lasso.yaml", "--standalone").stdout
    assert "\\documentclass" not in run("derive", "lasso.yaml", "--format", "latex").stdout
    assert "--standalone" in run("derive", "lasso.yaml", "--standalone", "--format", "json", status=2).stderr


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdf():
    run("derive", "square.yaml", "-o", "notes.pdf")
    assert Path("notes.pdf").read_bytes().startswith(b"%PDF")
    assert [path.name for path in Path().glob("notes.*")] == ["notes.pdf"]


def test_pdf_without_pdflatex():
    assert "pdflatex" in run("derive", "square.yaml", "-o", "notes.pdf", env={"PATH": ""}, status=3).stderr
    assert not Path("notes.pdf").exists()


def test_without_a_closed_form_the_steps_so_far_are_shown():
    result = run("derive", "stuck.yaml", status=3)
    assert "Lagrangian" in result.stdout
    assert result.stderr.startswith("stuck.yaml:")
    assert not run("derive", "stuck.yaml", "-o", "dual.yaml", status=3).stdout
    assert not Path("dual.yaml").exists()


def test_the_min_max_form_is_an_answer_but_not_a_problem():
    assert not run("derive", "min-max.yaml").stderr
    for form in ("yaml", "cvxpy"):
        assert "abstract" in run("derive", "min-max.yaml", "--format", form, status=3).stderr


def test_new_variables_can_be_refused():
    assert "variables" in yaml.safe_load(run("derive", "two-duals.yaml", "--format", "yaml").stdout)
    assert not yaml.safe_load(run("derive", "two-duals.yaml", "--format", "yaml", "--no-new-variables").stdout).get(
        "variables"
    )


def test_kkt_has_the_conditions_and_not_the_derivation():
    conditions = run("kkt", "lp-standard.yaml").stdout
    assert "slackness" in conditions.lower()
    assert len(conditions) < len(run("derive", "lp-standard.yaml").stdout)
    assert printed_json("kkt", "lp-standard.yaml", "--format", "json")
    run("kkt", "lp-standard.yaml", "-o", "kkt.py", status=2)


def test_conjugate_of_an_expression_or_a_file():
    assert "exp" in run("conjugate", "x*log(x)", "--format", "yaml").stdout
    assert "log" in run("conjugate", "-log(x)", "--format", "yaml").stdout
    assert "inv(P)" in run("conjugate", "x'*P*x", "--parameter", "P: pd matrix(n, n)", "--format", "yaml").stdout
    assert run("conjugate", "square.yaml").stdout == run("conjugate", "-", input=SQUARE).stdout
    assert run("conjugate", "missing.yaml", status=2).stderr.startswith("missing.yaml:1:1:")
    run("conjugate", "square.yaml", "--variable", "x", status=2)


@pytest.mark.parametrize(("signs", "price"), [("standard", -6), ("shadow-price", 6)])
def test_solve_follows_the_signs(signs, price):
    found = printed_json("solve", "square.yaml", "--signs", signs, "--json")
    assert found["status"] == "optimal"
    assert (found["value"], found["variables"]["x"], found["multipliers"]["nu"]) == pytest.approx((9, 3, price))


def test_solve_reports_to_people():
    lines = [line.split() for line in run("solve", "square.yaml").stdout.splitlines()]
    assert all(line in lines for line in (["status", "optimal"], ["value", "9"], ["x", "=", "3"], ["nu", "=", "-6"]))


def test_long_arrays_are_cut_short():
    problem = "variables:\n  X: matrix(30, 40)\nminimize: norm(X - 1/3, fro)^2\n"
    lines = run("solve", "-", input=problem, env={"COLUMNS": "70"}).stdout.splitlines()
    assert max(map(len, lines)) <= 70
    assert "18 more" in " ".join(lines)
    assert "--json" in lines[-1]


def test_unnamed_multipliers_are_named_as_in_the_dual():
    problem = "variables:\n  x: scalar\nminimize: x^2\nsubject_to: x >= 1\n"
    dual = run("derive", "-", "--format", "yaml", input=problem).stdout
    prices = printed_json("solve", "-", "--json", input=problem)["multipliers"]
    assert prices == pytest.approx(printed_json("solve", "-", "--json", input=dual)["variables"], abs=1e-4)


def test_an_infeasible_instance_is_an_answer():
    problem = "variables:\n  x: nonnegative\nminimize: x\nsubject_to: x <= -1\n"
    assert printed_json("solve", "-", "--json", input=problem)["status"] == "infeasible"
    assert "infeasible" in run("solve", "-", input=problem).stdout


def test_json_is_strict():
    assert json.loads(strict_json({"a": [1.5, float("inf")], "b": {"c": float("nan")}})) == {
        "a": [1.5, None],
        "b": {"c": None},
    }


def test_a_counterexample_is_saved_and_replayed():
    declared = "variables:\n  nu: vector(m)\n"
    Path("right.yaml").write_text(declared + "maximize: b' * nu\nsubject_to: A' * nu <= c\n")
    Path("wrong.yaml").write_text(declared + "maximize: 2 * b' * nu\nsubject_to: A' * nu <= c\n")
    check = ("verify", "lp-standard.yaml", "--samples", "2", "--save-counterexample", "found.json", "--dual")
    assert "no counterexample" in run(*check, "right.yaml").stderr
    assert not Path("found.json").exists()
    assert printed_json(*check, "wrong.yaml", "--json", status=1)["verdict"] == "wrong"
    assert "wrong" in run("verify", "lp-standard.yaml", "--dual", "wrong.yaml", "--data", "found.json", status=1).stdout


def test_verify_draws_a_picture():
    run("verify", "square.yaml", "--plot", "picture.png")
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")
    assert ".svg" in run("verify", "square.yaml", "--plot", "picture.doc", status=2).stderr


@pytest.mark.parametrize("command", ["derive", "kkt", "solve", "verify"])
def test_files_that_cannot_be_read(command):
    Path("binary.yaml").write_bytes(b"title: a\nminimize: \xff\xfe\x00")
    Path("folder.yaml").mkdir()
    with open("huge.yaml", "wb") as huge:
        huge.truncate(2**30)
    for name, place in {"missing": "1:1", "binary": "2:11", "folder": "1:1", "huge": "1:1"}.items():
        result = run(command, f"{name}.yaml", status=2)
        assert result.stderr.startswith(f"{name}.yaml:{place}: error:")
        assert not result.stdout


def test_a_byte_order_mark_is_dropped():
    assert run("derive", "-", input=b"\xef\xbb\xbf" + SQUARE.encode()).stdout == run("derive", "square.yaml").stdout


def test_an_input_is_never_overwritten():
    Path("link.yaml").symlink_to("square.yaml")
    Path("data.json").write_text("{}")
    for words in (
        ("derive", "square.yaml", "-o", "./square.yaml"),
        ("derive", "square.yaml", "-o", "link.yaml"),
        ("conjugate", "link.yaml", "-o", "square.yaml"),
        ("verify", "lasso.yaml", "--dual", "square.yaml", "--save-counterexample", "square.yaml"),
        ("verify", "square.yaml", "--data", "A=data.json", "--save-counterexample", "data.json"),
    ):
        assert "overwrite" in run(*words, status=2).stderr
    assert (Path("square.yaml").read_text(), Path("data.json").read_text()) == (SQUARE, "{}")


def test_a_failed_write_leaves_the_old_file(monkeypatch):
    def fill_the_disk(path, mode):
        if mode != "wb":
            return open(path, mode)
        Path(path).write_text("half")
        raise OSError(28, "No space left on device")

    Path("out.txt").write_text("old")
    before = set(Path().iterdir())
    monkeypatch.setattr("dualderive.cli.streams.open", fill_the_disk, raising=False)
    assert "No space left" in run("derive", "square.yaml", "-o", "out.txt", status=2).stderr
    assert Path("out.txt").read_text() == "old"
    assert set(Path().iterdir()) == before


def test_writing_keeps_links_and_permissions():
    Path("notes.txt").touch(0o600)
    Path("link.txt").symlink_to("notes.txt")
    run("derive", "square.yaml", "-o", "link.txt")
    assert Path("link.txt").is_symlink()
    assert "Lagrangian" in Path("notes.txt").read_text(encoding="utf-8")
    assert Path("notes.txt").stat().st_mode & 0o777 == 0o600
    assert "no folder" in run("derive", "square.yaml", "-o", "nowhere/notes.txt", status=2).stderr


def test_a_fault_of_ours_is_a_short_message(monkeypatch):
    monkeypatch.setattr("dualderive.explain.derive", lambda *_: 1 / 0)
    assert run("derive", "square.yaml", status=3).stderr.startswith("error: internal error: ZeroDivisionError")
    with pytest.raises(ZeroDivisionError):
        run("derive", "square.yaml", env={"DUALDERIVE_DEBUG": "1"})
