/* Bindings that mine and match patterns. */
#include "arguments.h"

static int convert_gaps(PyObject *tuple, void *out) {
    long long bounds[3];
    if (!PyArg_ParseTuple(tuple, "LLL", &bounds[0], &bounds[1], &bounds[2]))
        return 0;
    *(Gaps *)out = (Gaps){min_i64(bounds[0], UNBOUNDED), min_i64(bounds[1], UNBOUNDED),
                          min_i64(bounds[2], UNBOUNDED)};
    return require_valid(bounds[0] >= 1 && bounds[1] >= 0 && bounds[2] >= 0, "gaps");
}

static bool parse_query(PyObject *tuple, int64_t item_count, Query *query) {
    Array groups, excluded, item_step;
    long long sizes[5];
    unsigned long long required;
    if (!PyArg_ParseTuple(tuple, "LLLLLO&KO&O&O&pppippipd", &sizes[0], &sizes[1], &sizes[2],
                          &sizes[3], &sizes[4], convert_gaps, &query->gaps, &required,
                          IN(groups, UINT64), IN(excluded, UINT8), OPTIONAL(item_step, INT32),
                          &query->pooled, &query->by_balance, &query->merge_duals, &query->condense,
                          &query->gospade, &query->merge_runs, &query->kernel, &query->rules,
                          &query->min_confidence))
        return false;
    query->min_count = sizes[0];
    query->top = sizes[1];
    query->min_items = sizes[2];
    query->max_items = sizes[3];
    query->max_steps = sizes[4];
    query->required = required;
    query->groups = groups.data;
    query->excluded = excluded.data;
    query->item_step = item_step.data;
    return require_valid(query->min_count >= 1 && query->top >= 1 && query->kernel >= 0 &&
                             query->kernel <= (int)detect_best_kernel() &&
                             groups.count == item_count && excluded.count == item_count &&
                             has_optional_length(item_step, item_count) &&
                             !(query->rules && query->item_step),
                         "query");
}

/* Checks for signals and calls the Python progress callback. It runs on the calling thread, so an
 * exception stays set until the engine returns. */
static bool call_on_progress(void *callback, double progress) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyErr_CheckSignals() ? NULL : PyObject_CallFunction(callback, "d", progress);
    bool should_continue = result != NULL;
    Py_XDECREF(result);
    PyGILState_Release(state);
    return should_continue;
}

static int convert_limits(PyObject *tuple, void *out) {
    long long sizes[3];
    int threads;
    PyObject *callback;
    if (!PyArg_ParseTuple(tuple, "iLLLO", &threads, &sizes[0], &sizes[1], &sizes[2], &callback))
        return 0;
    *(Limits *)out = (Limits){threads, sizes[0], sizes[1], sizes[2], call_on_progress, callback};
    return require_valid(threads >= 1 && threads <= MAX_THREADS, "limits");
}

/* The three RangePool callbacks. As in call_on_progress, an exception stays set. */
static bool call_take_range(void *range_pool, SearchRange *range) {
    PyGILState_STATE state = PyGILState_Ensure();
    long long from = 0, to = 0;
    PyObject *result = PyObject_CallMethod(range_pool, "take", NULL);
    bool should_continue =
        result && PyArg_Parse(result, "(LL)", &from, &to) &&
        require_valid(0 <= from && from <= to && to <= UNBOUNDED, "search range");
    *range = (SearchRange){from, to};
    Py_XDECREF(result);
    PyGILState_Release(state);
    return should_continue;
}

static bool call_is_empty(void *range_pool, bool *is_empty) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(range_pool, "is_empty", NULL);
    bool should_continue = result != NULL;
    *is_empty = result == Py_True;
    Py_XDECREF(result);
    PyGILState_Release(state);
    return should_continue;
}

static bool call_give_range(void *range_pool, SearchRange range) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result =
        PyObject_CallMethod(range_pool, "give", "LL", (long long)range.from, (long long)range.to);
    bool should_continue = result != NULL;
    Py_XDECREF(result);
    PyGILState_Release(state);
    return should_continue;
}

