"""Settings of the interpreter that shorten a command's start and exit."""

import atexit
import gc
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

lazy import numpy as np

# Imports allocate about 150,000 containers, and almost no garbage.
_COMMAND_GC_THRESHOLD = 200_000
_DEFAULT_GC_THRESHOLDS = gc.get_threshold()
# SciPy's `from numpy import *` loads them, and with them unittest and any pytest.
_UNUSED_NUMPY_MODULES = ("testing", "f2py", "polynomial", "fft")


def configure_interpreter() -> None:
    """Avoid the garbage collections during imports and at exit, and SciPy's unused imports."""
    gc.set_threshold(_COMMAND_GC_THRESHOLD)
    atexit.register(gc.freeze)
    for name in _UNUSED_NUMPY_MODULES:
        _defer_numpy_module(name)


def restore_gc_thresholds() -> None:
    """Collect garbage as often as by default, which a long-running process needs."""
    gc.set_threshold(*_DEFAULT_GC_THRESHOLDS)


def _defer_numpy_module(name: str) -> None:
    """Bind `numpy.<name>` to a module that is executed on its first attribute access."""
    if name in vars(np) or not (spec := find_spec(f"numpy.{name}")) or not spec.loader:
        return
    spec.loader = loader = LazyLoader(spec.loader)
    sys.modules[spec.name] = vars(np)[name] = module = module_from_spec(spec)
    loader.exec_module(module)
