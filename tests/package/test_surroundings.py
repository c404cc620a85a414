"""The package as a guest: of a process, of its folder, and of systems with other encodings and libraries."""

import gc
import os
import pkgutil
import runpy
import shutil
import subprocess
import sys
import tomllib
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import dualderive
from dualderive.api.bundled import example_text
from dualderive.cli import main

ROOT = Path(__file__).parents[2]
PRIMAL = "title: Wałęsa’s λ\r\nvariables:\r\n  x:\tscalar\r\nminimize: x²\r\nsubject_to:\r\n  ν: x ≥ 3\r\n"
CLAIM = "variables:\n  ν: nonnegative\nmaximize: 3ν − ν²/2\n"


def settings():
    return sys.stdout, sys.stderr, warnings.filters[:], gc.get_threshold(), gc.isenabled(), sys.getrecursionlimit()


def everything(name):
    derivation = dualderive.derive(dualderive.example(name))
    return derivation.text(), derivation.latex(), derivation.yaml(), derivation.cvxpy()


def test_a_call_never_changes_the_process():
    def work():
        everything("lasso")
        dualderive.solve(dualderive.example("lp-product-mix"))
        dualderive.verify(dualderive.example("least-norm"), samples=1)

    def watch(frame, event, _):
        if event == "call" and "dualderive" in frame.f_code.co_filename and settings() != before:
            changed.add(frame.f_code.co_qualname)

    work()  # the libraries set filters of their own as they are imported
    before, changed = settings(), set()
    sys.setprofile(watch)
    try:
        work()
    finally:
        sys.setprofile(None)
    assert not changed
    assert settings() == before


def test_threads_get_the_answers_that_one_gets():
    names = ["lasso", "structured-svm", "analytic-centre", "sdp-standard", "min-cost-flow", "lp-product-mix"]
    alone, problem = list(map(everything, names)), dualderive.example("lasso")

    def value(k):
        return dualderive.solve(problem, {"A": [[1]], "b": [k], "lambda": 1}).value

    value(1)
    before, interval = settings(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(everything, names * 2)) == alone * 2
            assert list(pool.map(value, range(1, 25))) == pytest.approx([k - 0.5 for k in range(1, 25)])
    finally:
        sys.setswitchinterval(interval)
    assert settings() == before


def test_nothing_is_written_into_the_package(tmp_path):
    shutil.copytree(ROOT / "dualderive", tmp_path / "dualderive", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "dualderive/parse/__pycache__").mkdir()
    before = set(tmp_path.rglob("*"))
    command = [sys.executable, "-B", "-m", "dualderive", "derive", ROOT / "problems/lasso.yaml"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert set(tmp_path.rglob("*")) == before


def test_the_parse_table_is_the_grammars():
    made = runpy.run_path(str(ROOT / "tools/make_parse_table.py"))["table_text"]()
    assert made == (ROOT / "dualderive/parse/table.py").read_text(encoding="utf-8"), "run `make grammar`"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_problems_and_claims_may_be_utf16(tmp_path, encoding):
    (claim := tmp_path / "claim.yaml").write_bytes(f"\ufeff{CLAIM}".encode(encoding))
    (primal := tmp_path / "primal.yaml").write_bytes(f"\ufeff{PRIMAL}".encode(encoding))
    assert dualderive.load(primal).title == "Wałęsa’s λ"
    result = CliRunner().invoke(main, ["verify", "-", "--dual", str(claim)], input=primal.read_bytes())
    assert result.exit_code == 1, result.output


def test_another_encoding_is_refused_at_its_place(tmp_path):
    (file := tmp_path / "p.yaml").write_bytes("minimize: 0\ntitle: Café\n".encode("cp1252"))
    with pytest.raises(dualderive.InputError, match=r"p\.yaml:2:11: error: the file is not UTF-8"):
        dualderive.load(file)


def test_libyaml_is_not_needed(tmp_path):
    (data := tmp_path / "data.yaml").write_text("A: [[1]]\nb:\t[3]\nlambda: 1\n")
    script = f"""
import sys
sys.modules["yaml._yaml"] = None
import dualderive, yaml
assert not yaml.__with_libyaml__
assert round(dualderive.solve(dualderive.example("lasso"), {str(data)!r}).value, 5) == 2.5
assert dualderive.verify({PRIMAL!a}, dual={CLAIM!a}).verdict == "wrong"
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("command", [None, *main.commands])
def test_help_is_ascii(command):
    result = CliRunner(charset="ascii").invoke(main, [*filter(None, [command]), "--help"])
    assert result.exit_code == 0
    assert "Usage" in result.stdout
    assert "\\u" not in result.stdout and "\\x" not in result.stdout


def test_an_error_is_written_in_a_narrow_encoding():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command, text = [sys.executable, "-m", "dualderive", "derive", "-"], "minimize: ‖λ‖\n".encode()
    result = subprocess.run(command, input=text, env=environment, capture_output=True)
    assert result.returncode == 2
    assert result.stderr.startswith(b"<stdin>:1:")


def test_windows_gets_its_arguments_as_typed(monkeypatch):
    options = {}
    monkeypatch.setattr(click.Group, "main", lambda _, **given: options.update(given))
    main()
    assert options["windows_expand_args"] is False


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("notes.docx", 2),
        ("notes.docx --format markdown", 2),
        ("notes.html", 2),
        ("notes.qmd --format markdown", 0),
        ("notes", 0),
        ("notes.TXT", 0),
    ],
)
def test_an_extension_that_no_format_has_is_refused(tmp_path, monkeypatch, words, status):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["derive", "-", "-o", *words.split()], input=example_text("lasso"))
    assert result.exit_code == status
    assert Path(words.split()[0]).exists() == (status == 0)
    assert (".tex" in result.stderr) == (status == 2)


def test_a_title_keeps_its_letters_and_signs():
    from dualderive.render.typeset.escape import _LATEX, latex_text

    assert latex_text("§ £ € °") == r"\textsection{} \textsterling{} \texteuro{} \textdegree{}"
    assert r"\k{e}" in latex_text("ę")
    assert r"\not" in latex_text("≰")
    european = "".join(map(chr, range(0xC0, 0x17F))).translate(dict.fromkeys(map(ord, "ĦħĸŦŧ"))) + "șțệếά"
    title = " ".join([*european, *_LATEX])
    assert "U+" not in latex_text(title)
    if shutil.which("pdflatex"):
        assert dualderive.from_dict({"title": title, "minimize": "0"}).pdf().startswith(b"%PDF")


def test_the_console_script_is_the_click_group():
    """Tools that document or drive a command load it by its entry point."""
    script = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]["dualderive"]
    assert pkgutil.resolve_name(script) is main