/* Exports the result and destroys the job. Returns the tuple (arrays, representation bits), the
 * Status as an int if it is not OK, or NULL with an exception set. */
static PyObject *finish_job(Job *job, Status status, int64_t word_count, PyObject *allocate) {
    PyObject *arrays = NULL;
    if (status == OK) {
        int64_t pattern_count, token_count;
        Patterns out;
        job_get_size(job, &pattern_count, &token_count);
        if ((arrays = allocate_patterns(allocate, pattern_count, token_count, word_count, &out)))
            WITHOUT_GIL(status = job_export(job, &out));
    }
    unsigned representation_bits = job_get_representation_bits(job);
    WITHOUT_GIL(job_destroy(job));
    if (status == OK && !PyErr_Occurred())
        return Py_BuildValue("NI", arrays, representation_bits);
    Py_XDECREF(arrays);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(status);
}

static PyObject *py_mine(PyObject *Py_UNUSED(module), PyObject *args) {
    Database database;
    Query query;
    Limits limits;
    PyObject *query_tuple, *allocate, *shards, *pool_object;
    if (!PyArg_ParseTuple(args, "O&OO&OO!O", convert_database, &database, &query_tuple,
                          convert_limits, &limits, &allocate, &PyTuple_Type, &shards,
                          &pool_object) ||
        !parse_query(query_tuple, database.item_count, &query))
        return NULL;
    int count = (int)PyTuple_GET_SIZE(shards);
    Patterns *shard_results = PyMem_Calloc((size_t)count + 1, sizeof(Patterns));
    bool is_ready = shard_results != NULL;
    for (int i = 0; is_ready && i < count; i++)
        is_ready = parse_patterns(PyTuple_GET_ITEM(shards, i), database.item_count,
                                  query_get_count_words(&query), &shard_results[i]);
    Job *job = is_ready ? job_create(&database, &query, &limits) : NULL;
    Status status = OK;
    RangePool range_pool = {call_take_range, call_is_empty, call_give_range, pool_object};
    if (job)
        WITHOUT_GIL(status = count                    ? job_merge(job, shard_results, count)
                             : pool_object == Py_None ? job_mine(job)
                                                      : job_mine_shard(job, &range_pool));
    PyMem_Free(shard_results);
    return job                ? finish_job(job, status, query_get_count_words(&query), allocate)
           : PyErr_Occurred() ? NULL
                              : PyErr_NoMemory();
}

static PyObject *py_match(PyObject *Py_UNUSED(module), PyObject *args) {
    Database database;
    Patterns patterns;
    Gaps gaps;
    Array match_flags, times;
    PyObject *tuple;
    if (!PyArg_ParseTuple(args, "O&OO&O&O&", convert_database, &database, &tuple, convert_gaps,
                          &gaps, OUT(match_flags, UINT8),
                          PARAMETER(times, INT64, WRITABLE | NULLABLE)) ||
        !parse_patterns(tuple, database.item_count, 0, &patterns) ||
        !require_valid(match_flags.count == database.sequence_count * patterns.count &&
                           has_optional_length(times, database.sequence_count *
                                                          patterns.offsets[patterns.count] * 2),
                       "output buffer for matches"))
        return NULL;
    bool succeeded;
    WITHOUT_GIL(succeeded =
                    match_patterns(&database, &patterns, gaps, match_flags.data, times.data));
    return succeeded ? Py_NewRef(Py_None) : PyErr_NoMemory();
}

static PyObject *py_detect_best_kernel(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return PyLong_FromLong(detect_best_kernel());
}

PyMethodDef SEARCH_FUNCTIONS[] = {
    {"mine", py_mine, METH_VARARGS, NULL},
    {"match", py_match, METH_VARARGS, NULL},
    {"best_kernel", py_detect_best_kernel, METH_NOARGS, NULL},
    {0},
};
