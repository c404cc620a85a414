"""What a command spares itself of its libraries."""

import os
import subprocess
import sys

import pytest

from dualderive.cli.libraries import keep_to_one_thread


def test_numpys_extras_load_only_when_they_are_used():
    code = """
from dualderive.cli.libraries import put_off_numpy_extras
put_off_numpy_extras()
import sys, numpy, scipy.sparse
assert "numpy.f2py.crackfortran" not in sys.modules
numpy.testing.assert_equal(1, 1)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("given", "kept"), [({}, "1"), ({"OPENBLAS_NUM_THREADS": "4"}, "4")])
def test_one_thread_unless_the_user_asks_for_more(given, kept, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(given))
    keep_to_one_thread()
    assert os.environ["OPENBLAS_NUM_THREADS"] == kept


def test_yamls_patterns_are_compiled_only_when_they_are_used():
    code = """
import re
from dualderive.cli.libraries import put_off_yaml_patterns
put_off_yaml_patterns()
import yaml
assert not isinstance(yaml.reader.Reader.NON_PRINTABLE, re.Pattern) and isinstance(re.compile("a"), re.Pattern)
assert yaml.safe_load(yaml.safe_dump({"a": [1, 2.5, "3", None]})) == {"a": [1, 2.5, "3", None]}
"""
    subprocess.run([sys.executable, "-c", code], check=True)
