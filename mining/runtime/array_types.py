"""NumPy array types, named by what the elements mean. Docstrings give the shapes.

NumPy's stubs lose the dtype in most operations, so these document and do not check it.
"""

from typing import Any

from numpy.typing import NDArray

type Indices = NDArray[Any]  # Integer indices into another array: games, rows, patterns.
type Offsets = NDArray[Any]  # CSR row pointers: row i owns offsets[i]:offsets[i + 1].
type Codes = NDArray[Any]  # Integer codes into a dictionary or an alphabet.
type IntArray = NDArray[Any]  # Counts, lengths, discrete times and other integers.
type FloatArray = NDArray[Any]  # Times, probabilities, weights and statistics.
type Mask = NDArray[Any]  # Booleans.
type SideFlags = NDArray[Any]  # uint8 bit flags: FIRST_SIDE, SECOND_SIDE, both or neither.
type Contrasts = NDArray[Any]  # int8: 1 for the first side only, -1 for the second only, else 0.
type Hashes = NDArray[Any]  # uint64.
type AnyArray = NDArray[Any]  # Only for code that is generic in the element type.
