"""Exact solutions of the optimality conditions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dualderive.api.notes import RecordNotes
from dualderive.api.options import DetailName
from dualderive.errors import Diagnostic
from dualderive.immutable import immutable

if TYPE_CHECKING:
    import sympy

    from dualderive.explain.exact_words import Exact, Result, Worked


@immutable
class Optimum:
    """A global optimum, for the parameters that meet `when`. `multipliers` is None where none exist."""

    when: tuple[sympy.Rel, ...]
    value: sympy.Expr
    variables: Mapping[str, sympy.Expr]
    multipliers: Mapping[str, sympy.Expr] | None
    where: tuple[sympy.Rel, ...] = ()  # settles any other names in the formulas
    family: tuple[sympy.Rel, ...] = ()  # describes a set of optima, of which `variables` is one


def _fields(result: Result, form: Any) -> dict[str, Any]:
    def named(values: Mapping[str, Exact] | None) -> Any:
        return None if values is None else {name: form(own) for name, own in values.items()}

    lists = {name: tuple(map(form, getattr(result, name))) for name in ("when", "where", "family")}
    found = {"when": lists.pop("when"), "value": form(result.value), "variables": named(result.variables)}
    return found | {"multipliers": named(result.multipliers)} | {name: own for name, own in lists.items() if own}


@immutable
class ExactSolution(RecordNotes):
    """The KKT conditions solved by cases, and the global optimum."""

    model: Worked

    @property
    def obstacle(self) -> Diagnostic | None:
        """Why the optimum is left open for some or all of the parameters, if it is."""
        return self.model.obstacle

    @property
    def status(self) -> str:
        """`optimal`, `infeasible`, `unbounded`, `no optimum` or `undecided`; `by cases` if the parameters decide."""
        found = {own.status for own in self.model.results}
        return found.pop() if len(found) == 1 else "by cases" if found else "undecided"

    @property
    def optimum(self) -> list[Optimum]:
        optimal = (own for own in self.model.results if own.status == "optimal")
        return [Optimum(**_fields(own, lambda exact: exact.value)) for own in optimal]

    def json(self, detail: DetailName = "full") -> str:
        import json

        from dualderive.render.plain import plain

        results = self.model.results
        answer = {
            "status": self.status,
            "optimum": [_fields(own, lambda exact: plain(exact.tree)) for own in results if own.status == "optimal"],
            "no_optimum": [
                {"when": [plain(relation.tree) for relation in own.when], "status": own.status}
                for own in results
                if own.status != "optimal"
            ],
        }
        return json.dumps(answer | json.loads(super().json(detail)), indent=2) + "\n"
