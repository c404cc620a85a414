"""MPS and LP files, which HiGHS reads and writes."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace

import highspy
import numpy as np

from dualderive.errors import InputError, Span, Unfinished
from dualderive.modelfile.highs_models import SMALLEST, matrix_of, new_highs, passed
from dualderive.modelfile.lp_dialects import Respelt
from dualderive.modelfile.matrix import Matrix, distinct
from dualderive.modelfile.mps_dialects import Sections

MOST_NONZEROS = 10_000_000
_LARGEST = 1e20  # a bound from here on is infinite, in every program that reads these files
# What HiGHS warns of and then reads as another model than the file's.
_LOSS = r"\bignored\b|Variables \d+ and \d+ have the same name"
_HINTS = {
    "same name": "a column's entries must follow each other",
    r'name "[-+.\d]+" in \w+ section is not defined|contains no row name| \$ ': (
        "a name must stand on each of its lines, and a comment on a line of its own, after `*`"
    ),
    r"(?i)\| *(max|min)\w*:": "this is lp_solve's own format: save the model with `lp_solve -wfmps`",
}
_ILLEGAL = {"mps": r"[^!-~]|^[*$]", "lp": r"""[^A-Za-z0-9!"#$%&(),.;?@_'{}~]"""}
# At the start of an LP file's name, these would be read as a number.
_NUMERIC_START = r"[\d.;]|e\d*$|inf|nan"
_LP_WORDS = r"(min|max)(imi[sz]e|imum)?|s\.?t\.?|subject|such|bounds?|free"
_LP_WORDS += r"|gen(erals?)?|int(egers?)?|bin(ary|aries)?|semis?|sos|end"
_MPS_WORDS = "NAME ROWS COLUMNS RHS RANGES BOUNDS ENDATA OBJSENSE MAX MIN QUADOBJ QMATRIX QSECTION SOS SETS 'MARKER'"


def read(path: str, kind: str, name: str) -> Matrix:
    """`kind` is `.mps`, `.qps` or `.lp`, and `name` stands for the file in messages."""
    try:
        with open(path, "rb") as stream:
            text = stream.read()
        if text.startswith(b"\x1f\x8b"):
            return read_bytes(_unzipped(text, name), kind, name)
        return read_bytes(text, kind, name, path)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", Span(name, 1, 1)) from None
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8", Span(name, 1, 1), "save it as UTF-8") from None


def _unzipped(content: bytes, name: str) -> bytes:
    import gzip
    import zlib

    try:
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error):
        raise InputError("cannot read the file: it is not a whole gzip file", Span(name, 1, 1)) from None


def read_bytes(text: bytes, kind: str, name: str, path: str = "") -> Matrix:
    """`path` is of a file that holds just this text, if there is one."""
    found = (_from_lp if kind == ".lp" else _from_mps)(text, name, path)
    if not found.shape[1]:
        raise InputError("the model has no variables", Span(name, 1, 1))
    if not np.isfinite(found.costs).all():
        raise InputError("a cost is infinite", Span(name, 1, 1), "fix that variable with a bound")
    names, lower, upper = found.columns
    if (doubtful := (lower == 0) & (upper < 0)).any():
        message = f"{names[doubtful.argmax()]} has a negative upper bound, so its lower one could be 0 or -∞"
        remedy = "write `-inf <=` before it" if kind == ".lp" else "add an MI or an LO line for it"
        raise InputError(message, Span(name, 1, 1), f"programs differ on that: {remedy}")
    return found


def _from_mps(text: bytes, name: str, path: str) -> Matrix:
    found, sections = _by_highs(text, "MPS", name, path), Sections(text)
    for loss, hint in sections.losses():
        raise InputError(f"in this MPS file: {loss}", Span(name, 1, 1), hint)
    return replace(found, sign=int(highspy.ObjSense.kMaximize)) if sections.maximises else found


def _from_lp(text: bytes, name: str, path: str) -> Matrix:
    respelt = Respelt(text)
    found = _by_highs(respelt.text, "LP", name, path * (respelt.text == text), respelt.restored)
    if bracketed := re.search(r"(?m)^\([^)\n]*$", "\n".join(found.columns.names)):
        raise InputError(f"`{bracketed[0]}` would be read as a name", Span(name, 1, 1), "multiply the bracket out")
    rows, columns = (own._replace(names=list(map(respelt.restored, own.names))) for own in (found.rows, found.columns))
    return replace(found, rows=rows, columns=columns, offset=found.offset + respelt.constant)


