/* Fills a new matrix from a node's projection or, at the root, from the database. See matrix.h. */
#include "matrix.h"
#include "pair_bounds.h"

#include <string.h>

static inline void set_bits(Word *words, size_t from, size_t to) {
    for (; from < to; from = (from | 63) + 1)
        words[from / 64] |= ~(Word)0 << from % 64 & ~(Word)0 >> (to > (from | 63) ? 0 : -to % 64);
}

/* Sets the guard bit of a row. Returns the index of the row's first bit in a column. */
static inline size_t init_field(const Matrix *matrix, BitPosition position, size_t guard_bit) {
    size_t start = matrix->zone[position.zone] * 64 + position.bit;
    assert(position.zone == LONG || start % 64 + guard_bit < 64);
    if (position.zone != LONG)
        matrix->guards[start / 64] |= (Word)1 << (start + guard_bit) % 64;
    return start;
}

static void mark_columns(const Node *node, int32_t *item_to_column, bool is_set) {
    for (int32_t i = 0; i < node->extension_count; i++)
        item_to_column[node->extensions[i].item] =
            is_set ? (int32_t)node->extensions[i].column : NO_COLUMN;
}

/* The position and size of a row during matrix construction. */
typedef struct {
    size_t start; /* first bit: relative to the zone */
    int zone;
    uint32_t cell_count, width, guard_bit;
} Row;

/* Returns the suffix of each row, in `storage`. It starts at the row's first end, or at the next
 * step if the node has no i-extensions. */
static Spans find_suffixes(const Node *node, Spans ends, Span *storage) {
    Spans suffixes = {storage, 0};
    for (size_t i = 0; i < ends.count; i++) {
        Span end = ends.spans[i];
        Span suffix = {
            end.row, node->i_extension_count ? end.from : end.to, end.row_end, {end.row_end}};
        storage[suffixes.count] = suffix;
        suffixes.count += (suffix.from < suffix.to) & (!i || ends.spans[i - 1].row != end.row);
    }
    return suffixes;
}

/* Writes a Cell for each item of `suffixes` that has a column, and the sizes of `rows`. Returns the
 * end of the cells. */
SPECIALIZED Cell *collect_cells(Thread *thread, Steps steps, Spans suffixes, int32_t min_item,
                                const int32_t *item_to_column, Row *rows, Cell *end,
                                bool has_item_sets) {
    for (size_t i = 0; i < suffixes.count; i++) {
        thread_poll(thread);
        ItemRange items = steps_get_items(&steps, suffixes, i, min_item, true);
        uint32_t flip = suffixes.spans[i].row & 1, width = 0;
        Cell *first = end;
        for (size_t index = items.from; index < items.to; index++) {
            int32_t column = item_to_column[(uint32_t)steps.item[index] ^ flip];
            end->column = (uint32_t)column;
            if (has_item_sets)
                end->step = steps.step[index];
            else
                end->bit = width;
            width += !has_item_sets && column != NO_COLUMN;
            end = has_item_sets ? end + (column != NO_COLUMN) : first + width;
        }
        uint32_t step = UINT32_MAX;
        for (Cell *cell = first; has_item_sets && cell < end; cell++) {
            width += cell->step != step;
            step = cell->step;
            cell->bit = width - 1;
        }
        rows[i] = (Row){.cell_count = (uint32_t)(end - first), .width = width};
    }
    return end;
}

static void allocate_rows(const Job *job, Packer *packer, Spans suffixes, Row *rows) {
    /* The node's extensions are already counted, so a row with only one of them is needed only for
     * the comparisons of condensing. */
    uint32_t min_cells = job->query.condense ? 1 : 2;
    for (size_t i = 0; i < suffixes.count; i++)
        rows[i].width &= -(uint32_t)(rows[i].cell_count >= min_cells);
    for (size_t i = 0, next; i < suffixes.count; i = next) {
        uint32_t row = suffixes.spans[i].row;
        next = i + 1 + (i + 1 < suffixes.count && suffixes.spans[i + 1].row == (row ^ 1));
        size_t widths[2] = {row & 1 ? 0 : rows[i].width,
                            suffixes.spans[next - 1].row & 1 ? rows[next - 1].width : 0};
        BitPosition positions[2];
        packer_allocate_rows(packer, widths, positions);
        for (size_t k = i; k < next; k++) {
            const BitPosition *position = &positions[suffixes.spans[k].row & 1];
            rows[k].start = position->bit;
            rows[k].zone = position->zone;
            rows[k].guard_bit = (uint32_t)(widths[0] > widths[1] ? widths[0] : widths[1]);
        }
    }
}

