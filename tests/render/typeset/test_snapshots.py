"""Derivations that were read on paper stay as they were. `make snapshots` rewrites them."""

import os
import runpy
from pathlib import Path

import pytest
from render.typeset.derivations import derived

SNAPSHOTS = Path(__file__).parent / "snapshots"
DOCS = Path(__file__).parents[3] / "docs"
READ = [
    "analytic-centre",
    "blocks",
    "dro-kl-ball",
    "fenchel",
    "fractions",
    "geometric-program",
    "graphical-lasso",
    "lasso",
    "linear-quadratic-regulator",
    "logistic-regression",
    "lovasz-theta",
    "lp-product-mix",
    "markowitz",
    "min-cost-flow",
    "sdp-standard",
    "socp",
    "structured-svm",
    "svm-soft-margin",
    "zero-sum-game",
]


@pytest.mark.parametrize("name", READ)
@pytest.mark.parametrize(("form", "suffix"), [("text", "txt"), ("latex", "tex")])
def test_a_derivation_is_as_it_was(name, form, suffix):
    found, path = getattr(derived(name), form)(), SNAPSHOTS / f"{name}.{suffix}"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(found, encoding="utf-8")
    assert found == path.read_text(encoding="utf-8")


def test_the_gallery_is_current():
    gallery = runpy.run_path(str(DOCS / "make_gallery.py"))["gallery"]
    assert gallery() == (DOCS / "gallery.md").read_text(encoding="utf-8"), "run `make gallery`"
