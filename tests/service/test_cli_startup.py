"""The interpreter's settings for a command."""

import subprocess
import sys

SCRIPT = """
import gc, sys
thresholds = gc.get_threshold()
from service.cli import startup
startup.configure_interpreter()
import numpy, scipy.sparse, scipy.special
assert "numpy.testing._private" not in sys.modules and "numpy.f2py.f2py2e" not in sys.modules
numpy.testing.assert_allclose(numpy.fft.fft([1, 1]), [2, 0])
from numpy.polynomial.hermite_e import hermegauss
assert gc.get_threshold() != thresholds
startup.restore_gc_thresholds()
assert gc.get_threshold() == thresholds
"""


def test_unused_numpy_modules_are_loaded_on_first_use():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
