"""Arrow tables streamed as one CSV or Parquet file."""

import io
from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
from pyarrow import csv, parquet

from mining.io.export.spreadsheets import escape_formula

BLOCK_ROWS = 2**18
MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


def stream_table_file(blocks: Iterator[pa.Table], format: str) -> Iterator[bytes]:
    """Yield the byte chunks of one "csv" or "parquet" file with the rows of all `blocks`.

    There must be at least one block, and text columns must be dictionary-encoded.
    """
    tables = map(_escape_text_columns if format == "csv" else _decode_dictionaries, blocks)
    first_table, sink = next(tables), io.BytesIO()

    def drain_sink() -> bytes:
        """Return the bytes written since the last call, and clear the buffer."""
        chunk = sink.getvalue()
        sink.seek(0)
        sink.truncate()
        return chunk

    if format == "csv":
        writer = csv.CSVWriter(sink, first_table.schema)
    else:
        writer = parquet.ParquetWriter(sink, first_table.schema, compression="zstd")
    with writer:
        for table in chain([first_table], tables):
            writer.write_table(table)
            yield drain_sink()
    yield drain_sink()


def _decode_dictionaries(table: pa.Table) -> pa.Table:
    """Cast dictionary columns to strings, since Parquet would also store their unused values."""
    columns = [
        column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column
        for column in table.columns
    ]
    return pa.table(columns, table.column_names)


def _escape_text_columns(table: pa.Table) -> pa.Table:
    """Apply `escape_formula` to the column names and to the values of dictionary columns."""

    def escape_column(column: pa.Array) -> pa.Array:
        if not pa.types.is_dictionary(column.type):
            return column
        escaped_values = pa.array(map(escape_formula, column.dictionary.to_pylist()), pa.string())
        return escaped_values.take(column.indices)

    columns = [escape_column(column.combine_chunks()) for column in table.columns]
    return pa.table(columns, list(map(escape_formula, table.column_names)))
