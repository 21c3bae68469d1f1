/* Bindings that hash and slice games. */
#include "arguments.h"

#include "../games/hashes.h"
#include "../games/slices.h"

static PyObject *py_pack_strings(PyObject *Py_UNUSED(module), PyObject *args) {
    Array offsets;
    PyObject *sequence;
    if (!PyArg_ParseTuple(args, "OO&", &sequence, OUT(offsets, INT64)))
        return NULL;
    PyObject *strings = PySequence_Fast(sequence, "strings: expected a sequence");
    if (!strings)
        return NULL;
    int64_t *bounds = offsets.data, count = PySequence_Fast_GET_SIZE(strings);
    PyBytesWriter *text =
        require_valid(offsets.count == count + 1, "offsets") ? PyBytesWriter_Create(0) : NULL;
    if (text)
        bounds[0] = 0;
    for (int64_t index = 0; text && index < count; index++) {
        Py_ssize_t length = 0;
        const char *bytes =
            PyUnicode_AsUTF8AndSize(PySequence_Fast_GET_ITEM(strings, index), &length);
        if (!bytes || PyBytesWriter_WriteBytes(text, bytes, length) < 0) {
            PyBytesWriter_Discard(text);
            text = NULL;
        }
        bounds[index + 1] = bounds[index] + length;
    }
    Py_DECREF(strings);
    return text ? PyBytesWriter_Finish(text) : NULL;
}

static PyObject *py_hash_strings(PyObject *Py_UNUSED(module), PyObject *args) {
    Array prefix, bytes, offsets, hashes;
    int allows_avx512;
    if (!PyArg_ParseTuple(args, "O&(O&O&)pO&", IN(prefix, UINT8), IN(bytes, UINT8),
                          IN(offsets, INT64), &allows_avx512, OUT(hashes, UINT64)) ||
        !require_valid(has_valid_offsets(offsets, bytes.count, 0) &&
                           hashes.count == offsets.count - 1,
                       "strings"))
        return NULL;
    PackedStrings strings = {bytes.data, offsets.data, hashes.count};
    bool use_avx512 = allows_avx512 && detect_best_kernel() == AVX512;
    WITHOUT_GIL(hash_strings(prefix.data, prefix.count, &strings, use_avx512, hashes.data));
    Py_RETURN_NONE;
}

static PyObject *py_sum_event_hashes(PyObject *Py_UNUSED(module), PyObject *args) {
    Array offsets, side, action, time, value, action_hashes, sums;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O&", IN(offsets, INT64), IN(side, UINT8),
                          IN(action, INT32), IN(time, FLOAT64), OPTIONAL(value, FLOAT64),
                          IN(action_hashes, UINT64), OUT(sums, UINT64)) ||
        !require_valid(has_valid_offsets(offsets, time.count, 0) && side.count == time.count &&
                           action.count == time.count && has_optional_length(value, time.count) &&
                           has_values_below(action, action_hashes.count / 2) &&
                           sums.count == offsets.count - 1,
                       "events"))
        return NULL;
    GameEvents events = {sums.count, offsets.data, side.data, action.data, time.data, value.data};
    WITHOUT_GIL(sum_event_hashes(&events, action_hashes.data, sums.data));
    Py_RETURN_NONE;
}

static PyObject *py_truncate_slices(PyObject *Py_UNUSED(module), PyObject *args) {
    Array starts, stops, time;
    double until;
    if (!PyArg_ParseTuple(args, "O&O&O&d", IN(starts, INT64), OUT(stops, INT64), IN(time, FLOAT64),
                          &until))
        return NULL;
    Slices slices = {starts.data, stops.data, starts.count};
    if (!require_valid(stops.count == starts.count && count_slice_rows(&slices, time.count) >= 0,
                       "slices"))
        return NULL;
    WITHOUT_GIL(truncate_slices(&slices, time.data, until));
    Py_RETURN_NONE;
}

static PyObject *py_copy_slices(PyObject *Py_UNUSED(module), PyObject *args) {
    Array starts, stops, source, target;
    long long row_bytes;
    if (!PyArg_ParseTuple(args, "O&O&O&LO&", IN(starts, INT64), IN(stops, INT64), IN(source, UINT8),
                          &row_bytes, OUT(target, UINT8)))
        return NULL;
    Slices slices = {starts.data, stops.data, starts.count};
    if (!require_valid(row_bytes > 0 && stops.count == starts.count &&
                           count_slice_rows(&slices, source.count / row_bytes) ==
                               target.count / row_bytes,
                       "slices"))
        return NULL;
    WITHOUT_GIL(copy_slices(&slices, source.data, row_bytes, target.data));
    Py_RETURN_NONE;
}

PyMethodDef GAMES_FUNCTIONS[] = {
    {"pack_strings", py_pack_strings, METH_VARARGS, NULL},
    {"hash_strings", py_hash_strings, METH_VARARGS, NULL},
    {"sum_event_hashes", py_sum_event_hashes, METH_VARARGS, NULL},
    {"truncate_slices", py_truncate_slices, METH_VARARGS, NULL},
    {"copy_slices", py_copy_slices, METH_VARARGS, NULL},
    {0},
};
