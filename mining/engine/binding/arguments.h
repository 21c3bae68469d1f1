/* Converts and validates the Python arguments of the bindings. Include it first: Python.h must
 * precede the standard headers. */
#pragma once

#include <Python.h>

#include "../text/text.h"

/* An element type, with its native-byte-order format characters in the buffer protocol. */
typedef struct {
    const char *name, *formats;
    Py_ssize_t bytes;
} ElementType;

static const ElementType INT8 = {"int8", "b", 1}, UINT8 = {"uint8", "B", 1},
                         INT16 = {"int16", "h", 2}, INT32 = {"int32", "il", 4},
                         UINT32 = {"uint32", "IL", 4}, INT64 = {"int64", "lq", 8},
                         UINT64 = {"uint64", "LQ", 8}, FLOAT64 = {"float64", "d", 8};

/* A borrowed buffer. The caller's arguments keep its owner alive for the duration of the call. */
typedef struct {
    void *data;
    int64_t count;
} Array;

enum { WRITABLE = 1, NULLABLE = 2 };
enum { MAX_THREADS = 1024 };

typedef struct {
    Array *array;
    const char *name;
    ElementType type;
    int flags;
} Parameter;

/* Expands to the converter and the address that "O&" takes. */
#define PARAMETER(array, type, flags) convert_array, (&(Parameter){&(array), #array, type, flags})
#define IN(array, type) PARAMETER(array, type, 0)
#define OUT(array, type) PARAMETER(array, type, WRITABLE)
#define OPTIONAL(array, type) PARAMETER(array, type, NULLABLE)

#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        Py_BEGIN_ALLOW_THREADS statement;                                                          \
        Py_END_ALLOW_THREADS                                                                       \
    } while (0)

/* An "O&" converter that fills the Array of the Parameter `argument`. Like every converter here, it
 * returns 1 on success, or 0 with an exception set. */
int convert_array(PyObject *object, void *argument);

/* Returns `condition`. If it is false, sets ValueError("malformed <subject>"). */
int require_valid(bool condition, const char *subject);

/* Returns whether `array` is None or has `count` elements. */
bool has_optional_length(Array array, int64_t count);

/* Returns whether `offsets` goes from 0 to `end` in increments of at least `min_length`. */
bool has_valid_offsets(Array offsets, int64_t end, int64_t min_length);

/* Returns whether all 32-bit `numbers` are in [0, bound). */
bool has_values_below(Array numbers, int64_t bound);

int convert_database(PyObject *tuple, void *out);

/* Validates a PatternArrays tuple and points `out` at its arrays. `word_count` is the number of
 * counts per pattern, or 0 if the counts are not read. Returns false with an exception set on
 * failure. */
bool parse_patterns(PyObject *tuple, int64_t item_count, int64_t word_count, Patterns *out);

/* Calls the Python function `allocate` and points `out` at the arrays that it returns. Returns a
 * new reference to their tuple, or NULL with an exception set. */
PyObject *allocate_patterns(PyObject *allocate, int64_t pattern_count, int64_t token_count,
                            int64_t word_count, Patterns *out);

PyObject *convert_names_to_list(const NameTable *names);
