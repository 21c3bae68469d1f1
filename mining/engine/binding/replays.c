/* Bindings of the replay decoders. */
#include "arguments.h"

#include "../replays/bzip2.h"
#include "../replays/tracker.h"

static PyObject *py_read_tracker(PyObject *Py_UNUSED(module), PyObject *args) {
    Array stream, output_buffer;
    unsigned long long seed;
    if (!PyArg_ParseTuple(args, "O&KO&", IN(stream, UINT8), &seed, OUT(output_buffer, INT64)))
        return NULL;
    NameTable names = {.seed = seed};
    int64_t count, capacity = output_buffer.count * INT64.bytes / (int64_t)sizeof(TrackerEvent);
    WITHOUT_GIL(count = read_tracker(stream.data, (size_t)stream.count, output_buffer.data,
                                     capacity, &names));
    PyObject *list = require_valid(count >= 0 || names.out_of_memory, "tracker events")
                         ? convert_names_to_list(&names)
                         : NULL;
    name_table_free(&names);
    return Py_BuildValue("LN", (long long)count, list);
}

static PyObject *py_bzip2_can_contain(PyObject *Py_UNUSED(module), PyObject *args) {
    Array data, word;
    if (!PyArg_ParseTuple(args, "O&O&", IN(data, UINT8), IN(word, UINT8)))
        return NULL;
    bool can_contain;
    WITHOUT_GIL(can_contain = bzip2_can_contain(data.data, (size_t)data.count, word.data,
                                                (size_t)word.count));
    return PyBool_FromLong(can_contain);
}

PyMethodDef REPLAYS_FUNCTIONS[] = {
    {"read_tracker", py_read_tracker, METH_VARARGS, NULL},
    {"bzip2_may_hold", py_bzip2_can_contain, METH_VARARGS, NULL},
    {0},
};
