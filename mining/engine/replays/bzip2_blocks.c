/* A block's last column is encoded by move-to-front (MTF) and then by up to six Huffman tables,
 * with one selector per 50 symbols.
 *
 * Decoding terminates on any input: a block has a maximum size, and every symbol adds to it.
 */
#include "bzip2_blocks.h"

#include <string.h>

#define BLOCK_MAGIC 0x314159265359u
#define END_MAGIC 0x177245385090u

enum { MAX_TABLES = 6, MAX_SELECTORS = 1 << 15, SYMBOLS_PER_SELECTOR = 50, LANE_BYTES = 16 };
enum { MAX_SYMBOLS = 258, MAX_CODE_BITS = 20, LOOKUP_BITS = 11, LENGTH_BITS = 5 };

typedef uint8_t Lane __attribute__((vector_size(LANE_BYTES)));
typedef int8_t LaneIndices __attribute__((vector_size(LANE_BYTES)));

/* Indices from 16 on select zeros. */
#ifdef __clang__
#define SHUFFLE(lane, ...) __builtin_shufflevector(lane, (Lane){0}, __VA_ARGS__)
#else
#define SHUFFLE(lane, ...) __builtin_shuffle(lane, (Lane){0}, (Lane){__VA_ARGS__})
#endif
#define SHIFT_UP(lane) SHUFFLE(lane, 31, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14)
#define EXTRACT_LAST(lane)                                                                         \
    SHUFFLE(lane, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30)

/* The move-to-front list, most recently used byte first. */
typedef union {
    uint8_t bytes[256];
    Lane lanes[256 / LANE_BYTES];
} MtfList;

/* A canonical Huffman code. Codewords are right-padded to MAX_CODE_BITS. */
typedef struct {
    uint16_t lookup[1 << LOOKUP_BITS];         /* by prefix: symbol and length, or 0 if longer */
    uint32_t end[MAX_CODE_BITS + 1];           /* per length: end of its codeword range */
    uint16_t shorter_count[MAX_CODE_BITS + 1]; /* per length: symbols with a shorter code */
    uint16_t sorted_symbols[MAX_SYMBOLS];
} HuffmanTable;

typedef struct {
    MtfList mtf_list;
    int symbol_count, selector_count;
    uint8_t selectors[MAX_SELECTORS];
    HuffmanTable tables[MAX_TABLES];
} BlockTables;

static inline uint32_t peek_bits(BitReader *reader, int count) {
    if (reader->count < count) {
        if (reader->end - reader->position >= 4) {
            for (int i = 0; i < 4; i++)
                reader->bit_buffer = reader->bit_buffer << 8 | reader->position[i];
            reader->position += 4;
        } else
            for (int i = 0; i < 4; i++)
                reader->bit_buffer = reader->bit_buffer << 8 |
                                     (reader->position < reader->end ? *reader->position++ : 0u);
        reader->count += 32;
    }
    return (uint32_t)(reader->bit_buffer >> (reader->count - count)) & ((1u << count) - 1);
}

/* Consumes and returns `count` bits, at most 24. */
static uint32_t read_bits(BitReader *reader, int count) {
    uint32_t bits = peek_bits(reader, count);
    reader->count -= count;
    return bits;
}

static uint64_t read_magic(BitReader *reader) {
    uint64_t high = read_bits(reader, 24);
    return high << 24 | read_bits(reader, 24);
}

/* Moves element `index` to the front and returns it. Loading whole lanes as they were stored allows
 * store-to-load forwarding, which memmove would defeat. */
static inline uint8_t move_to_front(MtfList *mtf_list, int index) {
    static const LaneIndices LANE_INDICES = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8_t moved = mtf_list->bytes[index];
    Lane *lane = mtf_list->lanes, *last = lane + index / LANE_BYTES, carry = {moved};
    for (; lane < last; lane++) {
        Lane old = *lane;
        *lane = SHIFT_UP(old) | carry;
        carry = EXTRACT_LAST(old);
    }
    Lane keep_mask = (Lane)(LANE_INDICES > (int8_t)(index % LANE_BYTES));
    *last = (*last & keep_mask) | ((SHIFT_UP(*last) | carry) & ~keep_mask);
    return moved;
}

static bool read_huffman_table(BitReader *reader, int symbol_count, HuffmanTable *table) {
    int lengths[MAX_SYMBOLS], length = (int)read_bits(reader, LENGTH_BITS);
    for (int symbol = 0; symbol < symbol_count; symbol++) {
        while (length >= 1 && length <= MAX_CODE_BITS && read_bits(reader, 1))
            length += read_bits(reader, 1) ? -1 : 1;
        if (length < 1 || length > MAX_CODE_BITS)
            return false;
        lengths[symbol] = length;
    }
    memset(table, 0, sizeof *table);
    uint32_t next = 0;
    uint16_t sorted_count = 0;
    for (length = 1; length <= MAX_CODE_BITS; length++) {
        table->shorter_count[length] = sorted_count;
        for (int symbol = 0; symbol < symbol_count; symbol++) {
            if (lengths[symbol] != length)
                continue;
            uint32_t end = next + (1u << (MAX_CODE_BITS - length));
            if (end > 1u << MAX_CODE_BITS)
                return false;
            for (; length <= LOOKUP_BITS && next < end; next += 1 << (MAX_CODE_BITS - LOOKUP_BITS))
                table->lookup[next >> (MAX_CODE_BITS - LOOKUP_BITS)] =
                    (uint16_t)(symbol << LENGTH_BITS | length);
            next = end;
            table->sorted_symbols[sorted_count++] = (uint16_t)symbol;
        }
        table->end[length] = next;
    }
    return true;
}

