/* Bindings of the passes over sparse matrices. */
#include "arguments.h"

#include "../statistics/action_design.h"
#include "../statistics/cluster_sums.h"
#include "../statistics/contrasts.h"
#include "../statistics/side_entries.h"
#include "../statistics/sparse_rows.h"

/* Fills `index`, and returns whether the arrays are the structure of a CSR matrix. */
static bool parse_row_index(int64_t column_count, Array offsets, Array columns, RowIndex *index) {
    *index = (RowIndex){offsets.count - 1, column_count, offsets.data, columns.data};
    bool is_valid;
    WITHOUT_GIL(is_valid = has_valid_offsets(offsets, columns.count, 0) &&
                           has_values_below(columns, column_count));
    return is_valid;
}

static PyObject *py_add_half_gram_matrix(PyObject *Py_UNUSED(module), PyObject *args) {
    Array offsets, columns, values, weights, products;
    long long column_count;
    RowIndex index;
    if (!PyArg_ParseTuple(args, "LO&O&O&O&O&", &column_count, IN(offsets, INT64),
                          IN(columns, INT32), IN(values, FLOAT64), IN(weights, FLOAT64),
                          OUT(products, FLOAT64)) ||
        !require_valid(parse_row_index(column_count, offsets, columns, &index) &&
                           values.count == columns.count && weights.count == index.row_count &&
                           products.count == column_count * column_count,
                       "matrix"))
        return NULL;
    WITHOUT_GIL(add_half_gram_matrix(&index, values.data, weights.data, products.data));
    Py_RETURN_NONE;
}

static PyObject *py_compress_contrasts(PyObject *Py_UNUSED(module), PyObject *args) {
    Array matrix, offsets, columns, contrasts;
    long long column_count;
    int has_flags;
    if (!PyArg_ParseTuple(args, "O&LpO&O&O&", IN(matrix, UINT8), &column_count, &has_flags,
                          OUT(offsets, INT64), OUT(columns, INT32), OUT(contrasts, INT8)) ||
        !require_valid(column_count >= 0 && column_count <= INT32_MAX && offsets.count >= 1 &&
                           offsets.count <= INT32_MAX &&
                           matrix.count == (offsets.count - 1) * column_count &&
                           contrasts.count == columns.count,
                       "matrix"))
        return NULL;
    bool fits;
    WITHOUT_GIL(fits =
                    compress_contrasts(matrix.data, offsets.count - 1, column_count, has_flags,
                                       columns.count, offsets.data, columns.data, contrasts.data));
    return require_valid(fits, "output buffers for contrasts") ? Py_NewRef(Py_None) : NULL;
}

static PyObject *py_add_group_sums(PyObject *Py_UNUSED(module), PyObject *args) {
    Array group_offsets, groups, contrasts, offsets, columns, values, weights, game_values,
        products, sums;
    long long group_count, column_count;
    if (!PyArg_ParseTuple(args, "(LO&O&O&)(LO&O&O&)O&O&O&O&", &group_count,
                          IN(group_offsets, INT64), IN(groups, INT32), IN(contrasts, INT8),
                          &column_count, IN(offsets, INT64), IN(columns, INT32),
                          IN(values, FLOAT64), IN(weights, FLOAT64), IN(game_values, FLOAT64),
                          OUT(products, FLOAT64), OUT(sums, FLOAT64)))
        return NULL;
    RowIndex index;
    WeightedDesign design = {{0}, values.data, weights.data, game_values.data};
    if (!require_valid(parse_row_index(group_count, group_offsets, groups, &index) &&
                           parse_row_index(column_count, offsets, columns, &design.index) &&
                           contrasts.count == groups.count && values.count == columns.count &&
                           weights.count == index.row_count &&
                           weights.count == design.index.row_count &&
                           game_values.count == weights.count * 2 * GAME_VALUE_COUNT &&
                           products.count == group_count * column_count &&
                           sums.count == group_count * 2 * GAME_VALUE_COUNT,
                       "matrix"))
        return NULL;
    WITHOUT_GIL(add_group_sums(&index, contrasts.data, &design, products.data, sums.data));
    Py_RETURN_NONE;
}

