"""What a verification found, as data, as JSON and as a short table."""

from __future__ import annotations

import html
import math
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

from dualderive.check.tables import columns, html_block, html_listing, html_table
from dualderive.marking import Correspondence, Repair
from dualderive.numeric.solution import with_complex_as_text

Progress: TypeAlias = Callable[[str, int, int], None]
_Table: TypeAlias = Callable[[Sequence[Sequence[str]]], str]
Basis: TypeAlias = Literal["proof", "proof and samples", "samples", "structure", "none"]
Verdict: TypeAlias = Literal["strong", "weak", "exact", "wrong", "inconclusive", "unreadable"]
Outcome: TypeAlias = Literal["passed", "failed", "unclear", "skipped"]

CHECKS = {
    "weak_duality": "weak duality at feasible pairs",
    "optimal_values": "p* against d*",
    "edge": "p* against d* at the edges",
    "dual_function": "g against the Lagrangian",
    "strong_duality": "the claim of strong duality",
    "optimality": "KKT, recovery and gap terms",
}
_EXIT_STATUS = {"strong": 0, "weak": 0, "exact": 0, "wrong": 1, "unreadable": 2, "inconclusive": 3}
_BASES = {
    "proof": "that proof",
    "proof and samples": "that proof, and on the instances for the gap",
    "samples": "the instances tried, which prove nothing of others",
    "structure": "the comparison with the derived dual, row by row",
}
_COLOURS = {0: "#2e8b57", 1: "#d1403a", 2: "#d1403a", 3: "#b8860b"}  # by exit status, for light and dark pages
_MOST_ROWS = 8
_WIDTH = 100


@dataclass(frozen=True, slots=True)
class Finding:
    """The result of one check on one instance."""

    outcome: Outcome
    detail: str = ""


@dataclass(frozen=True)
class Trial:
    """One instance. A value is infinite for an infeasible or unbounded problem, and None where it is unknown."""

    data: Mapping[str, Any]
    sizes: Mapping[str, int]
    verdict: Verdict
    primal: float | None = None
    dual: float | None = None  # of the dual under test
    primal_status: str = "unknown"  # `optimal`, `infeasible`, `unbounded`, `local` (only a bound) or `unknown`
    dual_status: str = "unknown"
    true_dual: float | None = None  # where a claimed dual is under test
    slater: bool | None = None
    checks: Mapping[str, Finding] = field(default_factory=dict)  # by the keys of CHECKS
    note: str = ""
    stand_ins: Mapping[str, str] = field(default_factory=dict)  # for abstract functions, norms and cones
    edge: str = ""  # what is extreme about its data

    def to_json(self) -> dict[str, Any]:
        values = {name: _finite(getattr(self, name)) for name in ("primal", "dual", "true_dual")}
        return {
            **values,
            **{
                name: getattr(self, name)
                for name in ("verdict", "primal_status", "dual_status", "slater", "note", "edge")
            },
            "sizes": dict(self.sizes),
            "stand_ins": dict(self.stand_ins),
            "checks": {name: asdict(finding) for name, finding in self.checks.items()},
        }


@dataclass(frozen=True, slots=True)
class Curve:
    """The dual function against one entry of a multiplier, with any others at their best."""

    multiplier: str
    points: tuple[tuple[float, float], ...]
    best: float  # the entry at the optimum
    others: bool


