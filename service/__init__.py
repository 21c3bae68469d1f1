"""The HTTP API, the command line and the web page."""

import os

# Set before NumPy is imported: idle BLAS threads would spin on the cores that the engine needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
