"""The algebra that a rule is handed. Dividing, solving and taking a sign each demand a proof, which goes on record."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field

from dualderive.analysis.isolate import Placement
from dualderive.expr import Constraint, Expr, Guard
from dualderive.expr.linear import quotient, ratio
from dualderive.immutable import mutable
from dualderive.prove import Facts
from dualderive.prove.claims import Claim, Proved, Sign


class Refused(Exception):
    """A side condition is not proved, so the rule does not apply."""


@mutable
class Algebra:
    """Each question names its side condition, and tests/engine/test_side_conditions.py has a case that refuses it."""

    facts: Facts
    proved: list[Proved] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)

    def given(self, guards: Iterable[Guard]) -> Algebra:
        return Algebra(self.facts.given(guards), self.proved, self.refused)

    def assuming(self, constraints: Iterable[Constraint]) -> Algebra:
        return Algebra(self.facts.assuming(constraints), self.proved, self.refused)

    def proves(self, condition: str, *alternatives: Claim) -> Proved | None:
        """The first of them that holds."""
        facts = self.facts
        for claim in alternatives:
            if (witnesses := facts.witnessed(claim.holds)) is not None:
                self.proved.append(Proved(condition, claim, facts.guards, facts.assumptions, witnesses))
                return self.proved[-1]
        self.refused.append(condition)
        return None

    def require(self, condition: str, *alternatives: Claim) -> Proved:
        if (proof := self.proves(condition, *alternatives)) is None:
            raise Refused(condition)
        return proof

    def sign(self, condition: str, expr: Expr, strict: bool = True) -> int:
        """+1 or -1: whether multiplying by it keeps an inequality or flips it."""
        plus, minus = (Sign(side, ">" if strict else ">=") for side in (expr, -expr))
        return 1 if self.require(condition, plus, minus).claim is plus else -1

    def quotient(self, numerator: Expr, by: Proved) -> Expr:
        """Over an expression that is proved positive or nonzero."""
        assert isinstance(by.claim, Sign) and by.claim.relation != ">="
        return quotient(numerator, by.claim.expr)

    def solved(self, condition: str, placed: Placement) -> Expr:
        """The value of its symbol at which a placed expression is 0."""
        self.given(placed.domain.guards + placed.guards).require(condition, Sign(placed.slope, "!="))
        return placed.solution(self.facts)

    def ratio(self, condition: str, expr: Expr, base: Expr) -> Expr | None:
        """The c with expr == c · base, which divides only by what is proved nonzero."""
        return ratio(expr, base, lambda divisor: self.proves(condition, Sign(divisor, "!=")) is not None)
