#include "action_design.h"

#include <stdlib.h>

static const double CONTRASTS[CODE_COUNT] = {0, 1, -1, 0};

static inline int64_t get_row_length(const RowIndex *index, int64_t row) {
    return index->offsets[row + 1] - index->offsets[row];
}

static int64_t find_max_row_length(const RowIndex *index) {
    int64_t max_length = 0;
    for (int64_t row = 0; row < index->row_count; row++)
        if (get_row_length(index, row) > max_length)
            max_length = get_row_length(index, row);
    return max_length;
}

static size_t compute_row_capacity(const ActionDesign *design) {
    return (size_t)(find_max_row_length(&design->fixed) + find_max_row_length(&design->actions)) +
           1;
}

/* Writes the entries of `row` without its zero contrasts, and returns their number. The outputs
 * need the capacity for all entries. */
static inline int64_t assemble_row(const ActionDesign *design, int64_t row,
                                   int32_t *restrict columns, double *restrict values) {
    const RowIndex *fixed = &design->fixed, *actions = &design->actions;
    int64_t count = 0, fixed_row = design->fixed_rows[row];
    for (int64_t entry = fixed->offsets[fixed_row]; entry < fixed->offsets[fixed_row + 1];
         entry++) {
        columns[count] = fixed->columns[entry];
        values[count++] = design->fixed_values[entry];
    }
    for (int64_t entry = actions->offsets[row]; entry < actions->offsets[row + 1]; entry++) {
        int code = design->flags[entry] & (CODE_COUNT - 1);
        columns[count] = actions->columns[entry] + (int32_t)fixed->column_count;
        values[count] = CONTRASTS[code];
        count += (code ^ code >> 1) & 1;
    }
    return count;
}

void multiply_design(const ActionDesign *design, const double *restrict coefficients,
                     double *restrict products) {
    const RowIndex *fixed = &design->fixed, *actions = &design->actions;
    const double *action_coefficients = coefficients + fixed->column_count;
    for (int64_t row = 0; row < actions->row_count; row++) {
        int64_t fixed_row = design->fixed_rows[row];
        double sum = 0;
        for (int64_t entry = fixed->offsets[fixed_row]; entry < fixed->offsets[fixed_row + 1];
             entry++)
            sum += design->fixed_values[entry] * coefficients[fixed->columns[entry]];
        for (int64_t entry = actions->offsets[row]; entry < actions->offsets[row + 1]; entry++)
            sum += CONTRASTS[design->flags[entry] & (CODE_COUNT - 1)] *
                   action_coefficients[actions->columns[entry]];
        products[row] = sum;
    }
}

bool add_normal_equations(const ActionDesign *design, const double *weights,
                          const double *residuals, double *restrict products,
                          double *restrict scores) {
    int64_t column_count = design->fixed.column_count + design->actions.column_count;
    size_t capacity = compute_row_capacity(design);
    int32_t *columns = malloc(capacity * sizeof *columns);
    double *values = malloc(capacity * sizeof *values);
    bool is_allocated = columns && values;
    for (int64_t row = 0; is_allocated && row < design->actions.row_count; row++) {
        int64_t count = assemble_row(design, row, columns, values);
        for (int64_t entry = 0; entry < count; entry++)
            scores[columns[entry]] += residuals[row] * values[entry];
        add_half_outer_product(columns, values, count, weights[row], column_count, products);
    }
    free(columns);
    free(values);
    return is_allocated;
}

bool expand_design(const ActionDesign *design, int64_t capacity, int64_t *offsets, int32_t *columns,
                   double *values) {
    int64_t count = offsets[0] = 0;
    for (int64_t row = 0; row < design->actions.row_count; row++) {
        capacity -= get_row_length(&design->fixed, design->fixed_rows[row]) +
                    get_row_length(&design->actions, row);
        if (capacity < 0)
            return false;
        offsets[row + 1] = count += assemble_row(design, row, columns + count, values + count);
    }
    return true;
}

typedef struct {
    int64_t column;
    double value;
} PairEntry;

/* Writes the nonzero entries of `row` in the pair design whose lower action is that of `entry`, and
 * returns their number. `pairs` needs twice the row's length. */
