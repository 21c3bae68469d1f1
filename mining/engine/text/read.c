/* Parsers for the text formats of encoded sequences. An item is an integer ID or a name.
 *
 *   spmf     <3> 7 9 -1 <5> 2 -1 -2      one sequence per line; -1 ends a step, -2 the sequence
 *   cspade   1 3 2 7 9                   one step per line: sequence, time, count, items
 *   lines    7 9 2                       one sequence per line; each item is a step
 *
 * Lines that start with #, % or @ are comments.
 */
#include "text.h"

#include <string.h>

typedef struct {
    const char *start, *position, *end, *word;
    int64_t line;
} Cursor;

static ParseError create_error(const Cursor *cursor, const char *reason) {
    return (ParseError){reason, cursor->line, cursor->word - cursor->start};
}

static inline bool is_space(char c) { return c == ' ' || c == '\t'; }
static inline bool is_separator(char c) { return is_space(c) || c == ',' || c == ';'; }
static inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/* Skips separators. Returns whether the line has another word. */
static inline bool seek_word(Cursor *cursor) {
    while (cursor->position < cursor->end && is_separator(*cursor->position))
        cursor->position++;
    cursor->word = cursor->position;
    return cursor->position < cursor->end && !is_line_end(*cursor->position);
}

static inline void skip_line(Cursor *cursor) {
    while (cursor->position < cursor->end && !is_line_end(*cursor->position))
        cursor->position++;
    if (cursor->position + 1 < cursor->end && cursor->position[0] == '\r' &&
        cursor->position[1] == '\n')
        cursor->position++;
    cursor->position += cursor->position < cursor->end;
    cursor->line++;
}

/* Advances to the first word of the next line that is neither blank nor a comment. Returns false at
 * the end of the text. */
static bool seek_data_line(Cursor *cursor) {
    while (cursor->position < cursor->end) {
        if (seek_word(cursor) && *cursor->position != '#' && *cursor->position != '%' &&
            *cursor->position != '@')
            return true;
        skip_line(cursor);
    }
    return false;
}

/* Parses an integer, followed by `terminator` unless that is 0. Returns false unless they make up
 * the rest of the word. */
static inline bool read_integer(Cursor *cursor, char terminator, int64_t *value) {
    const char *position = cursor->position, *end = cursor->end;
    bool negative = position < end && *position == '-';
    const char *digits = position += negative;
    uint64_t number = 0;
    for (; position < end && *position >= '0' && *position <= '9' && position - digits < 19;
         position++)
        number = number * 10 + (uint64_t)(*position - '0');
    if (position == digits || number >= UNBOUNDED ||
        (terminator && (position == end || *position++ != terminator)))
        return false;
    *value = negative ? -(int64_t)number : (int64_t)number;
    cursor->position = position;
    return position == end || is_separator(*position) || is_line_end(*position);
}

/* Interns a word or a double-quoted string and writes its index to *id. With `in_lines`, only
 * whitespace delimits words. Returns false on invalid syntax or allocation failure. */
static bool read_name(Cursor *cursor, bool in_lines, NameTable *names, int64_t *id) {
    bool (*const is_delimiter)(char) = in_lines ? is_space : is_separator;
    const char *end = cursor->end;
    bool quoted = *cursor->position == '"';
    const char *start = cursor->position + quoted, *position = start;
    while (position < end && !is_line_end(*position) &&
           (quoted ? *position != '"' : !is_delimiter(*position)))
        position++;
    int64_t length = position - start;
    if (!length || (quoted && (position == end || *position++ != '"')) ||
        (position < end && !is_delimiter(*position) && !is_line_end(*position)))
        return false;
    cursor->position = position;
    return (*id = name_table_get_or_insert(names, start, length)) >= 0;
}

static const char BAD_NAME[] = "expected a name, or one between two quotes";
static const char BAD_ID[] = "expected an item id (a whole number from 0)";

static inline bool is_negative(const Cursor *cursor) {
    const char *position = cursor->position;
    return position[0] == '-' && position + 1 < cursor->end && position[1] >= '0' &&
           position[1] <= '9';
}

static inline void add_event(Events *out, int64_t sequence, int64_t time, int64_t id) {
    out->sequence[out->count] = sequence;
    out->time[out->count] = time;
    out->id[out->count++] = id;
}