static PyObject *py_add_cluster_sums(PyObject *Py_UNUSED(module), PyObject *args) {
    Array flags, sides, clusters, strata, weights, cluster_sums, stratum_sums;
    long long column_count;
    double shared_credit;
    if (!PyArg_ParseTuple(args, "O&LO&O&O&O&dO&O&", IN(flags, UINT8), &column_count,
                          IN(sides, INT64), IN(clusters, INT32), IN(strata, INT32),
                          IN(weights, FLOAT64), &shared_credit, OUT(cluster_sums, FLOAT64),
                          OUT(stratum_sums, FLOAT64)))
        return NULL;
    if (!column_count)
        Py_RETURN_NONE;
    WeightedSides rows = {sides.count, sides.data, clusters.data, strata.data, weights.data};
    bool is_valid = column_count > 0 && clusters.count == 2 * rows.count &&
                    strata.count == rows.count && weights.count == rows.count &&
                    has_values_below(clusters, cluster_sums.count / column_count) &&
                    has_values_below(strata, stratum_sums.count / column_count);
    int64_t game_count = flags.count / column_count;
    for (int64_t row = 0; row < rows.count; row++)
        is_valid &= rows.sides[row] >= 0 && rows.sides[row] >> 1 < game_count;
    if (!require_valid(is_valid, "matrix"))
        return NULL;
    WITHOUT_GIL(add_cluster_sums(flags.data, column_count, &rows, shared_credit, cluster_sums.data,
                                 stratum_sums.data));
    Py_RETURN_NONE;
}

static PyObject *py_count_codes(PyObject *Py_UNUSED(module), PyObject *args) {
    Array offsets, columns, values, classes, counts;
    long long column_count, class_count;
    if (!PyArg_ParseTuple(args, "LO&O&O&O&LO&", &column_count, OPTIONAL(offsets, INT64),
                          OPTIONAL(columns, INT32), IN(values, UINT8), IN(classes, INT32),
                          &class_count, OUT(counts, INT32)))
        return NULL;
    RowIndex index = {classes.count, column_count, NULL, NULL};
    bool is_valid = column_count >= 0 && column_count <= INT32_MAX && classes.count <= INT32_MAX &&
                    has_values_below(classes, class_count) && counts.count % CODE_COUNT == 0 &&
                    counts.count / CODE_COUNT == class_count * column_count;
    if (is_valid && offsets.data)
        is_valid = parse_row_index(column_count, offsets, columns, &index) &&
                   index.row_count == classes.count && values.count == columns.count;
    else if (is_valid)
        is_valid = values.count == classes.count * column_count;
    if (!require_valid(is_valid, "matrix"))
        return NULL;
    WITHOUT_GIL(count_codes(&index, values.data, classes.data, counts.data));
    Py_RETURN_NONE;
}

/* An "O&" converter that fills the ActionDesign `out`. */
static int convert_action_design(PyObject *tuple, void *out) {
    Array fixed_offsets, fixed_columns, fixed_values, fixed_rows, offsets, columns, flags;
    long long fixed_count, action_count;
    if (!PyArg_Parse(tuple, "((LO&O&)O&O&(LO&O&)O&)", &fixed_count, IN(fixed_offsets, INT64),
                     IN(fixed_columns, INT32), IN(fixed_values, FLOAT64), IN(fixed_rows, INT32),
                     &action_count, IN(offsets, INT64), IN(columns, INT32), IN(flags, UINT8)))
        return 0;
    ActionDesign *design = out;
    *design = (ActionDesign){{0}, {0}, fixed_values.data, fixed_rows.data, flags.data};
    return require_valid(
        parse_row_index(fixed_count, fixed_offsets, fixed_columns, &design->fixed) &&
            parse_row_index(action_count, offsets, columns, &design->actions) &&
            fixed_count + action_count <= INT32_MAX && fixed_values.count == fixed_columns.count &&
            flags.count == columns.count && fixed_rows.count == design->actions.row_count &&
            has_values_below(fixed_rows, design->fixed.row_count),
        "matrix");
}

