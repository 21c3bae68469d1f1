/* Bindings that parse, group and sort the rows of a table. */
#include "arguments.h"

#include "../tables/tables.h"

static PyObject *py_parse_csv(PyObject *Py_UNUSED(module), PyObject *args) {
    Array text, codes, value_counts, value_offsets, values;
    char delimiter;
    unsigned long long seed;
    if (!PyArg_ParseTuple(args, "O&cKO&O&O&O&", IN(text, UINT8), &delimiter, &seed,
                          OUT(codes, INT16), OUT(value_counts, INT32), OUT(value_offsets, INT32),
                          OUT(values, UINT8)))
        return NULL;
    CsvColumns columns = {.column_count = value_counts.count,
                          .max_row_count = codes.count / max_i64(1, value_counts.count),
                          .codes = codes.data,
                          .value_counts = value_counts.data,
                          .value_offsets = value_offsets.data,
                          .values = values.data};
    if (!require_valid(text.count <= INT32_MAX && values.count >= text.count &&
                           columns.column_count > 0 && columns.max_row_count > 0 &&
                           columns.max_row_count <= INT16_MAX &&
                           value_offsets.count == codes.count + columns.column_count,
                       "output buffers for columns"))
        return NULL;
    bool has_succeeded;
    WITHOUT_GIL(has_succeeded = parse_csv(text.data, text.count, delimiter, seed, &columns));
    if (!has_succeeded)
        return PyErr_NoMemory();
    return Py_BuildValue("LLLL", (long long)columns.row_count, (long long)columns.end_offset,
                         (long long)columns.bad_cell_count, (long long)columns.bad_row_offset);
}

/* Points `out` at the bytes of `object`, which must be `row_count` aligned integers. */
static bool parse_key_column(PyObject *object, int64_t row_count, KeyColumn *out) {
    Array key_bytes;
    if (!PyArg_Parse(object, "O&", IN(key_bytes, UINT8)))
        return false;
    int64_t width = row_count ? key_bytes.count / row_count : 1;
    *out = (KeyColumn){key_bytes.data, width};
    return require_valid((width == 1 || width == 2 || width == 4 || width == 8) &&
                             key_bytes.count == width * row_count &&
                             (uintptr_t)key_bytes.data % (uintptr_t)width == 0,
                         "key column");
}

static PyObject *py_group_equal_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *tuple;
    Array groups, first_rows;
    if (!PyArg_ParseTuple(args, "O!O&O&", &PyTuple_Type, &tuple, OUT(groups, INT32),
                          OUT(first_rows, INT32)) ||
        !require_valid(groups.count == first_rows.count && groups.count <= INT32_MAX,
                       "output buffers for groups"))
        return NULL;
    Py_ssize_t column_count = PyTuple_GET_SIZE(tuple);
    KeyColumn *columns = PyMem_Calloc((size_t)column_count, sizeof(KeyColumn));
    if (!columns)
        return PyErr_NoMemory();
    bool is_valid = true;
    for (Py_ssize_t index = 0; is_valid && index < column_count; index++)
        is_valid = parse_key_column(PyTuple_GET_ITEM(tuple, index), groups.count, &columns[index]);
    int32_t group_count = 0;
    if (is_valid)
        WITHOUT_GIL(group_count = group_equal_rows(columns, column_count, (int32_t)groups.count,
                                                   groups.data, first_rows.data));
    PyMem_Free(columns);
    return is_valid ? PyLong_FromLong(group_count) : NULL;
}

static PyObject *py_sort_by_game_and_time(PyObject *Py_UNUSED(module), PyObject *args) {
    Array games, times, offsets, order;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", IN(games, INT32), IN(times, FLOAT64),
                          OUT(offsets, INT64), OUT(order, INT64)) ||
        !require_valid(times.count == games.count && order.count == games.count &&
                           has_values_below(games, offsets.count - 1),
                       "rows"))
        return NULL;
    int status;
    WITHOUT_GIL(status = sort_by_game_and_time(games.data, times.data, games.count,
                                               offsets.count - 1, offsets.data, order.data));
    return status < 0 ? PyErr_NoMemory() : PyBool_FromLong(status);
}

PyMethodDef TABLES_FUNCTIONS[] = {
    {"parse_csv", py_parse_csv, METH_VARARGS, NULL},
    {"group_equal_rows", py_group_equal_rows, METH_VARARGS, NULL},
    {"sort_by_game_and_time", py_sort_by_game_and_time, METH_VARARGS, NULL},
    {0},
};