/* Parses one sequence. Returns NULL, or the reason for the error. */
static const char *read_spmf_sequence(Cursor *cursor, Events *out) {
    bool has_timestamps = *cursor->position == '<', at_step_start = true;
    for (int64_t time = has_timestamps ? -UNBOUNDED : 1, value; seek_word(cursor);) {
        if (*cursor->position == '<') {
            cursor->position++;
            if (!read_integer(cursor, '>', &value))
                return "expected a whole number between < and >";
            if (!has_timestamps || !at_step_start)
                return "a <time> mark must open every step of a sequence, or none";
            if (value < time)
                return "times must not go back within a sequence";
            time = value;
            at_step_start = false;
        } else if (out->names && !is_negative(cursor)) {
            if (has_timestamps && at_step_start)
                return "a <time> mark must open every step of a sequence, or none";
            if (!read_name(cursor, false, out->names, &value))
                return BAD_NAME;
            add_event(out, out->sequence_count, time, value);
        } else if (!read_integer(cursor, 0, &value) || value < -2) {
            return "expected an item id (a whole number from 0), -1 or -2";
        } else if (value == -2) {
            out->sequence_count++;
            return NULL;
        } else if (value == -1) {
            time += !has_timestamps;
            at_step_start = true;
        } else if (has_timestamps && at_step_start) {
            return "a <time> mark must open every step of a sequence, or none";
        } else {
            add_event(out, out->sequence_count, time, value);
        }
    }
    return "expected -2 at the end of the sequence";
}

ParseError read_spmf(const char *text, size_t bytes, Events *out) {
    Cursor cursor = {text, text, text + bytes, text, 1};
    while (seek_data_line(&cursor)) {
        const char *reason = read_spmf_sequence(&cursor, out);
        if (reason)
            return create_error(&cursor, reason);
    }
    return (ParseError){0};
}

ParseError read_cspade(const char *text, size_t bytes, Events *out) {
    Cursor cursor = {text, text, text + bytes, text, 1};
    while (seek_data_line(&cursor)) {
        int64_t header[3], id;
        for (int i = 0; i < 3; i++)
            if (!seek_word(&cursor) || !read_integer(&cursor, 0, &header[i]) ||
                (i == 2 && header[i] < 0))
                return create_error(&cursor,
                                    "expected three whole numbers: sequence, time and item count");
        if (!header[2])
            add_event(out, header[0], header[1], -1);
        for (; header[2]; header[2]--) {
            if (!seek_word(&cursor))
                return create_error(&cursor, "expected as many items as the third number says");
            if (out->names ? !read_name(&cursor, false, out->names, &id)
                           : !read_integer(&cursor, 0, &id) || id < 0)
                return create_error(&cursor, out->names ? BAD_NAME : BAD_ID);
            add_event(out, header[0], header[1], id);
        }
        if (seek_word(&cursor))
            return create_error(&cursor, "expected no more items than the third number says");
    }
    return (ParseError){0};
}

static inline bool seek_item(Cursor *cursor) {
    while (cursor->position < cursor->end && is_space(*cursor->position))
        cursor->position++;
    cursor->word = cursor->position;
    return cursor->position < cursor->end && !is_line_end(*cursor->position);
}

static bool has_prefix(const Cursor *cursor, const char *text) {
    size_t length = strlen(text);
    return (size_t)(cursor->end - cursor->position) >= length &&
           !memcmp(cursor->position, text, length);
}

/* Returns whether the line is a comment. With `has_names`, words such as #tag and @user are
 * items. */
static bool is_comment(const Cursor *cursor, bool has_names) {
    const char *position = cursor->position;
    if (*position != '#' && *position != '%' && *position != '@')
        return false;
    return !has_names || position + 1 == cursor->end || is_space(position[1]) ||
           is_line_end(position[1]) || has_prefix(cursor, "@ITEM=") ||
           has_prefix(cursor, "@CONVERTED_FROM");
}

/* Parses a non-negative integer without leading zeros. Words such as 007 and 1,5 are names. */
static inline bool read_plain_id(Cursor *cursor, int64_t *id) {
    return *cursor->position != '-' && read_integer(cursor, 0, id) &&
           (*cursor->word != '0' || cursor->position == cursor->word + 1);
}

ParseError read_lines(const char *text, size_t bytes, Events *out) {
    for (Cursor cursor = {text, text, text + bytes, text, 1}; cursor.position < cursor.end;
         skip_line(&cursor)) {
        if (!seek_item(&cursor) || is_comment(&cursor, out->names))
            continue;
        for (int64_t time = 1, id; seek_item(&cursor); time++) {
            if (out->names ? !read_name(&cursor, true, out->names, &id)
                           : !read_plain_id(&cursor, &id))
                return create_error(&cursor, out->names ? BAD_NAME : BAD_ID);
            add_event(out, out->sequence_count, time, id);
        }
        out->sequence_count++;
    }
    return (ParseError){0};
}