/* Returns the next symbol, or -1 for an invalid codeword. */
static inline int read_symbol(BitReader *reader, const HuffmanTable *table) {
    uint32_t bits = peek_bits(reader, MAX_CODE_BITS);
    int lookup = table->lookup[bits >> (MAX_CODE_BITS - LOOKUP_BITS)];
    if (lookup) {
        reader->count -= lookup & ((1 << LENGTH_BITS) - 1);
        return lookup >> LENGTH_BITS;
    }
    for (int length = LOOKUP_BITS + 1; length <= MAX_CODE_BITS; length++)
        if (bits < table->end[length]) {
            uint32_t index = (bits - table->end[length - 1]) >> (MAX_CODE_BITS - length);
            reader->count -= length;
            return table->sorted_symbols[table->shorter_count[length] + index];
        }
    return -1;
}

static bool read_block_tables(BitReader *reader, BlockTables *block_tables) {
    block_tables->mtf_list = (MtfList){0};
    int used_count = 0;
    uint32_t groups = read_bits(reader, 16);
    for (int byte = 0; byte < 256; byte++)
        if (groups >> (15 - byte / 16) & 1 && read_bits(reader, 1))
            block_tables->mtf_list.bytes[used_count++] = (uint8_t)byte;
    block_tables->symbol_count = used_count + 2;

    int table_count = (int)read_bits(reader, 3);
    if (!used_count || table_count > MAX_TABLES)
        return false;
    block_tables->selector_count = (int)read_bits(reader, 15);
    MtfList selector_mtf_list = {.bytes = {0, 1, 2, 3, 4, 5}};
    for (int selector = 0; selector < block_tables->selector_count; selector++) {
        int index = 0;
        while (index < table_count && read_bits(reader, 1))
            index++;
        if (index == table_count)
            return false;
        block_tables->selectors[selector] = move_to_front(&selector_mtf_list, index);
    }
    for (int table_index = 0; table_index < table_count; table_index++)
        if (!read_huffman_table(reader, block_tables->symbol_count,
                                &block_tables->tables[table_index]))
            return false;
    return true;
}

/* Decodes block->column and block->first_row, and returns whether they are valid. Symbols 0 and 1
 * (RUNA and RUNB) are the bijective base-2 digits of a run length, the last symbol ends the block,
 * and any other is an MTF index + 1. */
static bool read_column(BitReader *shared_reader, BlockTables *block_tables, Block *block) {
    BitReader reader = *shared_reader; /* a local copy stays in registers */
    int64_t size = 0, digit_weight = 1, byte_counts[256] = {0};
    int last_symbol = block_tables->symbol_count - 1;
    for (int selector = 0; selector < block_tables->selector_count; selector++) {
        const HuffmanTable *table = &block_tables->tables[block_tables->selectors[selector]];
        for (int i = 0; i < SYMBOLS_PER_SELECTOR; i++) {
            int symbol = read_symbol(&reader, table);
            if (symbol == last_symbol) {
                *shared_reader = reader;
                block->size = size;
                block->first_row[0] = 0;
                for (int byte = 0; byte < 256; byte++)
                    block->first_row[byte + 1] = block->first_row[byte] + byte_counts[byte];
                return block->original_row < size;
            }
            if (symbol < 0 || size == MAX_BLOCK_BYTES)
                return false;
            if (symbol >= 2) {
                byte_counts[block->column[size++] =
                                move_to_front(&block_tables->mtf_list, symbol - 1)]++;
                digit_weight = 1;
                continue;
            }
            int64_t repeats = digit_weight << symbol;
            if (repeats > MAX_BLOCK_BYTES - size)
                return false;
            memset(block->column + size, block_tables->mtf_list.bytes[0], (size_t)repeats);
            byte_counts[block_tables->mtf_list.bytes[0]] += repeats;
            size += repeats;
            digit_weight *= 2;
        }
    }
    return false;
}

bool bzip2_read_header(BitReader *reader, const uint8_t *data, size_t bytes) {
    *reader = (BitReader){data, data + bytes, 0, 0};
    return read_bits(reader, 24) == ('B' << 16 | 'Z' << 8 | 'h') && read_bits(reader, 8);
}

BlockStatus bzip2_read_block(BitReader *reader, Block *block) {
    uint64_t magic = read_magic(reader);
    if (magic != BLOCK_MAGIC)
        return magic == END_MAGIC ? NO_MORE_BLOCKS : UNREADABLE;
    read_bits(reader, 16), read_bits(reader, 16); /* the checksum */
    bool is_randomized = read_bits(reader, 1);    /* a deprecated format option */
    block->original_row = read_bits(reader, 24);
    BlockTables block_tables;
    return !is_randomized && read_block_tables(reader, &block_tables) &&
                   read_column(reader, &block_tables, block)
               ? BLOCK_READ
               : UNREADABLE;
}
