/* Front coding of a ranked list: each pattern stores only what differs from the previous one.
 *
 *   | shared tokens * 4 + flags | support, length | the other counts | the tokens not shared |
 *                                  if NEW_RANK      if NEW_COUNTS
 *
 * Numbers are unsigned LEB128 varints. A token is stored as item * 2 + its SAME_STEP flag.
 */
#include "serialize.h"

enum { NEW_RANK = 1, NEW_COUNTS = 2, FLAG_BITS = 2, MAX_VARINT_BYTES = 5, CONTINUATION_BIT = 128 };

static const uint32_t NO_COUNTS[COUNTS_WORDS + RULE_WORDS];

/* Writes a varint and returns its size. To avoid a branch, it may write one extra byte. */
static inline size_t write_varint(uint8_t *out, uint32_t number) {
    size_t bytes = 0;
    for (; __builtin_expect(number >= CONTINUATION_BIT * CONTINUATION_BIT, 0);
         number /= CONTINUATION_BIT)
        out[bytes++] = (uint8_t)(number | CONTINUATION_BIT);
    uint32_t is_long = number >= CONTINUATION_BIT;
    out[bytes] = (uint8_t)(number % CONTINUATION_BIT | is_long * CONTINUATION_BIT);
    out[bytes + 1] = (uint8_t)(number / CONTINUATION_BIT);
    return bytes + 1 + is_long;
}

size_t compute_max_packed_size(const Patterns *patterns, int64_t word_count) {
    int64_t varint_count = patterns->count * (word_count + 2) + patterns->offsets[patterns->count];
    return (size_t)varint_count * MAX_VARINT_BYTES;
}

size_t pack_patterns(const Patterns *patterns, int64_t word_count, uint8_t *start) {
    uint8_t *out = start;
    const uint32_t *previous_counts = NO_COUNTS, *previous_tokens = patterns->tokens;
    for (int64_t i = 0, count = patterns->count, previous_length = 0; i < count; i++) {
        const uint32_t *counts = patterns->counts + i * word_count;
        const uint32_t *tokens = patterns->tokens + patterns->offsets[i];
        int64_t length = patterns->offsets[i + 1] - patterns->offsets[i];
        uint8_t *header = out++;
        uint32_t flags = 0, shared_count = 0;
        if (length != previous_length || counts[0] != previous_counts[0]) {
            flags = NEW_RANK;
            out += write_varint(out, counts[0]);
            out += write_varint(out, (uint32_t)length);
        }
        if (counts[1] != previous_counts[1] || counts[2] != previous_counts[2] ||
            word_count > COUNTS_WORDS)
            flags |= NEW_COUNTS;
        for (int64_t word = 1; flags & NEW_COUNTS && word < word_count; word++)
            out += write_varint(out, counts[word]);
        for (int64_t end = min_i64(min_i64(length, previous_length), MAX_SHARED_TOKENS);
             shared_count < end && tokens[shared_count] == previous_tokens[shared_count];)
            shared_count++;
        for (int64_t index = shared_count; index < length; index++)
            out += write_varint(out, tokens[index] << 1 | tokens[index] >> 31);
        *header = (uint8_t)(shared_count << FLAG_BITS | flags);
        previous_counts = counts;
        previous_tokens = tokens;
        previous_length = length;
    }
    return (size_t)(out - start);
}

typedef struct {
    const uint8_t *position, *end;
    bool is_corrupt;
} Reader;

static inline uint32_t read_varint(Reader *reader) {
    uint32_t number = 0;
    for (int shift = 0; shift < 32 && reader->position < reader->end; shift += 7) {
        uint32_t byte = *reader->position++;
        number |= byte % CONTINUATION_BIT << shift;
        if (byte < CONTINUATION_BIT)
            return number;
    }
    reader->is_corrupt = true;
    return 0;
}

bool unpack_patterns(const uint8_t *bytes, size_t size, int64_t word_count, int64_t token_count,
                     Patterns *out) {
    Reader reader = {bytes, bytes + size, false};
    const uint32_t *previous_counts = NO_COUNTS;
    int64_t index = out->offsets[0] = 0;
    for (int64_t i = 0, length = 0; i < out->count; i++) {
        if (reader.position == reader.end)
            return false;
        uint32_t header = *reader.position++, shared_count = header >> FLAG_BITS,
                 *counts = out->counts + i * word_count;
        int64_t previous_length = length, start = index;
        counts[0] = header & NEW_RANK ? read_varint(&reader) : previous_counts[0];
        length = header & NEW_RANK ? read_varint(&reader) : length;
        for (int64_t word = 1; word < word_count; word++)
            counts[word] = header & NEW_COUNTS ? read_varint(&reader) : previous_counts[word];
        if (!length || length > token_count - index ||
            shared_count > min_i64(length, previous_length))
            return false;
        for (; index < start + shared_count; index++)
            out->tokens[index] = out->tokens[index - previous_length];
        for (; index < start + length; index++) {
            uint32_t number = read_varint(&reader);
            out->tokens[index] = number >> 1 | number << 31;
        }
        reader.is_corrupt |= out->tokens[start] >= SAME_STEP;
        out->offsets[i + 1] = index;
        previous_counts = counts;
    }
    return !reader.is_corrupt && reader.position == reader.end && index == token_count;
}

void remap_items(const uint32_t *tokens, int64_t count, uint32_t *item_map, int64_t item_count,
                 uint32_t *out) {
    for (int64_t index = 0; index < count; index++)
        item_map[tokens[index] & ~SAME_STEP] = 1;
    for (uint32_t item = 0, number = 0; item < item_count; item++)
        item_map[item] = item_map[item] ? ++number : 0;
    for (int64_t index = 0; index < count; index++)
        out[index] = (item_map[tokens[index] & ~SAME_STEP] - 1) | (tokens[index] & SAME_STEP);
}
