/* A CSV parser that dictionary-encodes each column. Quoting must already have been validated. */
#include "../text/text.h"
#include "tables.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    NameTable cells; /* as they are written, with their quotes */
    const char *previous_cell;
    int64_t previous_length, previous_code;
} Column;

enum { SHORT_CELL_BYTES = 16, CACHE_BITS = 10 };
typedef uint8_t Bytes __attribute__((vector_size(SHORT_CELL_BYTES)));
typedef uint64_t Words __attribute__((vector_size(SHORT_CELL_BYTES)));

/* An entry of a direct-mapped cache of short cells, which are compared as two words. */
typedef struct {
    uint64_t words[2]; /* padded with zeros */
    uint64_t tag;      /* the length and the column; 0 if the entry is unused */
    int64_t code;
} CachedCell;

static bool is_line_break(char character) { return character == '\n' || character == '\r'; }

static bool is_cell_end(char character, char delimiter) {
    return character == delimiter || is_line_break(character);
}

/* Returns the position of the delimiter or line break after the cell at `position`, or `end`. */
static const char *find_cell_end(const char *position, const char *end, char delimiter) {
    /* A doubled quote closes the cell and opens it again. */
    while (position < end && *position == '"') {
        const char *quote = memchr(position + 1, '"', (size_t)(end - position - 1));
        position = quote ? quote + 1 : end;
    }
    while (position < end && !is_cell_end(*position, delimiter))
        position++;
    return position;
}

/* Returns the end of the row at `position` if it must be skipped, or else NULL. */
static const char *find_skipped_row_end(const char *position, const char *end, char delimiter,
                                        int64_t column_count) {
    const char *start = position;
    int64_t cell_count = 1;
    for (; position < end && !is_line_break(*position); position++) {
        if (*position == delimiter)
            cell_count++;
        else if (*position != ' ' && *position != '\t' && *position != '\x1a')
            return NULL;
    }
    return position == start || cell_count != column_count ? position : NULL;
}

/* Returns the index of the first delimiter or line break in `bytes`, or SHORT_CELL_BYTES. */
static int64_t find_short_cell_end(Bytes bytes, char delimiter) {
    Words is_end = (Words)((bytes == (uint8_t)delimiter) | (bytes == '\n') | (bytes == '\r'));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    is_end = (Words){__builtin_bswap64(is_end[0]), __builtin_bswap64(is_end[1])};
#endif
    uint64_t word = is_end[0] ? is_end[0] : is_end[1];
    return word ? __builtin_ctzll(word) / 8 + 8 * !is_end[0] : SHORT_CELL_BYTES;
}

/* Returns the code in `column` of the cell at `position`, or -1 if allocation fails. */
static int64_t read_long_cell(Column *column, const char *position, const char *end, char delimiter,
                              int64_t *length) {
    *length = column->previous_length;
    /* Most cells of a log repeat the one above them, which needs neither a scan nor a hash. */
    if (column->previous_cell && *length < end - position &&
        is_cell_end(position[*length], delimiter) &&
        !memcmp(position, column->previous_cell, (size_t)*length))
        return column->previous_code;
    *length = column->previous_length = find_cell_end(position, end, delimiter) - position;
    column->previous_cell = position;
    return column->previous_code = name_table_get_or_insert(&column->cells, position, *length);
}

