"""Formats that have no reader, recognized so that an error can name them."""

import re

from mining.runtime.errors import InvalidData

_EXPORT = "Export its games as CSV, Parquet or JSON."
_UNPACK = "Unpack it, or compress it with gzip or zip."
# A pattern for the start of the file, what the file is, and the remedy.
_SIGNATURES = [
    (rb"\xd0\xcf\x11\xe0", "an xls or an encrypted workbook", "Save it as xlsx or CSV."),
    (rb"(\xef\xbb\xbf)?\s*\(\s*;\s*[A-Z]+\s*\[", "an SGF file", _EXPORT),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)", "an HTML page", "Download the raw file."),
    (
        rb"(?s)(\xef\xbb\xbf)?\s*<(\?xml|!--|[A-Za-z][\w:.-]*(\s+[\w:]+=|>\s*<\w))",
        "an XML file",
        _EXPORT,
    ),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"(?s).{8}DUCK[^ -~]", "a DuckDB database", _EXPORT),
    (rb"RD[ABX][23]\n|X\n\0\0\0[\2\3]", "an RData or RDS file", _EXPORT),
    (rb"\x80[\2-\5]", "a Python pickle", _EXPORT),
    (rb"(ARROW1|FEA1)\0", "a Feather (Arrow IPC) file", _EXPORT),
    (rb"\x89HDF", "an HDF5 file", _EXPORT),
    (rb"\x93NUMPY", "a NumPy file", _EXPORT),
    (rb"Obj\x01", "an Avro file", _EXPORT),
    (rb"%PDF-", "a PDF file", _EXPORT),
    (rb"version https://git-lfs", "a Git LFS pointer", "Download the file that it points to."),
    (rb"BZh\d1AY&SY", "a bzip2 file", _UNPACK),
    (rb"\xfd7zXZ\0", "an xz file", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard file", _UNPACK),
    (rb"7z\xbc\xaf", "a 7z archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"(?s).{256}\0ustar", "a tar archive", _UNPACK),
]
UNSUPPORTED_SUFFIXES = (
    *(".sgf", ".xml", ".xls", ".sqlite", ".sqlite3", ".duckdb", ".rdata", ".rda", ".rds"),
    *(".pkl", ".pickle", ".feather", ".arrow", ".h5", ".npy", ".avro"),
)


def reject_unsupported_format(start: bytes) -> None:
    """Raise InvalidData if `start`, a file's first decompressed bytes, is of a listed format."""
    for pattern, description, remedy in _SIGNATURES:
        if re.match(pattern, start):
            raise InvalidData(f"This is {description}, which is not read. {remedy}")