@dataclass(frozen=True, repr=False)
class Report:
    """It prints as the table for people."""

    verdict: Verdict
    reason: str
    instances: tuple[Trial, ...] = ()
    counterexample: Trial | None = None  # its `data`, saved as JSON, replays with `--data`
    repairs: tuple[Repair, ...] = ()
    set_aside: int = 0  # sampled instances on which the solvers could settle nothing
    seed: int = 0
    sense: str = "minimize"  # of the primal
    edges: tuple[Trial, ...] = ()  # further instances, with zeros, least sizes and the like
    curve: Curve | None = None  # with `curve=True`: on `typical`
    basis: Basis = "samples"  # what the verdict rests on
    proof: Literal["proved", "none"] = "none"
    proof_reason: str = ""  # why there is none
    map: tuple[Correspondence, ...] = ()  # a claim's variables in the derived dual's, with its repairs made
    point: Mapping[str, str] = field(default_factory=dict)  # at which a claim in numbers and the dual disagree
    negated: bool = False  # a claim's objective is minus the dual's, and so was negated to give each d*
    of_reformulation: bool = False  # then each trial's `primal` is solved directly, and its `dual` is the flat optimum
    reformulation: Report | None = None  # on the one that gave the primal

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.verdict]

    @property
    def typical(self) -> Trial | None:
        """The first instance that has the report's verdict and a finite d*."""
        finite = (trial for trial in self.instances if _finite(trial.dual) is not None)
        return min(finite, key=lambda trial: trial.verdict != self.verdict, default=None)

    def to_json(self) -> dict[str, Any]:
        """A mapping for `json.dumps`, with no infinities."""
        example = self.counterexample
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "basis": self.basis,
            "proof": self.proof,
            "proof_reason": self.proof_reason or None,
            "map": {own.name: own.value for own in self.map} or None,
            "negated": self.negated,
            "seed": self.seed,
            "instances": [trial.to_json() for trial in self.instances],
            "edges": [trial.to_json() for trial in self.edges],
            "set_aside": self.set_aside,
            "counterexample": example and {**example.to_json(), "data": plain_data(example.data)},
            "point": dict(self.point) or None,
            "repairs": [asdict(repair) for repair in self.repairs],
        } | ({"reformulation": self.reformulation.to_json()} if self.reformulation else {})

    def __repr__(self) -> str:
        parts = [f"{self.reformulation}\n\nThe dual of the reformulation:"] if self.reformulation else []
        values = self._values
        parts += [
            _instance_table(self.instances, values, columns),
            _check_table((*self.instances, *self.edges), columns),
        ]
        parts.append("\n".join(self._of_proof()))
        parts.append("\n".join([_paragraph(f"{self.verdict}: {self.reason}"), *self._of_samples()]))
        if self.counterexample:
            parts.append(_counterexample(self.counterexample, values))
        return "\n\n".join([*filter(None, parts), *map(str, self.repairs)])

    @property
    def _values(self) -> tuple[str, str]:
        return ("directly", "reformulated") if self.of_reformulation else ("p*", "d*")

    def _repr_html_(self) -> str:
        """For Jupyter, with the verdict first."""
        verdict = f'<b style="color: {_COLOURS[self.exit_status]}">{self.verdict}</b>: {html.escape(self.reason)}'
        listings = [_counterexample(self.counterexample, self._values)] if self.counterexample else []
        return html_block(
            *(
                [html_listing(self.reformulation), "<p>The dual of the reformulation:</p>"]
                if self.reformulation
                else []
            ),
            f"<p>{verdict}</p>",
            f"<p>{'<br>'.join(map(html.escape, [*self._of_proof(), *self._of_samples()]))}</p>",
            *map(html_listing, (*self.repairs, *listings)),
            _instance_table(self.instances, self._values, html_table),
            _check_table((*self.instances, *self.edges), html_table),
        )

    def _of_samples(self) -> Iterator[str]:
        if self.set_aside:
            yield f"Samples set aside because the solvers could settle nothing: {self.set_aside}."

    def _of_proof(self) -> Iterator[str]:
        if self.proof == "proved":
            yield "Proved to be the Lagrange dual, for all sizes and data that the declarations allow."
        elif self.proof_reason and not self.reason.startswith(self.proof_reason):
            yield _paragraph(f"Not proved: {self.proof_reason}.")
        if self.map:
            yield "In the variables of the derived dual" + ", once it is repaired" * bool(self.repairs) + ":"
            yield from (f"    your {own.entry} is {own.value}" for own in self.map)
        if self.negated:
            yield "Your objective is taken as minus the dual's, so d* is minus your optimum."
        if self.basis != "none" and self.verdict != "inconclusive":
            yield f"The verdict rests on {'a counterexample' if self.counterexample else _BASES[self.basis]}."


def plain_data(data: Mapping[str, Any]) -> dict[str, Any]:
    """With arrays, dense or sparse, as nested lists."""

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        value = value.toarray() if hasattr(value, "toarray") else value
        return value.tolist() if hasattr(value, "tolist") else value

    return {name: with_complex_as_text(plain(value)) for name, value in data.items()}


def figure(value: float | None) -> str:
    if value is None:
        return "?"
    return f"{value + 0.0:.6g}" if math.isfinite(value) else "+∞" if value > 0 else "-∞"


def _paragraph(text: str) -> str:
    unbroken = text.replace("* = ", "*\0=\0")
    return textwrap.fill(unbroken, _WIDTH, break_on_hyphens=False).replace("\0", " ")


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _instance_table(trials: Sequence[Trial], values: tuple[str, str], table: _Table) -> str:
    rows = [["", "sizes", *values, "true d*", "Slater", "verdict", "with"]]
    telling = sorted(range(len(trials)), key=lambda k: trials[k].verdict == "strong")[:_MOST_ROWS]
    for position in sorted(telling):
        trial = trials[position]
        rows.append(
            [
                str(position + 1) if len(trials) > 1 else "",
                " ".join(f"{name}={size}" for name, size in trial.sizes.items()),
                figure(trial.primal) + " (local)" * (trial.primal_status == "local"),
                figure(trial.dual) + " (local)" * (trial.dual_status == "local"),
                "" if trial.true_dual is None else figure(trial.true_dual),
                {True: "holds", False: "fails", None: ""}[trial.slater],
                trial.verdict,
                "; ".join(f"{name}: {text}" for name, text in trial.stand_ins.items()),
            ]
        )
    more = f"\nand {len(trials) - _MOST_ROWS} more" if len(trials) > _MOST_ROWS else ""
    return table(rows) + more if trials else ""


def _check_table(trials: Sequence[Trial], table: _Table) -> str:
    rows = [["check", "result"]]
    for name, title in CHECKS.items():
        findings = [trial.checks[name] for trial in trials if name in trial.checks]
        counts = Counter(finding.outcome for finding in findings if finding.outcome != "skipped")
        if findings:
            result = ", ".join(f"{outcome} on {count}" for outcome, count in sorted(counts.items()))
            rows.append([title, result or f"skipped: {findings[0].detail}"])
    return table(rows) if rows[1:] else ""


def _counterexample(trial: Trial, names: tuple[str, str]) -> str:
    values = [f"{names[0]} = {figure(trial.primal)}", f"{names[1]} = {figure(trial.dual)}"]
    values += [] if trial.true_dual is None else [f"true d* = {figure(trial.true_dual)}"]
    lines = [f"{name}: {value}" for name, value in plain_data(trial.data).items()]
    lines = [line if len(line) <= 200 else f"{line[:196]} ..." for line in lines]
    lines += [f"{name}: {text}" for name, text in trial.stand_ins.items()]
    return "\n    ".join([f"Counterexample, with {', '.join(values)}" + ":" * bool(lines), *lines])