def _by_highs(text: bytes, kind: str, name: str, path: str, restored: Callable[[str], str] = str) -> Matrix:
    highs, log = new_highs(), list[str]()
    highs.cbLogging.subscribe(lambda event: log.append(event.message))
    with _on_disk(text, f".{kind.lower()}", path) as readable:
        failed = highs.readModel(readable) == highspy.HighsStatus.kError
    faults = [own for own in log if own.startswith("ERROR") or (own.startswith("WARNING") and re.search(_LOSS, own))]
    if failed or faults:
        raise _refusal(restored(faults[0]) if faults else "it cannot be read", kind, name)
    if highs.getNumNz() + highs.getHessianNumNz() > MOST_NONZEROS:
        raise InputError(f"the model is too large: the limit is {MOST_NONZEROS:,} nonzeros", Span(name, 1, 1))
    return matrix_of(highs.getModel(), re.sub(r"(?i)\.(mps|qps|lp)(\.gz)?$", "", os.path.basename(name)))


@contextlib.contextmanager
def _on_disk(text: bytes, extension: str, path: str) -> Iterator[str]:
    """HiGHS reads only files, and knows their format by the extension. A pipe cannot be read a second time."""
    if path.endswith(extension) and path.isascii() and os.path.isfile(path):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        with open(copy := os.path.join(folder, f"model{extension}"), "wb") as stream:
            stream.write(text)
        yield copy


def _refusal(said: str, kind: str, name: str) -> InputError:
    message = re.sub(r"^(ERROR|WARNING): *", "", said).partition("\n")[0].strip()
    place = re.search(r"--> .*:(\d+):(\d+)\n.*\n *\d+ \| (.*)", said)
    span = Span(name, int(place[1]), int(place[2]), 1, place[3]) if place else Span(name, 1, 1)
    if "tolerance" in message:
        return InputError(f"a coefficient is {SMALLEST:g} or less, and would be lost", span, "choose other units")
    offered = found[1] if (found := re.search(r"= help: (.*)", said)) else ""
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, said)), offered)
    message = re.sub(r"(:| is) ignored$", lambda own: "" if own[1] == ":" else " would be lost", message)
    return InputError(f"in this {kind} file: {message}", span, hint)


def written(matrix: Matrix, kind: str) -> str:
    """The file, where `kind` is `mps` or `lp`. A name changes only where that format cannot spell it."""
    ends = np.abs(np.concatenate([matrix.costs, *matrix.rows[1:], *matrix.columns[1:]]))
    sizes = np.abs(np.concatenate([matrix.entries.values, matrix.curvature.values]))
    if ((ends >= _LARGEST) & (ends < np.inf)).any() or (sizes <= SMALLEST).any():
        message = f"a model file cannot hold coefficients up to {SMALLEST:g}, or bounds and costs from {_LARGEST:g}"
        raise Unfinished(message, hint="choose other units")
    rows, columns = (own._replace(names=_legal(own.names, kind)) for own in (matrix.rows, matrix.columns))
    highs = passed(replace(matrix, rows=rows, columns=columns), named=True)
    with tempfile.TemporaryDirectory() as folder:
        if highs.writeModel(path := os.path.join(folder, f"model.{kind}")) == highspy.HighsStatus.kError:
            raise Unfinished(f"HiGHS could not write the model in {folder}")
        with open(path, encoding="ascii") as stream:
            return stream.read()


def _legal(names: list[str], kind: str) -> list[str]:
    illegal = re.compile(_ILLEGAL[kind])
    if kind == "mps":
        if illegal.search("".join(names)) or any(own[0] in "*$" for own in names):
            names = [illegal.sub("_", own) for own in names]
        return distinct(names, ["Obj", *_MPS_WORDS.split()])
    names = [illegal.sub("_", own.replace("[", "(").replace("]", ")"))[:240] for own in names]
    reserved = re.compile(f"{_NUMERIC_START}|({_LP_WORDS})$", re.IGNORECASE)
    return distinct([f"_{own}" if reserved.match(own) else own for own in names], ["obj"])
