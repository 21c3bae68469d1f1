/* The byte-level loops of text input and output. Only NameTable allocates. */
#pragma once

#include "../engine.h"

typedef struct {
    const char *start;
    int64_t length;
    uint64_t hash;
} Name;

/* Interns distinct words in order of first occurrence. Initialize every field except `seed` to
 * zero. */
typedef struct {
    uint64_t seed; /* random, so that input cannot be crafted to collide */
    Name *words;
    int64_t *slots; /* word index + 1, or 0; 2 * capacity elements */
    int64_t count, capacity;
    bool out_of_memory;
} NameTable;

/* Returns the index of the `length` bytes at `start`, inserting them if they are new. The bytes are
 * not copied. Returns -1 if allocation fails, after which the table may only be freed. */
int64_t name_table_get_or_insert(NameTable *names, const char *start, int64_t length);
/* Frees the table's arrays. */
void name_table_free(NameTable *names);

/* Parsed (sequence, time, item ID) triples. Each array needs one element per two bytes of text. */
typedef struct {
    int64_t *sequence, *time, *id;
    int64_t count, sequence_count;
    NameTable *names; /* if not NULL, items are words and an ID is an index in this table */
} Events;

/* The location and reason of a parse error. `reason` is NULL on success. */
typedef struct {
    const char *reason;
    int64_t line, offset;
} ParseError;

/* Parses `bytes` bytes of SPMF text into `out`. Returns the first error, if any. */
ParseError read_spmf(const char *text, size_t bytes, Events *out);
/* Parses cSPADE text into `out`. A line with no items yields the ID -1, so that its sequence is
 * retained. Returns the first error, if any. */
ParseError read_cspade(const char *text, size_t bytes, Events *out);
/* Parses text with one sequence per line and one item per step into `out`. Returns the first error,
 * if any. */
ParseError read_lines(const char *text, size_t bytes, Events *out);

/* A list of strings: string i is bytes[offsets[i] .. offsets[i + 1]]. */
typedef struct {
    const char *bytes;
    const int64_t *offsets;
} Strings;

/* Indices into Style.fragments. A line is LINE_START, the items with their separators, a label
 * before each number, and LINE_END. */
enum { LINE_START, ITEM_SEPARATOR, STEP_SEPARATOR, LINE_END, FIRST_LABEL };

typedef struct {
    Strings names, fragments;
    const int64_t *numbers; /* column_count per pattern */
    int64_t column_count;
    int64_t integer_column_count; /* the other columns are in units of 1 / 10000 */
} Style;

/* Returns an upper bound on the bytes that render_patterns writes. */
size_t compute_max_rendered_size(const Patterns *patterns, const Style *style);
/* Writes one line per pattern to `out`. Returns the number of bytes written. */
size_t render_patterns(const Patterns *patterns, const Style *style, char *out);
