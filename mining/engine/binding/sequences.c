/* Bindings that parse, check and encode sequences. */
#include "arguments.h"

static PyObject *py_read_encoded(PyObject *Py_UNUSED(module), PyObject *args) {
    Array text, output_buffer;
    const char *format;
    int has_names;
    unsigned long long seed;
    if (!PyArg_ParseTuple(args, "O&spKO&", IN(text, UINT8), &format, &has_names, &seed,
                          OUT(output_buffer, INT64)))
        return NULL;
    ParseError (*read)(const char *, size_t, Events *) = !strcmp(format, "spmf")     ? read_spmf
                                                         : !strcmp(format, "cspade") ? read_cspade
                                                         : !strcmp(format, "lines")  ? read_lines
                                                                                     : NULL;
    int64_t capacity = output_buffer.count / 3, *columns = output_buffer.data;
    if (!require_valid(read, "format") ||
        !require_valid(capacity > text.count / 2, "output buffer for events"))
        return NULL;
    NameTable names = {.seed = seed};
    Events events = {columns, columns + capacity,       columns + 2 * capacity, 0,
                     0,       has_names ? &names : NULL};
    ParseError error;
    WITHOUT_GIL(error = read(text.data, (size_t)text.count, &events));
    PyObject *list = convert_names_to_list(&names);
    name_table_free(&names);
    return Py_BuildValue("LLNzLL", (long long)events.count, (long long)events.sequence_count, list,
                         error.reason, (long long)error.line, (long long)error.offset);
}

static PyObject *py_check(PyObject *Py_UNUSED(module), PyObject *args) {
    Database database;
    if (!PyArg_ParseTuple(args, "O&", convert_database, &database))
        return NULL;
    int64_t *ends = PyMem_New(int64_t, (size_t)database.item_count);
    if (!ends)
        return PyErr_NoMemory();
    bool is_disjoint = database_has_disjoint_runs(&database, ends);
    PyMem_Free(ends);
    return require_valid(is_disjoint, "sequences") ? Py_NewRef(Py_None) : NULL;
}

static PyObject *py_join_runs(PyObject *Py_UNUSED(module), PyObject *args) {
    Array offsets, item, first, last;
    long long item_count;
    if (!PyArg_ParseTuple(args, "LO&O&O&O&", &item_count, OUT(offsets, INT64), OUT(item, INT32),
                          OUT(first, INT64), OUT(last, INT64)))
        return NULL;
    int64_t count = item.count;
    bool is_valid = has_values_below(item, item_count) && has_valid_offsets(offsets, count, 0) &&
                    first.count == count && last.count == count;
    for (int64_t index = 0; is_valid && index < count; index++)
        is_valid = ((int64_t *)last.data)[index] < UNBOUNDED;
    if (!require_valid(is_valid, "events"))
        return NULL;
    WITHOUT_GIL(count = join_runs(offsets.count - 1, item_count, offsets.data, item.data,
                                  first.data, last.data));
    return count < 0 ? PyErr_NoMemory() : PyLong_FromLongLong(count);
}

static PyObject *py_assign_occurrence_numbers(PyObject *Py_UNUSED(module), PyObject *args) {
    Array offsets, key;
    long long key_count;
    if (!PyArg_ParseTuple(args, "LO&O&", &key_count, IN(offsets, INT64), OUT(key, INT32)) ||
        !require_valid(has_valid_offsets(offsets, key.count, 0) && has_values_below(key, key_count),
                       "keys"))
        return NULL;
    return assign_occurrence_numbers(offsets.count - 1, key_count, offsets.data, key.data)
               ? Py_NewRef(Py_None)
               : PyErr_NoMemory();
}

PyMethodDef SEQUENCES_FUNCTIONS[] = {
    {"read_encoded", py_read_encoded, METH_VARARGS, NULL},
    {"check", py_check, METH_VARARGS, NULL},
    {"join_runs", py_join_runs, METH_VARARGS, NULL},
    {"number_repeats", py_assign_occurrence_numbers, METH_VARARGS, NULL},
    {0},
};
