/* The CPython module. Each of its functions validates the types and sizes of buffers, releases the
 * GIL and calls the engine. The signatures are in mining/_engine.pyi, and the tuple types in
 * mining/runtime/native.py.
 */
#include <Python.h>

extern PyMethodDef SEARCH_FUNCTIONS[], SEQUENCES_FUNCTIONS[], RESULTS_FUNCTIONS[],
    STATISTICS_FUNCTIONS[], GAMES_FUNCTIONS[], TABLES_FUNCTIONS[], REPLAYS_FUNCTIONS[],
    SELECTION_FUNCTIONS[];

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "mining._engine"};

/* Creates the module mining._engine. Returns it, or NULL with an exception set. */
PyMODINIT_FUNC PyInit__engine(void) {
    PyMethodDef *tables[] = {SEARCH_FUNCTIONS,     SEQUENCES_FUNCTIONS, RESULTS_FUNCTIONS,
                             STATISTICS_FUNCTIONS, GAMES_FUNCTIONS,     TABLES_FUNCTIONS,
                             REPLAYS_FUNCTIONS,    SELECTION_FUNCTIONS};
    PyObject *module = PyModule_Create(&definition);
    for (size_t index = 0; module && index < Py_ARRAY_LENGTH(tables); index++)
        if (PyModule_AddFunctions(module, tables[index]) < 0)
            Py_CLEAR(module);
    return module;
}