static PyObject *py_multiply_design(PyObject *Py_UNUSED(module), PyObject *args) {
    ActionDesign design;
    Array coefficients, products;
    if (!PyArg_ParseTuple(args, "O&O&O&", convert_action_design, &design, IN(coefficients, FLOAT64),
                          OUT(products, FLOAT64)) ||
        !require_valid(coefficients.count ==
                               design.fixed.column_count + design.actions.column_count &&
                           products.count == design.actions.row_count,
                       "matrix"))
        return NULL;
    WITHOUT_GIL(multiply_design(&design, coefficients.data, products.data));
    Py_RETURN_NONE;
}

static PyObject *py_add_normal_equations(PyObject *Py_UNUSED(module), PyObject *args) {
    ActionDesign design;
    Array weights, residuals, products, scores;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&", convert_action_design, &design, IN(weights, FLOAT64),
                          IN(residuals, FLOAT64), OUT(products, FLOAT64), OUT(scores, FLOAT64)) ||
        !require_valid(
            weights.count == design.actions.row_count && residuals.count == weights.count &&
                scores.count == design.fixed.column_count + design.actions.column_count &&
                products.count == scores.count * scores.count,
            "matrix"))
        return NULL;
    bool succeeded;
    WITHOUT_GIL(succeeded = add_normal_equations(&design, weights.data, residuals.data,
                                                 products.data, scores.data));
    return succeeded ? Py_NewRef(Py_None) : PyErr_NoMemory();
}

static PyObject *py_expand_design(PyObject *Py_UNUSED(module), PyObject *args) {
    ActionDesign design;
    Array offsets, columns, values;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", convert_action_design, &design, OUT(offsets, INT64),
                          OUT(columns, INT32), OUT(values, FLOAT64)) ||
        !require_valid(offsets.count == design.actions.row_count + 1 &&
                           values.count == columns.count,
                       "matrix"))
        return NULL;
    bool fits;
    WITHOUT_GIL(fits =
                    expand_design(&design, columns.count, offsets.data, columns.data, values.data));
    return require_valid(fits, "output buffers for the design") ? Py_NewRef(Py_None) : NULL;
}

/* Returns the column count of the pair design of `actions`, or -1 if they are too many or a row
 * does not strictly ascend. */
static int64_t count_pair_columns(const RowIndex *actions) {
    bool is_valid = actions->column_count <= INT16_MAX;
    for (int64_t row = 0; row < actions->row_count; row++)
        for (int64_t entry = actions->offsets[row] + 1; entry < actions->offsets[row + 1]; entry++)
            is_valid &= actions->columns[entry - 1] < actions->columns[entry];
    return is_valid ? actions->column_count * (actions->column_count - 1) : -1;
}

static PyObject *py_add_pair_sums(PyObject *Py_UNUSED(module), PyObject *args) {
    ActionDesign design;
    Array weights, residuals, is_included, products, sums;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&", convert_action_design, &design,
                          IN(weights, FLOAT64), IN(residuals, FLOAT64), IN(is_included, UINT8),
                          OUT(products, FLOAT64), OUT(sums, FLOAT64)))
        return NULL;
    int64_t pair_count = count_pair_columns(&design.actions),
            column_count = design.fixed.column_count + design.actions.column_count;
    if (!require_valid(weights.count == design.actions.row_count &&
                           residuals.count == weights.count && is_included.count == weights.count &&
                           sums.count == PAIR_SUM_COUNT * pair_count &&
                           products.count == pair_count * column_count,
                       "matrix"))
        return NULL;
    bool succeeded;
    WITHOUT_GIL(succeeded = add_pair_sums(&design, weights.data, residuals.data, is_included.data,
                                          products.data, sums.data));
    return succeeded ? Py_NewRef(Py_None) : PyErr_NoMemory();
}

