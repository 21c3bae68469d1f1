/* Decodes bzip2 blocks as far as the Burrows-Wheeler transform (the last column of the sorted
 * rotations). */
#pragma once

#include "../engine.h"

enum { MAX_BLOCK_BYTES = 900000 };

/* Reads the most significant bit first, and zeros past the end. */
typedef struct {
    const uint8_t *position, *end;
    uint64_t bit_buffer;
    int count;
} BitReader;

typedef struct {
    int64_t size, original_row;
    int64_t first_row[257]; /* per byte: first rotation that starts with it; then `size` */
    uint8_t column[MAX_BLOCK_BYTES];
} Block;

typedef enum { BLOCK_READ, NO_MORE_BLOCKS, UNREADABLE } BlockStatus;

/* Initializes `reader` and consumes the stream header. Returns whether it is a bzip2 header. */
bool bzip2_read_header(BitReader *reader, const uint8_t *data, size_t bytes);
/* Decodes the next block into `block`. Returns BLOCK_READ, NO_MORE_BLOCKS at the end of the stream,
 * or UNREADABLE for invalid or unsupported data. */
BlockStatus bzip2_read_block(BitReader *reader, Block *block);
