/* The bit matrix (vertical bitmaps): a column per item, a bit field per row, a bit per step.
 *
 * Fields have variable width and share 64-bit words. Each ends in a guard bit that is zero in every
 * column, so one subtraction tests all fields of a word at once:
 *
 *   bit      0 1 2 3 4 5 6 7 8 9 ...
 *   guards   . . . G . . . . . G
 *   x        0 1 0 . 0 0 0 0 0 .       (guards - x) & guards: the fields of x that are empty
 *
 * The words of a column are divided into zones:
 *
 *   | PAIRED even rows | PAIRED odd rows | SINGLE even rows | SINGLE odd rows | LONG |
 *
 * If both rows of a sequence are present, they have the same offset in the two paired zones, which
 * yields Counts.both. A row of more than MAX_FIELD_WIDTH steps takes whole words and has no guard.
 */
#pragma once

#include "cooccurrence.h"
#include "steps.h"

typedef uint64_t Word;

enum { PAIRED = 0, SINGLE = 2, LONG = 4, ZONES = 5 };
enum { NO_COLUMN = -1 };
enum { VECTOR_WORDS = 8 }; /* zones are padded to the widest vector */

/* The even row of a sequence is words [start[0], start[1]) of the LONG zone, and the odd row is
 * [start[1], start[2]). */
typedef struct {
    uint32_t start[3];
} LongRows;

typedef struct {
    size_t zone[ZONES + 1]; /* first word of each zone, then the column length */
    Word *guards, *columns;
    LongRows *long_rows;
    size_t long_row_count;
    uint32_t *last_bits; /* [column][side][long row]: 1-based last set bit, or 0 */
} Matrix;

/* The steps where a node's pattern can end, and the steps that can follow. */
typedef struct {
    const Matrix *matrix;
    Word *ends, *reach;
    uint32_t *first_bits;   /* [side][long row]: 1-based first end, or UINT32_MAX */
    bool has_dropped_rows;  /* rows with one extension count for it, but are not in the matrix */
    PairFlags column_pairs; /* from the pair bounds, if matrix_build computed them */
} NodeBitmaps;

/* The next free bit of each zone during layout. Both paired zones use bit[PAIRED]. */
typedef struct {
    size_t bit[ZONES];
    LongRows *long_rows;
    size_t long_row_count;
} Packer;

typedef struct {
    size_t bit;
    int zone;
} BitPosition;

/* Returns the number of words that hold `bits` bits. */
static inline size_t count_words(size_t bits) { return (bits + 63) / 64; }

/* Allocates fields for the two rows of a sequence and writes their `positions`. A width of 0 means
 * that the row is absent. */
static inline void packer_allocate_rows(Packer *packer, const size_t widths[2],
                                        BitPosition positions[2]) {
    size_t width = widths[0] > widths[1] ? widths[0] : widths[1];
    if (width > MAX_FIELD_WIDTH) {
        LongRows *rows = &packer->long_rows[packer->long_row_count++];
        for (int side = 0; side < 2; side++) {
            positions[side] = (BitPosition){packer->bit[LONG], LONG};
            rows->start[side] = (uint32_t)(packer->bit[LONG] / 64);
            packer->bit[LONG] += count_words(widths[side]) * 64;
        }
        rows->start[2] = (uint32_t)(packer->bit[LONG] / 64);
        return;
    }
    bool paired = widths[0] && widths[1];
    size_t *bit = &packer->bit[paired ? PAIRED : SINGLE + !widths[0]];
    if (*bit % 64 + width + 1 > 64)
        *bit = count_words(*bit) * 64;
    for (int side = 0; side < 2; side++)
        positions[side] = (BitPosition){*bit, (paired ? PAIRED : SINGLE) + side};
    *bit += width ? width + 1 : 0;
}

/* Allocates a zeroed matrix with the packer's zone sizes on the worker's stack. Returns the node's
 * zeroed bitmaps, which it also stores in node->occurrences. */
NodeBitmaps *matrix_allocate(Worker *worker, Node *node, const Packer *packer, size_t column_count);
/* Computes matrix->last_bits from the filled columns. */
void matrix_compute_last_bits(Thread *thread, const Matrix *matrix, size_t column_count);
/* Sets Extension.column for the node's extensions. Returns the number of columns. */
size_t matrix_assign_columns(const Job *job, Node *node);

/* Returns whether a matrix supports the query and is estimated to be cheaper than a projection at
 * the root. */
bool matrix_should_build_root(const Job *job);
/* Returns whether converting the node's projection to a matrix is estimated to be cheaper.
 * `scanned_count` is the number of entries in the projection. */
bool matrix_should_build_node(const Worker *worker, const Node *node, int64_t scanned_count);
/* Returns whether pair bounds are estimated to cost less than counting all pairs in the node's
 * `matrix`, which has `cell_count` cells in `row_count` rows. */
bool matrix_should_bound_pairs(const Worker *worker, const Node *node, const Matrix *matrix,
                               size_t row_count, size_t cell_count);
/* Converts the node's projection to a matrix and switches node->representation. `item_to_column` is
 * scratch space that holds NO_COLUMN for each item before and after the call. */
void matrix_build(Worker *worker, Node *node, const Steps *steps, Spans ends,
                  int32_t *item_to_column);
/* Builds the root's matrix from the database and sets root->representation. */
void matrix_build_root(Worker *worker, Node *root);

extern const Representation MATRIX_PORTABLE, MATRIX_AVX2, MATRIX_AVX512;
/* Returns the matrix implementation for `kernel`. */
const Representation *matrix_get_representation(Kernel kernel);

static inline Word *matrix_get_column(const Matrix *matrix, size_t column) {
    return matrix->columns + column * matrix->zone[ZONES];
}
