/* The database with its runs expanded into steps, as projections read it.
 *
 *   sequence s   has steps    first_step[s] .. first_step[s + 1]
 *   step t       has items    item[first_item[t] .. first_item[t + 1]], unordered
 *                             (descending with Query.item_step, where a row is a single step)
 *
 * Only relevant items are kept, and steps are in the direction of pattern growth. The two rows of a
 * sequence share its steps: the odd row reads item ^ 1.
 */
#pragma once

#include "../search/search.h"

typedef struct {
    uint32_t *first_step;
    uint32_t *first_item; /* NULL if every step t consists of item[t] alone */
    int32_t *item;
    uint32_t *step; /* per element of `item`; NULL if first_item is NULL */
    int64_t *time;  /* per step, from 0 in each sequence; NULL unless job->constrained */
} Steps;

/* The steps [from, to) of a row. */
typedef struct {
    uint32_t row, from, to;
    union {
        uint32_t origin; /* with Steps.time: the first step of the latest match that reaches them */
        uint32_t row_end; /* otherwise: steps_get_row_end, which would miss the cache */
    };
} Span;

typedef struct {
    Span *spans;
    size_t count;
} Spans;

/* Returns the expanded database, allocated on the worker's stack. */
const Steps *steps_build(Worker *worker);

static inline uint32_t steps_get_row_end(const Steps *steps, uint32_t row) {
    return steps->first_step[row / 2 + 1];
}

static inline uint32_t steps_get_item_offset(const Steps *steps, uint32_t step) {
    return steps->first_item ? steps->first_item[step] : step;
}

/* Returns the smallest item that can extend `node`. Where items are in descending order, a scan can
 * stop at the first smaller one. */
static inline int32_t steps_get_min_item(const Job *job, const Node *node) {
    return job->query.item_step && !job->query.condense && node->parent ? node->item & ~1 : 0;
}

static inline uint32_t steps_get_step(const Steps *steps, uint32_t index) {
    return steps->step ? steps->step[index] : index;
}

/* The elements [from, to) of Steps.item. */
typedef struct {
    size_t from, to;
} ItemRange;

/* Returns the items of span `index`, and prefetches those of a later span. A nonzero `min_item`
 * ends the range at the first smaller item. Set `prefetch_steps` if Steps.step will be read. */
SPECIALIZED ItemRange steps_get_items(const Steps *steps, Spans spans, size_t index,
                                      int32_t min_item, bool prefetch_steps) {
    enum { SPAN_DISTANCE = 8, LINE_ITEMS = 16 };
    if (index + 2 * SPAN_DISTANCE < spans.count) {
        const Span *later = &spans.spans[index + SPAN_DISTANCE];
        uint32_t offset = steps_get_item_offset(steps, later->from);
        __builtin_prefetch(steps->item + offset);
        __builtin_prefetch(steps->item + offset + LINE_ITEMS - 1);
        if (steps->first_item) {
            __builtin_prefetch(steps->first_item + later[SPAN_DISTANCE].from);
            __builtin_prefetch(steps->first_item + later[SPAN_DISTANCE].to);
        }
        if (prefetch_steps && steps->step) {
            __builtin_prefetch(steps->step + offset);
            __builtin_prefetch(steps->step + offset + LINE_ITEMS - 1);
        }
    }
    Span span = spans.spans[index];
    assert(span.from < span.to && span.to <= steps_get_row_end(steps, span.row));
    size_t from = steps_get_item_offset(steps, span.from),
           to = steps_get_item_offset(steps, span.to), end = from;
    for (; min_item && end < to && steps->item[end] >= min_item; end++) {}
    return (ItemRange){from, min_item ? end : to};
}

/* The items of several spans in one flat list, flipped for odd rows. Spans are short, and
 * selecting from a flat list avoids a mispredicted branch for each. */
typedef struct {
    const Span *spans;
    uint32_t count;
    int32_t *item;
    uint8_t *span;           /* per entry: its index in `spans` */
    uint32_t *index_offsets; /* per span: index in Steps.item minus entry index */
} Entries;

/* Consumes a cache-sized batch of spans from `remaining` and returns their entries, allocated on
 * the thread's stack. A nonzero `min_item` ends each span at the first smaller item. */
Entries steps_gather(Thread *thread, const Steps *steps, Spans *remaining, int32_t min_item);

/* Returns the step that contains entry `index`. */
static inline uint32_t entries_get_step(const Steps *steps, const Entries *entries,
                                        uint32_t index) {
    return steps_get_step(steps, index + entries->index_offsets[entries->span[index]]);
}
