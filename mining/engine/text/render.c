/* Formats patterns as lines of text. Python supplies the quoted names and the punctuation, so one
 * loop writes every output format. See text.h.
 */
#include "text.h"

#include <string.h>

enum { MAX_NUMBER_BYTES = 26 };

static inline size_t get_string_length(Strings strings, int64_t i) {
    return (size_t)(strings.offsets[i + 1] - strings.offsets[i]);
}

static inline char *write_string(char *out, Strings strings, int64_t i) {
    memcpy(out, strings.bytes + strings.offsets[i], get_string_length(strings, i));
    return out + get_string_length(strings, i);
}

static inline char *write_integer(char *out, uint64_t number) {
    char *end = out + 1;
    for (uint64_t quotient = number; quotient >= 10; quotient /= 10)
        end++;
    for (char *digit = end; digit > out; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

/* Writes number / 10000 with one to four decimals. Returns the end of the output. */
static inline char *write_decimal(char *out, uint64_t number) {
    out = write_integer(out, number / 10000);
    *out++ = '.';
    number %= 10000;
    do {
        *out++ = (char)('0' + number / 1000);
        number = number % 1000 * 10;
    } while (number);
    return out;
}

size_t compute_max_rendered_size(const Patterns *patterns, const Style *style) {
    size_t separator_bytes = get_string_length(style->fragments, ITEM_SEPARATOR) +
                             get_string_length(style->fragments, STEP_SEPARATOR);
    size_t line_bytes = (size_t)(style->fragments.offsets[FIRST_LABEL + style->column_count] +
                                 style->column_count * MAX_NUMBER_BYTES);
    size_t bytes = line_bytes * (size_t)patterns->count;
    for (int64_t index = patterns->offsets[0]; index < patterns->offsets[patterns->count]; index++)
        bytes +=
            separator_bytes + get_string_length(style->names, patterns->tokens[index] & ~SAME_STEP);
    return bytes;
}

size_t render_patterns(const Patterns *patterns, const Style *style, char *start) {
    char *out = start;
    const int64_t *number = style->numbers;
    for (int64_t i = 0; i < patterns->count; i++) {
        for (int64_t index = patterns->offsets[i]; index < patterns->offsets[i + 1]; index++) {
            uint32_t token = patterns->tokens[index];
            out = write_string(out, style->fragments,
                               index == patterns->offsets[i] ? LINE_START
                               : token & SAME_STEP           ? ITEM_SEPARATOR
                                                             : STEP_SEPARATOR);
            out = write_string(out, style->names, token & ~SAME_STEP);
        }
        for (int64_t column = 0; column < style->column_count; column++, number++) {
            out = write_string(out, style->fragments, FIRST_LABEL + column);
            out = (column < style->integer_column_count ? write_integer
                                                        : write_decimal)(out, (uint64_t)*number);
        }
        out = write_string(out, style->fragments, LINE_END);
    }
    return (size_t)(out - start);
}
