"""The cones that a constraint's slack can lie in. Each knows its dual, which is where the multiplier lies."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Literal

from dualderive.expr.kinds import Kind
from dualderive.expr.nodes import Symbol
from dualderive.immutable import immutable


@immutable
class Cone:
    shape: Literal["zero", "free", "orthant", "semidefinite", "abstract"]
    symbol: Symbol | None = None  # an abstract cone's declaration
    starred: bool = False  # it is the dual of the declared one

    @cached_property
    def dual(self) -> Cone:
        if self.symbol is not None:
            return replace(self, starred=not self.starred)
        return {ORIGIN: FREE, FREE: ORIGIN}.get(self, self)

    @property
    def entrywise(self) -> bool:
        """Whether it is a product of intervals, and so polyhedral."""
        return self.shape in ("zero", "free", "orthant")

    def kind(self, sign: int = 1) -> Kind | None:
        """The declaration that puts `sign` times a symbol in it, if there is one."""
        words = {("orthant", 1): "nonnegative", ("orthant", -1): "nonpositive", ("semidefinite", 1): "psd"}
        word = "real" if self.shape == "free" else words.get((self.shape, sign))
        return None if word is None else Kind.of(word)


ORIGIN, FREE, ORTHANT, SEMIDEFINITE = Cone("zero"), Cone("free"), Cone("orthant"), Cone("semidefinite")
