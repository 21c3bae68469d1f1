/* Bindings of the passes that forward selection makes for one contrast. They validate only the
 * elements that they read, so their time does not grow with the whole matrix. */
#include "arguments.h"

#include "../statistics/contrasts.h"
#include "../statistics/partition.h"

static PyObject *py_add_weighted_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    Array offsets, columns, values, factors, sums;
    long long column_count;
    if (!PyArg_ParseTuple(args, "(LO&O&O&)O&O&", &column_count, IN(offsets, INT64),
                          IN(columns, INT32), IN(values, FLOAT64), IN(factors, FLOAT64),
                          OUT(sums, FLOAT64)))
        return NULL;
    RowIndex index = {factors.count, column_count, offsets.data, columns.data};
    bool is_valid = offsets.count == factors.count + 1 && values.count == columns.count &&
                    sums.count == column_count;
    if (is_valid)
        WITHOUT_GIL(is_valid = add_weighted_rows(&index, values.count, values.data, factors.data,
                                                 sums.data));
    return require_valid(is_valid, "matrix") ? Py_NewRef(Py_None) : NULL;
}

static PyObject *py_multiply_contrasts(PyObject *Py_UNUSED(module), PyObject *args) {
    Array offsets, columns, contrasts, rows, vector, products;
    long long column_count;
    if (!PyArg_ParseTuple(args, "(LO&O&O&)O&O&O&", &column_count, IN(offsets, INT64),
                          IN(columns, INT32), IN(contrasts, INT8), IN(rows, INT64),
                          IN(vector, FLOAT64), OUT(products, FLOAT64)))
        return NULL;
    RowIndex index = {offsets.count - 1, column_count, offsets.data, columns.data};
    bool is_valid = contrasts.count == columns.count && vector.count == column_count &&
                    products.count == rows.count;
    if (is_valid)
        WITHOUT_GIL(is_valid =
                        multiply_contrasts(&index, contrasts.count, contrasts.data, rows.data,
                                           rows.count, vector.data, products.data));
    return require_valid(is_valid, "matrix") ? Py_NewRef(Py_None) : NULL;
}

static PyObject *py_tally_contrast(PyObject *Py_UNUSED(module), PyObject *args) {
    Array games, signs, row_ids, tallies;
    if (!PyArg_ParseTuple(args, "(O&O&)O&O&", IN(games, INT32), IN(signs, INT8), IN(row_ids, INT32),
                          OUT(tallies, INT32)))
        return NULL;
    Partition partition = {row_ids.count, tallies.count / 2, row_ids.data, NULL};
    SparseContrast contrast = {games.count, games.data, signs.data};
    bool is_valid = signs.count == games.count;
    if (is_valid)
        WITHOUT_GIL(is_valid = tally_contrast(&partition, &contrast, tallies.data));
    return require_valid(is_valid, "partition") ? Py_NewRef(Py_None) : NULL;
}

static PyObject *py_split_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    Array games, signs, row_ids, sizes, contrasts, parents;
    long long row_count;
    if (!PyArg_ParseTuple(args, "(O&O&)O&LO&O&O&", IN(games, INT32), IN(signs, INT8),
                          OUT(row_ids, INT32), &row_count, OUT(sizes, INT32), OUT(contrasts, INT8),
                          OUT(parents, INT32)) ||
        !require_valid(signs.count == games.count && row_count >= 0 && row_count <= row_ids.count &&
                           row_ids.count <= INT32_MAX && sizes.count == row_ids.count &&
                           contrasts.count == row_ids.count && parents.count == row_ids.count,
                       "partition"))
        return NULL;
    int32_t *tallies = PyMem_Calloc((size_t)row_count, 2 * sizeof(int32_t));
    if (!tallies)
        return PyErr_NoMemory();
    Partition partition = {row_ids.count, row_count, row_ids.data, sizes.data};
    SparseContrast contrast = {games.count, games.data, signs.data};
    bool is_valid;
    WITHOUT_GIL(is_valid =
                    tally_contrast(&partition, &contrast, tallies) &&
                    split_rows(&partition, &contrast, tallies, contrasts.data, parents.data));
    PyMem_Free(tallies);
    return require_valid(is_valid, "partition") ? PyLong_FromLongLong(partition.row_count) : NULL;
}

PyMethodDef SELECTION_FUNCTIONS[] = {
    {"add_weighted_rows", py_add_weighted_rows, METH_VARARGS, NULL},
    {"multiply_contrasts", py_multiply_contrasts, METH_VARARGS, NULL},
    {"tally_contrast", py_tally_contrast, METH_VARARGS, NULL},
    {"split_rows", py_split_rows, METH_VARARGS, NULL},
    {0},
};