/* Sets the bits of the rows in the guards, the columns, and the node's `reach` and `ends`. */
static void fill_rows(const Node *node, Spans ends, Spans suffixes, const Row *rows,
                      const Cell *cell) {
    const NodeBitmaps *bits = node->occurrences;
    Word *columns = bits->matrix->columns;
    size_t column_length = bits->matrix->zone[ZONES];
    const Span *end = ends.spans, *last_end = ends.spans + ends.count;
    for (size_t i = 0; i < suffixes.count; cell += rows[i++].cell_count) {
        const Row *row = &rows[i];
        Span suffix = suffixes.spans[i];
        if (!row->width)
            continue;
        size_t start =
            init_field(bits->matrix, (BitPosition){row->start, row->zone}, row->guard_bit);
        bool starts_at_end = node->i_extension_count && cell->step == suffix.from;
        set_bits(bits->reach, start + starts_at_end, start + row->width);
        const Cell *current = cell, *last = cell + row->cell_count - 1;
        for (const Cell *filled = cell; filled <= last; filled++) {
            size_t bit = start + filled->bit;
            columns[filled->column * column_length + bit / 64] |= (Word)1 << bit % 64;
        }
        for (; node->i_extension_count && end < last_end && end->row <= suffix.row; end++) {
            if (end->row < suffix.row)
                continue;
            while (current < last && current->step < end->from)
                current++;
            size_t bit = start + current->bit;
            bits->ends[bit / 64] |= (Word)(current->step == end->from) << bit % 64;
        }
    }
}

/* Returns the pairs of columns whose bounds reach the threshold, on the worker's stack. Sets each
 * Extension.source_extension to its index in them. */
static PairFlags bound_column_pairs(Worker *worker, Node *node, size_t column_count, Spans suffixes,
                                    const Row *rows, const Cell *cell) {
    Thread *thread = &worker->thread;
    PairFlags pairs = {stack_push(thread, column_count * column_count), column_count};
    StackMark mark = stack_get_mark(thread);
    PairBounds bounds = pair_bounds_create(worker, column_count);
    for (size_t i = 0; i < suffixes.count; cell += rows[i++].cell_count) {
        thread_poll(thread);
        if (rows[i].cell_count > 1)
            pair_bounds_add_row(&bounds, cell, cell + rows[i].cell_count,
                                suffixes.spans[i].row & 1);
    }
    pair_bounds_write_flags(worker->job, &bounds, pairs.flags);
    stack_release(thread, mark);
    for (int32_t i = 0; i < node->extension_count; i++)
        node->extensions[i].source_extension = (int32_t)node->extensions[i].column;
    return pairs;
}

void matrix_build(Worker *worker, Node *node, const Steps *steps, Spans ends,
                  int32_t *item_to_column) {
    const Job *job = worker->job;
    Thread *thread = &worker->thread;
    assert(node->parent && !job->constrained);
    size_t column_count = matrix_assign_columns(job, node), max_cells = 1;
    Packer packer = {.long_rows =
                         PUSH(thread, LongRows,
                              job->item_index.max_row_length > MAX_FIELD_WIDTH ? ends.count : 0)};
    Spans suffixes = find_suffixes(node, ends, PUSH(thread, Span, ends.count + 1));
    for (const Span *suffix = suffixes.spans; suffix < suffixes.spans + suffixes.count; suffix++)
        max_cells +=
            steps_get_item_offset(steps, suffix->to) - steps_get_item_offset(steps, suffix->from);
    Row *rows =
        thread_reserve_scratch(thread, suffixes.count * sizeof(Row) + max_cells * sizeof(Cell));
    Cell *cells = (Cell *)(rows + suffixes.count);

    mark_columns(node, item_to_column, true);
    const Cell *end =
        steps->step
            ? collect_cells(thread, *steps, suffixes, steps_get_min_item(job, node), item_to_column,
                            rows, cells, true)
            : collect_cells(thread, (Steps){.first_step = steps->first_step, .item = steps->item},
                            suffixes, 0, item_to_column, rows, cells, false);
    mark_columns(node, item_to_column, false);
    allocate_rows(job, &packer, suffixes, rows);

    NodeBitmaps *bits = matrix_allocate(worker, node, &packer, column_count);
    bits->has_dropped_rows = !job->query.condense;
    const Matrix *matrix = bits->matrix;
    fill_rows(node, ends, suffixes, rows, cells);
    matrix_compute_last_bits(thread, matrix, column_count);
    if (matrix_should_bound_pairs(worker, node, matrix, suffixes.count, (size_t)(end - cells)))
        bits->column_pairs = bound_column_pairs(worker, node, column_count, suffixes, rows, cells);
    node->representation = matrix_get_representation(job->query.kernel);
}

static void allocate_sequence(const Job *job, int64_t sequence, Packer *packer,
                              BitPosition positions[2]) {
    size_t width = job->item_index.lengths[sequence];
    uint8_t views = job->item_index.views[sequence];
    packer_allocate_rows(
        packer, (size_t[]){views & FIRST_SIDE ? width : 0, views & SECOND_SIDE ? width : 0},
        positions);
}

