"""Spares a command the loading of what its libraries never use."""

import importlib.util
import sys


def put_off_numpy_extras() -> None:
    """SciPy copies NumPy's namespace, and so loads its Fortran parser and its test tools: a third of the import."""
    import numpy as np

    for name in ("f2py", "testing"):
        if f"numpy.{name}" not in sys.modules and (spec := importlib.util.find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
