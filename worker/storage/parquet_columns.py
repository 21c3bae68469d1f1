"""Conversion between NumPy columns and Parquet files.

It goes through buffers, since `pa.array` and `to_numpy` import pandas wherever it is installed.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mining.model.games.column import DictionaryColumn, map_codes, pack_strings
from mining.runtime.array_types import AnyArray, Codes, Mask
from mining.runtime.arrays import ArrayBuilder
from mining.schema.serialization import serialize

METADATA_KEY = b"stratmine"
# A dictionary is written whole into every row group, so it must be much smaller than one.
_MIN_ROWS_PER_DICTIONARY_VALUE = 8
_WRITE_BATCH_ROWS, _MAX_PAGE_ROWS = 2**13, 2**17
_DISTINCT_SAMPLE_SIZE, _MAX_DISTINCT_SHARE = 8192, 0.25


def build_number_array(numbers: AnyArray, is_valid: Mask | None = None) -> pa.Array:
    """Return the one-dimensional `numbers` as an Arrow array, with nulls where not `is_valid`."""
    bitmap = None if is_valid is None else pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def _build_string_array(values: Sequence[str]) -> pa.Array:
    text, offsets = pack_strings(values)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_string(), len(values), buffers).cast(pa.string())


def build_text_array(values: Sequence[str], codes: Codes, is_valid: Mask | None = None) -> pa.Array:
    """Return `values[codes]` as an Arrow dictionary array, with nulls where not `is_valid`."""
    indices = build_number_array(codes.astype(np.int32, copy=False), is_valid)
    return pa.DictionaryArray.from_arrays(indices, _build_string_array(values))


def build_nullable_text_array(column: DictionaryColumn) -> pa.Array:
    """Return the flattened `column` as an Arrow dictionary array, with null for code 0."""
    codes = column.codes.ravel()
    return build_text_array(column.values, codes, codes != 0)


def build_grouped_text_array(
    values: Sequence[str], codes: Codes, group_size: int
) -> pa.ChunkedArray:
    """Return `values[codes]` in chunks of `group_size` rows, each with a dictionary of its own.

    `codes` must be int32 and ascending.
    """
    dictionary = _build_string_array(values)
    chunks = [
        pa.DictionaryArray.from_arrays(
            build_number_array(group - group[0]), dictionary[group[0] : group[-1] + 1], safe=False
        )
        for start in range(0, len(codes), group_size)
        for group in [codes[start : start + group_size]]
    ]
    return pa.chunked_array(chunks, pa.dictionary(pa.int32(), pa.string()))


def convert_number_array(array: pa.Array | pa.ChunkedArray, null_value: float = np.nan) -> AnyArray:
    """Return the numeric `array` in NumPy, with `null_value` for null. It may be read-only."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if not array.null_count:
        return np.from_dlpack(array)
    bitmap, data = array.buffers()
    numbers = pa.Array.from_buffers(array.type, len(array), [None, data], offset=array.offset)
    is_valid = np.unpackbits(np.frombuffer(bitmap, np.uint8), bitorder="little").view(bool)
    return np.where(is_valid[array.offset :][: len(array)], np.from_dlpack(numbers), null_value)


def convert_text_arrays(arrays: Sequence[pa.DictionaryArray]) -> DictionaryColumn:
    """Concatenate the dictionary `arrays`, with code 0 for null and values in dictionary order."""
    dictionaries = [array.dictionary for array in arrays]
    unified = pa.concat_arrays([_build_string_array([""]), *dictionaries]).dictionary_encode()
    code_maps = np.split(
        convert_number_array(unified.indices)[1:], np.cumsum(list(map(len, dictionaries)))
    )
    codes = ArrayBuilder(np.int32)
    for array, code_map in zip(arrays, code_maps, strict=False):
        indices = convert_number_array(array.indices, null_value=-1)  # -1 selects the appended 0.
        codes.extend(map_codes(np.append(code_map, np.int32(0)), indices))
    return DictionaryColumn(unified.dictionary.to_pylist(), codes.finish())


def has_few_distinct_values(numbers: AnyArray) -> bool:
    """Return whether a sample of `numbers` repeats its values enough for dictionary encoding."""
    sample = numbers[:: len(numbers) // _DISTINCT_SAMPLE_SIZE + 1]
    return len(np.unique(sample)) <= _MAX_DISTINCT_SHARE * len(sample)


def encode_parquet(
    columns: Mapping[str, pa.Array | pa.ChunkedArray],
    metadata: object,
    required_names: Collection[str],
    encodings: Mapping[str, str],
    row_group_size: int | None = None,
) -> bytes:
    """Encode `columns` as a zstd Parquet file, with `metadata` as JSON in its footer.

    The columns in `required_names` have no nulls, so they need no definition levels and are faster
    to write and read. Those without an entry in `encodings` are dictionary-encoded.
    """

    def prepare_array(name: str, array: pa.Array) -> pa.Array:
        """Return `array`, decoded if its dictionary is not to be written."""
        if not isinstance(array, pa.DictionaryArray):
            return array
        min_row_count = len(array.dictionary) * _MIN_ROWS_PER_DICTIONARY_VALUE
        is_too_large = row_group_size and min_row_count > row_group_size
        return array.dictionary_decode() if name in encodings or is_too_large else array

    arrays = {name: prepare_array(name, array) for name, array in columns.items()}
    schema = pa.schema(
        pa.field(name, array.type, nullable=name not in required_names)
        for name, array in arrays.items()
    )
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        use_dictionary=[name for name in columns if name not in encodings],
        column_encoding=dict(encodings),
        max_rows_per_page=_MAX_PAGE_ROWS,
        write_statistics=False,
        write_batch_size=_WRITE_BATCH_ROWS,
        store_schema=False,
    ) as writer:
        writer.write_table(
            pa.Table.from_arrays(list(arrays.values()), schema=schema), row_group_size
        )
        writer.add_key_value_metadata({METADATA_KEY: serialize(metadata)})
    return sink.getvalue().to_pybytes()
