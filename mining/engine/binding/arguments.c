/* The converters and checks that arguments.h declares. */
#include "arguments.h"

int convert_array(PyObject *object, void *argument) {
    const Parameter *parameter = argument;
    *parameter->array = (Array){0};
    if (object == Py_None && parameter->flags & NULLABLE)
        return 1;
    Py_buffer view;
    int request =
        PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (parameter->flags & WRITABLE ? PyBUF_WRITABLE : 0);
    if (PyObject_GetBuffer(object, &view, request) < 0)
        return 0;
    bool has_expected_type = view.itemsize == parameter->type.bytes && strlen(view.format) == 1 &&
                             strchr(parameter->type.formats, view.format[0]);
    if (has_expected_type)
        *parameter->array = (Array){view.buf, view.len / view.itemsize};
    else
        PyErr_Format(PyExc_TypeError, "%s: expected aligned %s, but found buffer format '%s'",
                     parameter->name, parameter->type.name, view.format);
    PyBuffer_Release(&view);
    return has_expected_type;
}

int require_valid(bool condition, const char *subject) {
    if (!condition)
        PyErr_Format(PyExc_ValueError, "malformed %s", subject);
    return condition;
}

bool has_optional_length(Array array, int64_t count) { return !array.data || array.count == count; }

/* This and `has_values_below` compare through sign bits, which SSE2 can vectorize. */
bool has_valid_offsets(Array offsets, int64_t end, int64_t min_length) {
    const uint64_t *values = offsets.data;
    if (offsets.count < 1 || values[0] != 0 || values[offsets.count - 1] != (uint64_t)end)
        return false;
    uint64_t signs = 0;
    for (int64_t i = 1; i < offsets.count; i++) {
        uint64_t length = values[i] - values[i - 1];
        signs |= values[i] | length | (length - (uint64_t)min_length);
    }
    return signs <= INT64_MAX;
}

bool has_values_below(Array numbers, int64_t bound) {
    const uint32_t *values = numbers.data;
    uint32_t signs = 0;
    for (int64_t index = 0; index < numbers.count; index++)
        signs |= values[index] | ((uint32_t)bound - 1 - values[index]);
    return bound >= 0 && bound <= INT32_MAX && signs <= INT32_MAX;
}

int convert_database(PyObject *tuple, void *out) {
    Array offsets, item, first, last, dual, views;
    long long item_count;
    if (!PyArg_ParseTuple(tuple, "LO&O&O&O&O&O&", &item_count, IN(offsets, INT64), IN(item, INT32),
                          IN(first, INT64), IN(last, INT64), OPTIONAL(dual, INT32),
                          OPTIONAL(views, UINT8)))
        return 0;
    Database *db = out;
    int64_t run_count = item.count;
    *db = (Database){offsets.count - 1, item_count, offsets.data, item.data,
                     first.data,        last.data,  dual.data,    views.data};
    return require_valid(db->sequence_count >= 0 && item_count >= 0 && first.count == run_count &&
                             last.count == run_count && has_optional_length(dual, item_count) &&
                             has_optional_length(views, db->sequence_count) &&
                             database_is_valid(db, run_count),
                         "sequences");
}

bool parse_patterns(PyObject *tuple, int64_t item_count, int64_t word_count, Patterns *out) {
    Array counts, offsets, tokens;
    if (!PyArg_ParseTuple(tuple, "O&O&O&", IN(counts, UINT32), IN(offsets, INT64),
                          IN(tokens, UINT32)))
        return false;
    *out = (Patterns){offsets.count - 1, counts.data, offsets.data, tokens.data};
    bool is_valid = has_valid_offsets(offsets, tokens.count, 1) &&
                    (!word_count || counts.count == out->count * word_count);
    uint32_t max_item = 0;
    for (int64_t index = 0; index < tokens.count; index++) {
        uint32_t item = out->tokens[index] & ~SAME_STEP;
        max_item = item > max_item ? item : max_item;
    }
    is_valid &= !tokens.count || max_item < item_count;
    for (int64_t i = 0; is_valid && i < out->count; i++)
        is_valid = !(out->tokens[out->offsets[i]] & SAME_STEP);
    return require_valid(is_valid, "patterns");
}

PyObject *allocate_patterns(PyObject *allocate, int64_t pattern_count, int64_t token_count,
                            int64_t word_count, Patterns *out) {
    Array counts, offsets, tokens;
    PyObject *arrays =
        PyObject_CallFunction(allocate, "LL", (long long)pattern_count, (long long)token_count);
    if (arrays &&
        PyArg_ParseTuple(arrays, "O&O&O&", OUT(counts, UINT32), OUT(offsets, INT64),
                         OUT(tokens, UINT32)) &&
        require_valid(counts.count == pattern_count * word_count &&
                          offsets.count == pattern_count + 1 && tokens.count == token_count,
                      "output buffers for patterns"))
        *out = (Patterns){pattern_count, counts.data, offsets.data, tokens.data};
    else
        Py_CLEAR(arrays);
    return arrays;
}

PyObject *convert_names_to_list(const NameTable *names) {
    PyObject *list = names->out_of_memory ? PyErr_NoMemory() : PyList_New(names->count);
    for (int64_t index = 0; list && index < names->count; index++) {
        PyObject *name =
            PyUnicode_DecodeUTF8(names->words[index].start, names->words[index].length, NULL);
        if (name)
            PyList_SET_ITEM(list, index, name);
        else
            Py_CLEAR(list);
    }
    return list;
}
