/* Bindings that format, serialize and renumber patterns. */
#include "arguments.h"

#include "../results/serialize.h"

static PyObject *py_render(PyObject *Py_UNUSED(module), PyObject *args) {
    Array names, name_offsets, fragments, fragment_offsets, numbers;
    PyObject *tuple;
    Patterns patterns;
    long long integer_column_count;
    if (!PyArg_ParseTuple(args, "O(O&O&)(O&O&)O&L", &tuple, IN(names, UINT8),
                          IN(name_offsets, INT64), IN(fragments, UINT8),
                          IN(fragment_offsets, INT64), IN(numbers, INT64), &integer_column_count) ||
        !parse_patterns(tuple, name_offsets.count - 1, 0, &patterns))
        return NULL;
    Style style = {{names.data, name_offsets.data},
                   {fragments.data, fragment_offsets.data},
                   numbers.data,
                   fragment_offsets.count - 1 - FIRST_LABEL,
                   integer_column_count};
    if (!require_valid(has_valid_offsets(name_offsets, names.count, 0) &&
                           has_valid_offsets(fragment_offsets, fragments.count, 0) &&
                           style.column_count >= 0 &&
                           numbers.count == patterns.count * style.column_count,
                       "style"))
        return NULL;
    PyBytesWriter *text =
        PyBytesWriter_Create((Py_ssize_t)compute_max_rendered_size(&patterns, &style));
    if (!text)
        return NULL;
    char *start = PyBytesWriter_GetData(text);
    size_t bytes;
    WITHOUT_GIL(bytes = render_patterns(&patterns, &style, start));
    assert(bytes <= (size_t)PyBytesWriter_GetSize(text));
    return PyBytesWriter_FinishWithPointer(text, start + bytes);
}

static bool require_word_count(int64_t word_count) {
    return require_valid(word_count == COUNTS_WORDS || word_count == COUNTS_WORDS + RULE_WORDS,
                         "counts");
}

static PyObject *py_pack(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *tuple;
    Patterns patterns;
    long long word_count;
    if (!PyArg_ParseTuple(args, "OL", &tuple, &word_count) || !require_word_count(word_count) ||
        !parse_patterns(tuple, SAME_STEP, word_count, &patterns))
        return NULL;
    PyBytesWriter *packed =
        PyBytesWriter_Create((Py_ssize_t)compute_max_packed_size(&patterns, word_count));
    if (!packed)
        return NULL;
    uint8_t *start = PyBytesWriter_GetData(packed);
    size_t bytes;
    WITHOUT_GIL(bytes = pack_patterns(&patterns, word_count, start));
    return PyBytesWriter_FinishWithPointer(packed, start + bytes);
}

static PyObject *py_unpack(PyObject *Py_UNUSED(module), PyObject *args) {
    Array bytes;
    PyObject *allocate;
    Patterns patterns;
    long long word_count, count, token_count;
    if (!PyArg_ParseTuple(args, "O&LLLO", IN(bytes, UINT8), &word_count, &count, &token_count,
                          &allocate) ||
        !require_word_count(word_count) ||
        !require_valid(0 <= count && count <= bytes.count &&
                           token_count <= bytes.count * MAX_SHARED_TOKENS,
                       "sizes"))
        return NULL;
    PyObject *arrays = allocate_patterns(allocate, count, token_count, word_count, &patterns);
    if (arrays && !require_valid(unpack_patterns(bytes.data, (size_t)bytes.count, word_count,
                                                 token_count, &patterns),
                                 "patterns"))
        Py_CLEAR(arrays);
    return arrays;
}

static PyObject *py_remap_items(PyObject *Py_UNUSED(module), PyObject *args) {
    Array item_map, tokens;
    PyObject *tuple;
    Patterns patterns;
    if (!PyArg_ParseTuple(args, "OO&O&", &tuple, OUT(item_map, UINT32), OUT(tokens, UINT32)) ||
        !parse_patterns(tuple, item_map.count, 0, &patterns) ||
        !require_valid(tokens.count == patterns.offsets[patterns.count] &&
                           item_map.count <= INT32_MAX,
                       "output buffer for tokens"))
        return NULL;
    WITHOUT_GIL(
        remap_items(patterns.tokens, tokens.count, item_map.data, item_map.count, tokens.data));
    Py_RETURN_NONE;
}

PyMethodDef RESULTS_FUNCTIONS[] = {
    {"render", py_render, METH_VARARGS, NULL},
    {"pack", py_pack, METH_VARARGS, NULL},
    {"unpack", py_unpack, METH_VARARGS, NULL},
    {"renumber", py_remap_items, METH_VARARGS, NULL},
    {0},
};