/* Sets the bits of the row that begins at bit `start`. `item_to_column` is indexed by external item
 * ID. */
static void fill_row(const Job *job, const Matrix *matrix, const int32_t *item_to_column,
                     int64_t sequence, size_t start) {
    const Database db = job->database;
    const int32_t *to_internal_id = job->item_index.to_internal_id;
    Word *restrict words = matrix->columns;
    size_t length = matrix->zone[ZONES], width = job->item_index.lengths[sequence];
    bool backward = job->item_index.backward, is_one_step = job->query.item_step;
    TimeCompressor compressor = time_compressor_create(job);
    for (int64_t index = db.offsets[sequence], end = db.offsets[sequence + 1]; index < end;
         index++) {
        if (to_internal_id[db.item[index]] < 0)
            continue;
        size_t from = is_one_step ? 0
                                  : (size_t)time_compressor_add_run(&compressor, db.first[index],
                                                                    db.last[index]),
               step_count = (size_t)(db.last[index] - db.first[index] + 1);
        int32_t column = item_to_column[db.item[index]];
        if (column == NO_COLUMN)
            continue;
        from = start + (backward ? width - from - step_count : from);
        if (width > MAX_FIELD_WIDTH)
            set_bits(words + (size_t)column * length, from, from + step_count);
        else
            words[(size_t)column * length + from / 64] |= (((Word)1 << step_count) - 1)
                                                          << from % 64;
    }
}

typedef struct {
    const int32_t *item_to_column; /* per side and external item ID */
    Packer packers[];              /* per part: the state at its first sequence */
} RootLayout;

/* A Task that fills the rows of a part in the root's matrix. `context` is the RootLayout. */
static void fill_part_rows(Worker *worker, void *context, int part_index) {
    const Job *job = worker->job;
    const ItemIndex *item_index = &job->item_index;
    const NodeBitmaps *bits = job->root.occurrences;
    const RootLayout *layout = context;
    Packer packer = layout->packers[part_index];
    DatabasePart part = item_index->parts[part_index];
    for (int64_t sequence = part.from; sequence < part.to; sequence++) {
        thread_poll(&worker->thread);
        BitPosition positions[2];
        allocate_sequence(job, sequence, &packer, positions);
        size_t width = item_index->lengths[sequence];
        for (int side = 0; side < 2 && width; side++)
            if (item_index->views[sequence] >> side & 1) {
                size_t start = init_field(bits->matrix, positions[side], width);
                set_bits(bits->reach, start, start + width);
                fill_row(job, bits->matrix,
                         layout->item_to_column + side * job->database.item_count, sequence, start);
            }
    }
}

/* The row widths are known, so this runs the packer twice instead of collecting cells. */
void matrix_build_root(Worker *worker, Node *root) {
    const Job *job = worker->job;
    const Database *db = &job->database;
    const ItemIndex *item_index = &job->item_index;
    Thread *thread = &worker->thread;
    assert(job->query.gaps.max_span == UNBOUNDED);
    if (item_index->entry_count >= INT32_MAX)
        thread_fail(thread, OUT_OF_MEMORY);
    size_t column_count = matrix_assign_columns(job, root);
    int32_t *item_to_column = PUSH(thread, int32_t, 2 * db->item_count); /* per side */
    memset(item_to_column, NO_COLUMN, 2 * (size_t)db->item_count * sizeof(int32_t));
    for (const Extension *extension = root->extensions;
         extension < root->extensions + root->extension_count; extension++)
        for (int side = 0; side < (db->dual ? 2 : 1); side++)
            item_to_column[side * db->item_count +
                           item_index->to_external_id[extension->item ^ side]] =
                (int32_t)extension->column;
    Packer packer = {
        .long_rows = PUSH(thread, LongRows,
                          item_index->max_row_length > MAX_FIELD_WIDTH ? db->sequence_count : 0)};
    RootLayout *layout =
        stack_push(thread, sizeof(RootLayout) + sizeof(Packer) * (size_t)item_index->part_count);
    layout->item_to_column = item_to_column;
    for (int i = 0; i < item_index->part_count; i++) {
        /* Parts are filled concurrently, so they must not share a word. */
        for (int zone = 0; zone < ZONES; zone++)
            packer.bit[zone] = count_words(packer.bit[zone]) * 64;
        layout->packers[i] = packer;
        BitPosition positions[2];
        for (int64_t sequence = item_index->parts[i].from; sequence < item_index->parts[i].to;
             sequence++)
            allocate_sequence(job, sequence, &packer, positions);
    }
    const NodeBitmaps *bits = matrix_allocate(worker, root, &packer, column_count);
    thread_pool_run_tasks(worker, fill_part_rows, layout, item_index->part_count);
    matrix_compute_last_bits(thread, bits->matrix, column_count);
    root->representation = matrix_get_representation(job->query.kernel);
}
