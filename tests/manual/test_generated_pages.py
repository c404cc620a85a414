import runpy
from pathlib import Path

from dualderive.functions import TABLE

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_of_functions_is_current():
    page = runpy.run_path(DOCS / "make_functions.py")["page"]()
    assert page == (DOCS / "functions.md").read_text(encoding="utf-8"), "run `make docs`"


def test_every_function_with_a_summary_is_on_the_page():
    assert all(function.usages for function in TABLE.values() if function.summary)
