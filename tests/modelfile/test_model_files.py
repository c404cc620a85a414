"""MPS and LP files through every command, against HiGHS and against the engine."""

import gzip
import json
import pickle
import tempfile
from dataclasses import replace
from pathlib import Path

import highspy
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import milp

import dualderive
from dualderive import engine
from dualderive.api.problem import ModelFile
from dualderive.cli import main
from dualderive.engine.dualise import dualise
from dualderive.engine.optimality import findings
from dualderive.modelfile.matrix import Bounded, Entries, Matrix

ODD = ["1", "e5", "in", "x.1", "x_1", "a-b", "inflow", "END", "min", "lambda", "f[1,2]", "é", "Obj", "sum", "$a", "RHS"]
TINY = "NAME t\nROWS\n N obj\n L a\n G b\nCOLUMNS\n x obj 1 a 1\n x b 1\nRHS\n R a 12 b 2\nENDATA\n"
MIX = """NAME mix
OBJSENSE
    MAX
ROWS
 N profit
 L wood
 G labour
COLUMNS
 chairs profit 3 wood 1
 chairs labour 3
 tables profit 5 wood 2
 tables labour 2
RHS
 rhs wood 8 labour 2
 rhs profit -7
RANGES
 rng labour 10
BOUNDS
 UP bnd tables 2.5
ENDATA
"""
WHOLE = MIX.replace(" tables profit", " m 'MARKER' 'INTORG'\n tables profit").replace(
    "RHS\n", " m 'MARKER' 'INTEND'\nRHS\n"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mix.mps").write_text(MIX)


def run(*words, status=0, **options):
    result = CliRunner().invoke(main, words, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def by_highs(text, kind="mps"):
    Path(f"read.{kind}").write_text(text)
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(f"read.{kind}") == highspy.HighsStatus.kOk
    highs.run()
    assert highs.getModelStatus().name == "kOptimal", text
    return highs.getObjectiveValue(), highs.getLp()


def planted(seed, m, n, curved=False, density=0.6):
    """A model with every kind of bound, and its optimal value, from a point that is made to meet the KKT conditions."""
    random = np.random.default_rng(seed)
    matrix = random.choice([-3, -1, 0.5, 1, 2], (m, n)) * (random.random((m, n)) < density)
    x, sign = random.integers(-2, 3, n).astype(float), int(random.choice([1, -1]))

    def around(values):
        lower, upper = (values + side * random.choice([0, 1, np.inf], len(values)) for side in (-1, 1))
        prices = random.integers(0, 3, len(values)) * (lower == values) - random.integers(0, 3, len(values)) * (
            upper == values
        )
        names = [*random.permutation(ODD).tolist(), *(f"r{k}" for k in range(len(values)))][: len(values)]
        return Bounded(names, lower, upper), prices

    (rows, y), (columns, z) = around(matrix @ x), around(x)
    root = random.integers(-1, 2, (2 * curved, n)).astype(float)
    curvature = sign * root.T @ root
    costs = sign * (matrix.T @ y + z) - curvature @ x
    entries = (Entries(*own.nonzero(), own[own != 0]) for own in (matrix, curvature))
    return Matrix(sign, costs, next(entries), rows, columns, 2.5, next(entries)), costs @ x + x @ (
        curvature @ x
    ) / 2 + 2.5


@pytest.mark.parametrize("seed", range(24))
def test_every_way_to_the_dual_has_the_planted_value(seed):
    matrix, value = planted(seed, seed % 5, 1 + seed % 7, curved=seed % 3 == 0)
    signs, kind = ("standard", "shadow-price")[seed % 2], ("mps", "lp")[seed // 2 % 2]
    model = dualderive.loads(getattr(ModelFile(matrix), kind)(), f"m.{kind}")
    derivation = dualderive.derive(model, signs=signs)
    twice = dualderive.derive(derivation.dual).dual if len(derivation.dual.matrix.costs) else model
    values = [dualderive.solve(own).value for own in (model, derivation.dual, twice, derivation.yaml(), model.yaml())]
    if matrix.is_linear:
        values += [by_highs(getattr(derivation, own)(), own)[0] for own in ("mps", "lp")]
        by_engine = dualise(model.model, convention=signs)
        values.append(dualderive.solve(dualderive.Problem(engine.record(by_engine, findings(by_engine)).dual)).value)
    assert values == pytest.approx([value] * len(values), abs=1e-6)
    assert dualderive.verify(derivation).verdict == "strong"


@pytest.mark.parametrize("seed", range(12))
def test_the_multipliers_are_an_optimum_of_the_dual(seed):
    matrix, value = planted(seed, 4, 6, curved=seed % 2)
    for signs in ("standard", "shadow-price"):
        found, dual = dualderive.solve(ModelFile(matrix), signs=signs), matrix.dual(signs)
        y = np.array(
            [*found.multipliers.values(), *np.array([*found.variables.values()])[np.unique(matrix.curvature.rows)]]
        )
        rows = dual.entries.times(y, 6)
        assert np.all((dual.rows.lower - 1e-7 <= rows) & (rows <= dual.rows.upper + 1e-7))
        assert np.all((dual.columns.lower <= y + 1e-9) & (y - 1e-9 <= dual.columns.upper))
        assert (dual.costs + dual.curvature.times(y, len(y)) / 2) @ y + 2.5 == pytest.approx(value)


def test_the_dual_takes_its_partners_names():
    run("derive", "mix.mps", "-o", "dual.mps.gz")
    value, lp = by_highs(gzip.decompress(Path("dual.mps.gz").read_bytes()).decode())
    assert value == pytest.approx(7 + 3 * 7 / 3 + 12.5)
    assert (lp.row_names_, lp.col_names_) == (["chairs", "tables"], ["wood", "labour_lo", "labour_up", "tables_up"])
    assert json.loads(run("verify", "mix.mps", "--dual", "dual.mps.gz", "--json").stdout)["verdict"] == "strong"
    for kind in ("mps", "lp"):
        piped = run("derive", "mix.mps", "--format", kind).stdout
        assert json.loads(run("solve", "-", "--json", input=piped).stdout)["value"] == pytest.approx(value)


def test_a_quadratic_models_own_dual_is_matched_and_a_slack_slip_is_not():
    model = dualderive.loads("min\nobj: x - z + [2 x^2 + 2 x * z + z^2]/2\nst\nc: x + z >= 2\nend\n", "qp.lp")
    dual = dualderive.derive(model).dual
    report = dualderive.verify(model, dual=dual)
    assert (report.verdict, report.proof) == ("strong", "none")
    slipped = dual.yaml().replace("<= 1\n", "<= 2\n")
    assert slipped != dual.yaml()
    assert dualderive.verify(model, dual=slipped).verdict == "inconclusive"


def test_a_model_is_solved_as_its_problem_file_is():
    model = pickle.loads(pickle.dumps(dualderive.loads(MIX.replace("profit 3", "profit -3"), "m.mps")))
    for signs in ("standard", "shadow-price"):
        one, other = (dualderive.solve(own, signs=signs) for own in (model, model.yaml()))
        for part in ("variables", "multipliers", "reduced_costs"):
            assert getattr(one, part) == pytest.approx(getattr(other, part))


def test_integer_markers_give_the_relaxations_dual():
    Path("whole.mps").write_text(WHOLE)
    assert dualderive.solve("whole.mps").value == pytest.approx(25)
    assert "relaxation" in run("derive", "whole.mps").stdout
    written = run("derive", "whole.mps", "--format", "mps")
    assert "relaxation" in written.stderr
    assert by_highs(written.stdout)[0] == pytest.approx(26.5)
    assert dualderive.verify("whole.mps").verdict == "weak"
    assert by_highs(dualderive.load("whole.mps").lp(), "lp")[0] == pytest.approx(25)


@pytest.mark.parametrize("curved", [False, True])
def test_a_large_model_has_short_notes_and_is_never_written_out(curved):
    matrix, _ = planted(1, 20 if curved else 300, 30 if curved else 300, curved, 0.1)
    model = ModelFile(replace(matrix, title="large"))
    for notes in (model, dualderive.derive(model), dualderive.kkt(model)):
        assert "matrix form" in " ".join(notes.text().split())
        assert len(notes.text().splitlines()) < 200
    report = dualderive.verify(model)
    assert (report.verdict, report.proof) == ("strong", "proved")
    assert "model" not in vars(model)


@pytest.mark.parametrize(
    ("text", "status"),
    [(MIX.replace("wood 8", "wood -8"), "infeasible"), ("max\n x + y\nst\n a: x - y <= 1\nend\n", "unbounded")],
)
def test_no_optimum_comes_with_a_ray(text, status):
    found = dualderive.solve(text)
    assert (found.status, bool(found.ray), dualderive.verify(text).verdict) == (status, True, "strong")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MIX.replace("chairs labour", "chairs labor"), '"labor".*not defined'),
        (MIX.replace("tables 2.5", "tables -2.5"), "could be 0 or -∞"),
        (MIX.replace("wood 1", "wood 1,5"), "1,5"),
        (MIX.replace("wood 1", "wood 1e-14"), "would be lost"),
        (MIX[:90], "MPS file"),
        (MIX + "NAME mix\nQUADOBJ\n chairs chairs -2\nENDATA\n", "QUADOBJ stands after ENDATA"),
        (MIX.replace("ENDATA", "QUADOBJ\n chairs tables 1\n tables chairs 1\nENDATA"), "both triangles"),
        (MIX.replace("ENDATA", " UP other chairs 1\nENDATA"), "BOUNDS holds two sets"),
        (TINY.replace(" R a 12 b 2", " R a 12\n S b 2"), "RHS holds two sets, R and S"),
        (TINY.replace("ROWS", "OBJNAME\n obj\nROWS\n N other"), "OBJNAME"),
        (TINY.replace("COLUMNS", "LAZYCONS\n L c\nCOLUMNS"), "LAZYCONS"),
        (TINY.replace(" x b 1", "              b 1"), "on each of its lines"),
        ("min\n x\nst\n a: 2 (x + y) >= 3\nend\n", "multiply the bracket out"),
        ("min\n x\nst\n a: x >= -3\nbounds\n x <= -1\nend\n", "could be 0 or -∞"),
        ("min\n x[1]\nst\n a: x[1] x[2] >= 3\nend\n", r"found `x\[2\]`"),
        ("min\n x\nst\n a: x + 2 >= 3\nend\n", "(?s):4:.*would be lost"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(text, message):
    with pytest.raises(dualderive.InputError, match=message):
        dualderive.loads(text)


@pytest.mark.parametrize(
    ("preamble", "value"),
    [
        ("NAME t", 2),
        ("*SENSE:Maximize\nNAME t", 12),
        ("*SENSE:Minimize\nNAME t", 2),
        ("*SENSE:Maximize\nNAME t\nOBJSENSE\n MIN", 2),
        ("NAME t\nOBJSENSE MAXIMIZE", 12),
        ("NAME t\nOBJSENS\n MAX", 12),
        ("NAME t\nOBJNAME obj", 2),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_sense_is_read_as_each_program_writes_it(preamble, value, line_end):
    Path("t.mps.gz").write_bytes(gzip.compress(TINY.replace("NAME t", preamble).replace("\n", line_end).encode()))
    assert dualderive.solve(dualderive.load("t.mps.gz")).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("max\n 2 x[a-b] - x[a_b] + [ - 2 x[a-b] ^2 ] / 2\nst\n s[1,2]: x[a-b] - x[a_b] <= 3\nend\n", 1),
        ("min\n obj:[2 x^2]/2-4 x\nst\n a: x <= 3\nend\n", -4),
        ("max\n d\nst\n a: d <= 3\nbounds\nd <= -1\n d Free\nend\n", -1),
        ("min\n d\nst\n a: d >= -3\nbounds\nd <= -1\n d Free\nend\n", -3),
        ("max\n o: + 3 a\n\\* constant term = -7.5 *\\\nst\n s: a <= 3\nend\n", 1.5),
    ],
)
def test_an_lp_file_is_read_as_gurobi_cbc_and_glpk_mean_it(text, value):
    assert dualderive.solve(text).value == pytest.approx(value)
    assert dualderive.solve(dualderive.derive(text).lp()).value == pytest.approx(value)


def test_names_with_square_brackets_are_kept():
    text = "max\n x[a-b] + x[2]\nst\n s[1,2]: x[a-b] + 2 x[2] <= 3\nend\n"
    assert {"x[a-b]", "x[2]", "s[1,2]"} <= set(dualderive.derive(text).mps().split())


def test_a_slope_that_cancels_a_cost_leaves_no_reduced_cost():
    text = "max\n 0.3 x + 0.2 y + [ - 0.2 x^2 - 0.2 x * y - 0.7 y^2 ] / 2\nst\n a: x + y <= 30\nend\n"
    assert dualderive.solve(text).reduced_costs == {"x": 0, "y": 0}


def test_lp_solves_own_format_is_named():
    Path("own.lp").write_text("max: 3x + 2y;\nc1: x + y <= 4;\n")
    assert "lp_solve -wfmps" in run("derive", "own.lp", status=2).stderr


def test_a_nonconvex_objective_is_refused():
    with pytest.raises(dualderive.Unfinished, match="not convex"):
        dualderive.derive("min\n [ x * y ] / 2\nst\n a: x + y >= 1\nend\n")


@pytest.mark.parametrize("kind", ["mps", "lp"])
@pytest.mark.parametrize(
    "objective",
    ["dot(c, x) + 3", "dot(c, x) + sum_squares(x[:, 1] - d)", "sum(abs(x - c)) + max(x)", "dot(c, x) - t + z"],
)
def test_a_problem_with_data_is_written_with_its_labels(objective, kind):
    problem = {
        "parameters": {"c": "matrix(m, n)", "d, u": "vector(m)"},
        "variables": {"x": "nonnegative matrix(m, n)", "t": "nonpositive", "z": "scalar"},
        "minimize": objective,
        "subject_to": {"need": "sum(x[i]) >= d[i] for i in m", "cap": "x[:, 1] <= u", "tie": "z == 2 + t"},
    }
    data = {"c": {"A": {"p": 1, "q": 4}, "B": {"p": 2, "q": 3}}, "d": {"B": 5, "A": 7}, "u": {"A": 6, "B": np.inf}}
    value = dualderive.solve(problem, data).value
    primal, dual = (getattr(own, kind)(data) for own in (dualderive.show(problem), dualderive.derive(problem)))
    assert [dualderive.solve(own).value for own in (primal, dual)] == pytest.approx([value, value])
    assert {"x(A,q)", "need(B)", "cap(A)"} <= set(primal.replace(":", " ").split())
    assert "need(B)" in dual


def test_what_is_no_linear_or_quadratic_program_is_not_written():
    Path("p.yaml").write_text("variables: {x: scalar}\nminimize: exp(x) - x\n")
    assert "no linear or quadratic" in run("show", "p.yaml", "-o", "p.mps", status=3).stderr
    assert not Path("p.mps").exists()
    run("solve", "mix.mps", "--data", "a=1", status=2)


@pytest.mark.parametrize("seed", range(10))
def test_the_value_does_not_depend_on_the_units(seed):
    (matrix, value), random = planted(seed, 30, 40, density=0.2), np.random.default_rng(seed)
    rows, columns = (10.0 ** random.integers(-4, 5, size) for size in matrix.shape)
    (i, j, entries), money = matrix.entries, 10.0 ** random.integers(-8, 3)
    scaled = replace(
        matrix,
        costs=money * matrix.costs * columns,
        offset=0.0,
        entries=Entries(i, j, rows[i] * entries * columns[j]),
        rows=Bounded(matrix.rows.names, *(rows * own for own in matrix.rows[1:])),
        columns=Bounded(matrix.columns.names, *(own / columns for own in matrix.columns[1:])),
    )
    assert dualderive.solve(ModelFile(scaled)).value / money == pytest.approx(value - 2.5, rel=1e-5)


def test_a_small_cost_counts_beside_large_ones():
    rows = "a: 1e5 x + 3e-9 z >= 0.12\n b: 1e13 x >= 4e6\n c: 1e10 y + 70 z >= 5e8"
    Path("a.lp").write_text(f"min\n 0.06 x + 2e-8 y + 5e-16 z + 2 w\nst\n {rows}\n d: 1e17 w + 60 z >= 9e8\nend\n")
    # z is the cheaper way to meet row a, and meets c and d as well.
    wanted = 0.06 * 4e-7 + 5e-16 * 0.08 / 3e-9
    assert dualderive.solve(dualderive.load("a.lp")).value == pytest.approx(wanted, rel=1e-6, abs=0)


@pytest.mark.parametrize("seed", range(12))
def test_an_integer_models_value_does_not_depend_on_the_units(seed):
    random = np.random.default_rng(seed)
    weights, costs, bounds = random.integers(1, 9, (4, 5)), random.integers(1, 9, 5), random.integers(5, 40, 4) + 0.5
    whole = np.arange(5) < 3
    wanted = milp(-costs, constraints=(weights, -np.inf, bounds), integrality=whole).fun
    rows, columns = 10.0 ** random.integers(-6, 7, 4), np.where(whole, 1, 10.0 ** random.integers(-5, 6, 5))
    scaled = rows[:, None] * weights * columns
    matrix = Matrix(
        -1,
        1e-9 * costs * columns,
        Entries(*scaled.nonzero(), scaled.ravel()),
        Bounded(list("abcd"), np.full(4, -np.inf), rows * bounds),
        Bounded(list("uvwxy"), np.zeros(5), np.full(5, np.inf)),
        whole=whole,
    )
    assert dualderive.solve(ModelFile(matrix)).value / 1e-9 == pytest.approx(-wanted, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "text", "copies"),
    [
        ("a.mps", TINY, 0),
        ("a.lp", "min\n x\nst\n c: x >= 2\nend\n", 0),
        ("a.lp", "min\n x[1]\nst\n c: x[1] >= 2\nend\n", 1),
        ("a.qps", TINY, 1),
    ],
)
def test_a_file_is_copied_only_if_highs_cannot_read_it_as_it_is(name, text, copies, tmp_path, monkeypatch):
    made, make = [], tempfile.TemporaryDirectory
    monkeypatch.setattr(tempfile, "TemporaryDirectory", lambda: made.append(name) or make())
    (tmp_path / name).write_text(text)
    assert dualderive.solve(tmp_path / name).value == pytest.approx(2)
    assert len(made) == copies
