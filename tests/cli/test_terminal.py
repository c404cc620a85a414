"""What only a real process shows: terminals, pipes and signals."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import dualderive
from dualderive.cli import main, progress

pty = pytest.importorskip("pty")

COMMAND = [sys.executable, "-m", "dualderive"]
LASSO = Path(__file__).parents[2] / "problems/lasso.yaml"


def on_a_terminal(**environment):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "PYTHONIOENCODING": "utf-8"} | environment
    with subprocess.Popen([*COMMAND, "derive", LASSO], stdout=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    return shown


def test_a_terminal_gets_colour_unless_asked_not_to():
    assert b"\x1b[" in on_a_terminal()
    assert b"\x1b[" not in on_a_terminal(NO_COLOR="1")


def test_a_terminal_without_unicode_gets_escapes():
    assert "\\u03bb" in on_a_terminal(PYTHONIOENCODING="ascii").decode("ascii")


def test_a_pipe_gets_utf8_in_any_locale():
    environment = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert "λ" in subprocess.check_output([*COMMAND, "derive", LASSO], env=environment).decode("utf-8")


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*COMMAND, "examples"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_ctrl_c_is_not_a_traceback(tmp_path):
    os.mkfifo(fifo := tmp_path / "problem.yaml")
    # A process that a shell started in the background inherits an ignored SIGINT.
    script = "import signal, dualderive.cli; signal.signal(2, signal.default_int_handler); dualderive.cli.main()"
    process = subprocess.Popen([sys.executable, "-c", script, "derive", fifo], stderr=subprocess.PIPE)
    with open(fifo, "wb"):  # returns once the command is reading
        process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"interrupted\n", 130)


def test_a_file_on_standard_input_is_not_overwritten(tmp_path):
    (file := tmp_path / "problem.yaml").write_bytes(LASSO.read_bytes())
    with file.open("rb") as stream:
        result = subprocess.run([*COMMAND, "derive", "-", "-o", file], stdin=stream, capture_output=True)
    assert result.returncode == 2
    assert file.read_bytes() == LASSO.read_bytes()


def test_a_long_derivation_shows_that_it_is_under_way(monkeypatch, tmp_path):
    shown, derive = threading.Event(), dualderive.derive

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "deriving" in text:
                shown.set()
            return len(text)

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(dualderive, "derive", lambda problem, **options: shown.wait(60) and derive(problem, **options))
    main(["derive", str(LASSO), "-o", str(tmp_path / "notes.txt")], standalone_mode=False)
    assert shown.is_set()
