/* FM-index backward search on the Burrows-Wheeler transform of each block. The rotations that start
 * with a word are a range of rows, which is narrowed one byte at a time from the end of the word,
 * so the transform is never inverted.
 */
#include "bzip2.h"

#include "bzip2_blocks.h"

#include <stdlib.h>

/* A few input bytes can encode a full block, so this limit bounds the running time. */
enum { MAX_BLOCKS = 64 };

static int64_t count_byte(const Block *block, uint8_t byte, int64_t from, int64_t to) {
    uint32_t count = 0;
    for (int64_t index = from; index < to; index++)
        count += block->column[index] == byte;
    return count;
}

/* Returns whether a rotation of the block's text starts with `word`. */
static bool block_contains(const Block *block, const uint8_t *word, size_t length) {
    int64_t first = 0, count = block->size;
    while (length && count) {
        uint8_t byte = word[--length];
        count = count_byte(block, byte, first, first + count);
        first = block->first_row[byte] + count_byte(block, byte, 0, first);
    }
    return count > 0;
}

/* Returns whether `word` can span the boundary between `block` and a block that ended in
 * `previous_byte`. */
static bool can_cross_boundary(const Block *block, int previous_byte, const uint8_t *word,
                               size_t length) {
    for (size_t index = 1; index < length; index++)
        if (word[index - 1] == previous_byte &&
            block->first_row[word[index]] <= block->original_row &&
            block->original_row < block->first_row[word[index] + 1])
            return true;
    return false;
}

bool bzip2_can_contain(const uint8_t *data, size_t bytes, const uint8_t *word, size_t length) {
    BitReader reader;
    Block *block = malloc(sizeof *block);
    BlockStatus status = block && bzip2_read_header(&reader, data, bytes)
                             ? bzip2_read_block(&reader, block)
                             : UNREADABLE;
    for (int count = 0, previous_byte = -1; status == BLOCK_READ && count < MAX_BLOCKS; count++) {
        if (block_contains(block, word, length) ||
            can_cross_boundary(block, previous_byte, word, length))
            break;
        previous_byte = block->column[block->original_row];
        status = bzip2_read_block(&reader, block);
    }
    free(block);
    return status != NO_MORE_BLOCKS;
}