/* As read_long_cell, for columns[index]. A short unquoted cell is looked up in `cache` first. */
static int64_t read_cell(Column *columns, int64_t index, CachedCell *cache, const char *position,
                         const char *end, char delimiter, int64_t *length) {
    if (end - position < SHORT_CELL_BYTES || *position == '"')
        return read_long_cell(&columns[index], position, end, delimiter, length);
    Bytes bytes, byte_indices = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    memcpy(&bytes, position, sizeof bytes);
    if ((*length = find_short_cell_end(bytes, delimiter)) == SHORT_CELL_BYTES)
        return read_long_cell(&columns[index], position, end, delimiter, length);
    Words words = (Words)(bytes & (Bytes)(byte_indices < (uint8_t)*length));
    uint64_t tag = (uint64_t)((index + 1) * SHORT_CELL_BYTES + *length);
    uint64_t hash = words[0] * 0x9E3779B97F4A7C15u + (words[1] + tag) * 0xBF58476D1CE4E5B9u;
    CachedCell *entry = &cache[hash >> (64 - CACHE_BITS)];
    if ((entry->words[0] ^ words[0]) | (entry->words[1] ^ words[1]) | (entry->tag ^ tag)) {
        int64_t code = name_table_get_or_insert(&columns[index].cells, position, *length);
        *entry = (CachedCell){{words[0], words[1]}, tag, code};
    }
    return entry->code;
}

/* Writes `cell` without its quoting to `out`. Returns the end of the output. */
static char *unquote_cell(Name cell, char *out) {
    int64_t index = 0;
    if (cell.length && cell.start[0] == '"') {
        for (index = 1; index < cell.length; index++) {
            if (cell.start[index] == '"' && (++index == cell.length || cell.start[index] != '"'))
                break;
            *out++ = cell.start[index];
        }
    }
    memcpy(out, cell.start + index, (size_t)(cell.length - index));
    return out + (cell.length - index);
}

static void write_dictionaries(const Column *columns, CsvColumns *out) {
    char *position = out->values;
    for (int64_t index = 0; index < out->column_count; index++) {
        const NameTable *cells = &columns[index].cells;
        const char *start = position;
        int32_t *offsets = out->value_offsets + index * (out->max_row_count + 1);
        offsets[0] = 0;
        for (int64_t code = 0; code < cells->count; code++) {
            position = unquote_cell(cells->words[code], position);
            offsets[code + 1] = (int32_t)(position - start);
        }
        out->value_counts[index] = (int32_t)cells->count;
    }
}

static bool parse_rows(const char *text, int64_t length, char delimiter, Column *columns,
                       CsvColumns *out) {
    const char *position = text, *end = text + length;
    CachedCell cache[1 << CACHE_BITS] = {0};
    while (position < end && out->row_count < out->max_row_count) {
        const char *skipped_end = find_skipped_row_end(position, end, delimiter, out->column_count);
        if (skipped_end) {
            position = skipped_end + (skipped_end < end);
            continue;
        }
        const char *row_start = position;
        int64_t cell_count = 0;
        for (;; position++) {
            if (cell_count < out->column_count) {
                int64_t cell_length;
                int64_t code =
                    read_cell(columns, cell_count, cache, position, end, delimiter, &cell_length);
                if (code < 0)
                    return false;
                position += cell_length;
                out->codes[cell_count * out->max_row_count + out->row_count] = (int16_t)code;
            } else {
                position = find_cell_end(position, end, delimiter);
            }
            cell_count++;
            if (position == end || *position != delimiter)
                break;
        }
        if (cell_count != out->column_count) {
            out->bad_cell_count = cell_count;
            out->bad_row_offset = row_start - text;
            break;
        }
        out->row_count++;
        position += position < end;
    }
    out->end_offset = position - text;
    return true;
}

bool parse_csv(const char *text, int64_t length, char delimiter, uint64_t seed, CsvColumns *out) {
    Column *columns = calloc((size_t)out->column_count, sizeof(Column));
    if (!columns)
        return false;
    for (int64_t index = 0; index < out->column_count; index++)
        columns[index].cells.seed = seed;
    out->row_count = out->bad_cell_count = out->bad_row_offset = 0;
    bool has_succeeded = parse_rows(text, length, delimiter, columns, out);
    if (has_succeeded)
        write_dictionaries(columns, out);
    for (int64_t index = 0; index < out->column_count; index++)
        name_table_free(&columns[index].cells);
    free(columns);
    return has_succeeded;
}