static PyObject *py_multiply_pair_design(PyObject *Py_UNUSED(module), PyObject *args) {
    ActionDesign design;
    Array coefficients, products;
    if (!PyArg_ParseTuple(args, "O&O&O&", convert_action_design, &design, IN(coefficients, FLOAT64),
                          OUT(products, FLOAT64)) ||
        !require_valid(coefficients.count == count_pair_columns(&design.actions) &&
                           products.count == design.actions.row_count,
                       "matrix"))
        return NULL;
    bool succeeded;
    WITHOUT_GIL(succeeded = multiply_pair_design(&design, coefficients.data, products.data));
    return succeeded ? Py_NewRef(Py_None) : PyErr_NoMemory();
}

/* An "O&" converter that fills the SideEntries `out`. */
static int convert_side_entries(PyObject *tuple, void *out) {
    Array offsets, codes, sides, targets;
    long long column_count;
    if (!PyArg_Parse(tuple, "(O&O&O&O&L)", IN(offsets, INT64), IN(codes, INT32),
                     OPTIONAL(sides, UINT8), IN(targets, INT32), &column_count))
        return 0;
    SideEntries *entries = out;
    *entries = (SideEntries){{0}, sides.data, targets.data, column_count};
    bool is_valid = parse_row_index(targets.count, offsets, codes, &entries->index) &&
                    has_optional_length(sides, codes.count) && column_count >= 0 &&
                    column_count <= INT32_MAX;
    for (int64_t code = 0; code < targets.count; code++)
        is_valid &= entries->targets[code] >> 1 < column_count;
    return require_valid(is_valid, "matrix");
}

static PyObject *py_count_side_entries(PyObject *Py_UNUSED(module), PyObject *args) {
    SideEntries entries;
    Array row_lengths, side_counts;
    if (!PyArg_ParseTuple(args, "O&O&O&", convert_side_entries, &entries, OUT(row_lengths, INT64),
                          OUT(side_counts, INT64)) ||
        !require_valid(row_lengths.count == entries.index.row_count &&
                           side_counts.count == entries.column_count,
                       "matrix"))
        return NULL;
    bool succeeded;
    WITHOUT_GIL(succeeded = count_side_entries(&entries, row_lengths.data, side_counts.data));
    return succeeded ? Py_NewRef(Py_None) : PyErr_NoMemory();
}

static PyObject *py_merge_side_entries(PyObject *Py_UNUSED(module), PyObject *args) {
    SideEntries entries;
    Array columns, flags, first_entries;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", convert_side_entries, &entries, OUT(columns, INT32),
                          OUT(flags, UINT8),
                          PARAMETER(first_entries, INT64, WRITABLE | NULLABLE)) ||
        !require_valid(flags.count == columns.count &&
                           has_optional_length(first_entries, 2 * columns.count),
                       "matrix"))
        return NULL;
    int64_t count;
    WITHOUT_GIL(count = merge_side_entries(&entries, columns.count, columns.data, flags.data,
                                           first_entries.data));
    if (count < 0)
        return PyErr_NoMemory();
    return require_valid(count == columns.count, "output buffers for side flags")
               ? Py_NewRef(Py_None)
               : NULL;
}

PyMethodDef STATISTICS_FUNCTIONS[] = {
    {"add_half_gram_matrix", py_add_half_gram_matrix, METH_VARARGS, NULL},
    {"compress_contrasts", py_compress_contrasts, METH_VARARGS, NULL},
    {"add_group_sums", py_add_group_sums, METH_VARARGS, NULL},
    {"add_cluster_sums", py_add_cluster_sums, METH_VARARGS, NULL},
    {"count_codes", py_count_codes, METH_VARARGS, NULL},
    {"multiply_design", py_multiply_design, METH_VARARGS, NULL},
    {"add_normal_equations", py_add_normal_equations, METH_VARARGS, NULL},
    {"expand_design", py_expand_design, METH_VARARGS, NULL},
    {"add_pair_sums", py_add_pair_sums, METH_VARARGS, NULL},
    {"multiply_pair_design", py_multiply_pair_design, METH_VARARGS, NULL},
    {"count_side_entries", py_count_side_entries, METH_VARARGS, NULL},
    {"merge_side_entries", py_merge_side_entries, METH_VARARGS, NULL},
    {0},
};
