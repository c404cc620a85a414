"""Spares a command what its libraries would load or start in vain."""

import importlib.util
import os
import re
import sys

from dualderive import lazy


def keep_to_one_thread() -> None:
    """Before NumPy is loaded. Between small products, OpenBLAS's other threads spin and hold up the one that works."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def put_off_yaml_patterns() -> None:
    """Half of PyYAML's import compiles the patterns of its reader and resolver. A problem file meets neither."""
    usual = re.compile
    vars(re)["compile"] = lazy.pattern
    try:
        importlib.import_module("yaml")
    finally:
        vars(re)["compile"] = usual


def put_off_numpy_extras() -> None:
    """SciPy copies NumPy's namespace, and so loads its Fortran parser, test tools and more: a third of the import."""
    import numpy as np

    for name in ("f2py", "testing", "polynomial", "fft"):
        if f"numpy.{name}" not in sys.modules and (spec := importlib.util.find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