static inline int64_t list_pair_entries(const ActionDesign *design, int64_t row, int64_t entry,
                                        PairEntry *restrict pairs) {
    const int32_t *columns = design->actions.columns;
    int64_t action_count = design->actions.column_count, lower = columns[entry], count = 0;
    int64_t pair_count = action_count * (action_count - 1) / 2,
            base = lower * (2 * action_count - lower - 1) / 2 - lower - 1,
            end = design->actions.offsets[row + 1];
    int first = design->flags[entry] & 1, second = design->flags[entry] >> 1 & 1;
    for (int64_t other = entry + 1; other < end; other++) {
        int other_first = design->flags[other] & 1, other_second = design->flags[other] >> 1 & 1;
        int synergy = (first & other_first) - (second & other_second),
            counter = (first & other_second) - (second & other_first);
        pairs[count] = (PairEntry){base + columns[other], synergy};
        count += synergy != 0;
        pairs[count] = (PairEntry){pair_count + base + columns[other], counter};
        count += counter != 0;
    }
    return count;
}

/* A row, and the next of its entries to visit. Rows at the same action form a linked list. */
typedef struct {
    int64_t entry, next_row;
} RowCursor;

/* Moves the cursor of `row` to `entry`, and unless that ends the row, prepends the row to the list
 * of the entry's action. */
static inline void link_row(const RowIndex *actions, int64_t row, int64_t entry, RowCursor *cursors,
                            int64_t *first_rows) {
    if (entry < actions->offsets[row + 1]) {
        cursors[row] = (RowCursor){entry, first_rows[actions->columns[entry]]};
        first_rows[actions->columns[entry]] = row;
    }
}

/* Visits all rows of one lower action before the next, so that its pairs' sums stay in the cache.
 */
bool add_pair_sums(const ActionDesign *design, const double *weights, const double *residuals,
                   const uint8_t *is_included, double *products, double *sums) {
    const RowIndex *actions = &design->actions;
    int64_t column_count = design->fixed.column_count + actions->column_count;
    size_t capacity = compute_row_capacity(design);
    int32_t *columns = malloc(capacity * sizeof *columns);
    double *values = malloc(capacity * sizeof *values);
    PairEntry *pairs = malloc((2 * capacity + UNROLLED_ROWS) * sizeof *pairs);
    RowCursor *cursors = malloc(((size_t)actions->row_count + 1) * sizeof *cursors);
    int64_t *first_rows = malloc(((size_t)actions->column_count + 1) * sizeof *first_rows);
    bool is_allocated = columns && values && pairs && cursors && first_rows;
    for (int64_t action = 0; is_allocated && action < actions->column_count; action++)
        first_rows[action] = -1;
    for (int64_t row = 0; is_allocated && row < actions->row_count; row++)
        link_row(actions, row, actions->offsets[row], cursors, first_rows);
    for (int64_t action = 0; is_allocated && action < actions->column_count; action++) {
        for (int64_t row = first_rows[action], next_row; row >= 0; row = next_row) {
            int64_t entry = cursors[row].entry;
            next_row = cursors[row].next_row;
            link_row(actions, row, entry + 1, cursors, first_rows);
            int64_t pair_count = list_pair_entries(design, row, entry, pairs),
                    count = pair_count ? assemble_row(design, row, columns, values) : 0;
            for (int64_t index = 0; index < pair_count; index++) {
                double *pair_sums = sums + PAIR_SUM_COUNT * pairs[index].column;
                pair_sums[0] += pairs[index].value * residuals[row];
                pair_sums[1] += weights[row];
                pair_sums[2] += is_included[row];
            }
            for (int index = 0; index < UNROLLED_ROWS; index++) /* Pads the last group. */
                pairs[pair_count + index] = (PairEntry){0};
            for (int64_t start = 0; start < pair_count; start += UNROLLED_ROWS) {
                double *rows[UNROLLED_ROWS], factors[UNROLLED_ROWS];
                for (int index = 0; index < UNROLLED_ROWS; index++) {
                    rows[index] = products + pairs[start + index].column * column_count;
                    factors[index] = pairs[start + index].value * weights[row];
                }
                add_scaled_vector(columns, values, count, UNROLLED_ROWS, rows, factors);
            }
        }
    }
    free(columns);
    free(values);
    free(pairs);
    free(cursors);
    free(first_rows);
    return is_allocated;
}

bool multiply_pair_design(const ActionDesign *design, const double *coefficients,
                          double *products) {
    const int64_t *offsets = design->actions.offsets;
    PairEntry *pairs = malloc(2 * compute_row_capacity(design) * sizeof *pairs);
    if (!pairs)
        return false;
    for (int64_t row = 0; row < design->actions.row_count; row++) {
        double sum = 0;
        for (int64_t entry = offsets[row]; entry < offsets[row + 1]; entry++) {
            int64_t pair_count = list_pair_entries(design, row, entry, pairs);
            for (int64_t index = 0; index < pair_count; index++)
                sum += pairs[index].value * coefficients[pairs[index].column];
        }
        products[row] = sum;
    }
    free(pairs);
    return true;
}
