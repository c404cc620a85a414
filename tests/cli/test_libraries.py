"""What a command spares itself of its libraries."""

import subprocess
import sys


def test_numpys_extras_load_only_when_they_are_used():
    code = """
from dualderive.cli.libraries import put_off_numpy_extras
put_off_numpy_extras()
import sys, numpy, scipy.sparse
assert "numpy.f2py.crackfortran" not in sys.modules
numpy.testing.assert_equal(1, 1)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
