from unittest.mock import patch

import pytest

from dualderive.functions.function import SPELT_WITH, TABLE, WRITTEN_AS
from dualderive.functions.libraries import HELPERS


@pytest.fixture
def open_table():
    """What a test adds to the table is gone afterwards."""
    with (
        patch.dict(TABLE),
        patch.dict(HELPERS),
        patch.dict(WRITTEN_AS, {word: list(functions) for word, functions in WRITTEN_AS.items()}),
        patch.dict(SPELT_WITH, {name: list(functions) for name, functions in SPELT_WITH.items()}),
    ):
        yield
