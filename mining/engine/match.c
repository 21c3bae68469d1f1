/* Matches given patterns against every row, for scoring.
 *
 * The runs of a row are linked by item. The times that contain all items of a pattern step form
 * intervals, and the earliest match is found by propagating lower bounds on the step times:
 *
 *   forward:   a step is at least min_gap after the previous one, at a time that has its items
 *   backward:  a step is at most max_gap before the next; the first, max_span before the last
 *
 * The bounds only increase, so the iteration terminates, at the match whose every step is earliest.
 */
#include "engine.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Database *db;
    Gaps gaps;
    int64_t *head;       /* per item: its first run in this sequence; below `start` if absent */
    int64_t *next;       /* per run of this sequence: the item's next run, or -1 */
    int64_t start;       /* index of this sequence's first run */
    int64_t *run, *time; /* current run per token, and lower bound per step */
} Matcher;

/* Advances *time to the earliest time that contains the items of tokens [from, to). Returns false
 * if there is none. */
static bool advance_step(Matcher *matcher, int64_t from, int64_t to, int64_t *time) {
    for (int64_t index = from, matched_count = 0; matched_count < to - from;
         index = index + 1 < to ? index + 1 : from) {
        int64_t run = matcher->run[index];
        while (run >= 0 && matcher->db->last[run] < *time)
            run = matcher->next[run - matcher->start];
        if (run < 0)
            return false;
        matcher->run[index] = run;
        matched_count = matcher->db->first[run] > *time ? 1 : matched_count + 1;
        *time = max_i64(*time, matcher->db->first[run]);
    }
    return true;
}

/* Returns the pattern's step count and writes the step times to matcher->time, or returns 0 if the
 * row does not contain the pattern. */
static int64_t find_earliest_match(Matcher *matcher, const uint32_t *tokens, int64_t length,
                                   bool flipped) {
    int64_t step_count = 0;
    for (int64_t index = 0; index < length; index++) {
        int64_t item = tokens[index] & ~SAME_STEP;
        if ((matcher->run[index] = matcher->head[flipped ? matcher->db->dual[item] : item]) <
            matcher->start)
            return 0;
        matcher->time[step_count] = -UNBOUNDED;
        step_count += !(tokens[index] & SAME_STEP);
    }
    bool is_bounded = matcher->gaps.max_gap < UNBOUNDED || matcher->gaps.max_span < UNBOUNDED;
    for (bool has_changed = true; has_changed;) {
        for (int64_t step = 0, from = 0, to; step < step_count; step++, from = to) {
            for (to = from + 1; to < length && tokens[to] & SAME_STEP; to++) {}
            if (step)
                matcher->time[step] =
                    max_i64(matcher->time[step], matcher->time[step - 1] + matcher->gaps.min_gap);
            if (!advance_step(matcher, from, to, &matcher->time[step]))
                return 0;
        }
        has_changed = false;
        for (int64_t step = step_count - 1; is_bounded && step--;) {
            int64_t bound = matcher->gaps.max_gap < UNBOUNDED
                                ? matcher->time[step + 1] - matcher->gaps.max_gap
                                : -UNBOUNDED;
            if (!step && matcher->gaps.max_span < UNBOUNDED)
                bound = max_i64(bound, matcher->time[step_count - 1] - matcher->gaps.max_span);
            has_changed |= bound > matcher->time[step];
            matcher->time[step] = max_i64(matcher->time[step], bound);
        }
        if (has_changed && (matcher->gaps.max_gap < matcher->gaps.min_gap ||
                            matcher->gaps.max_span / matcher->gaps.min_gap < step_count - 1))
            return 0;
    }
    return step_count;
}

static uint8_t get_side_flags(const Database *db, int64_t sequence) {
    return !db->dual ? FIRST_SIDE : db->views ? db->views[sequence] : FIRST_SIDE | SECOND_SIDE;
}

/* Matches all patterns against one sequence. The outputs are those of match_patterns. */
static void match_sequence(Matcher *matcher, int64_t sequence, const Patterns *patterns,
                           uint8_t *match_flags, int64_t *times) {
    const Database *db = matcher->db;
    matcher->start = db->offsets[sequence];
    for (int64_t run = db->offsets[sequence + 1]; run-- > matcher->start;) {
        int64_t *head = &matcher->head[db->item[run]];
        matcher->next[run - matcher->start] = *head >= matcher->start ? *head : -1;
        *head = run;
    }
    uint8_t views = get_side_flags(db, sequence);
    for (int64_t pattern_index = 0; pattern_index < patterns->count; pattern_index++) {
        int64_t start = patterns->offsets[pattern_index],
                length = patterns->offsets[pattern_index + 1] - start;
        uint8_t sides = 0;
        for (int side = 0; side < 2; side++) {
            int64_t step_count =
                views >> side & 1
                    ? find_earliest_match(matcher, patterns->tokens + start, length, side)
                    : 0;
            sides |= (uint8_t)((step_count > 0) << side);
            if (times)
                memcpy(times + (sequence * 2 + side) * patterns->offsets[patterns->count] + start,
                       matcher->time, (size_t)step_count * sizeof(int64_t));
        }
        match_flags[sequence * patterns->count + pattern_index] = sides;
    }
}

/* Sequences are matched in blocks, with one lane (bit) for each. An intersection of the items' lane
 * masks gives the sequences that can contain a pattern. Without gap constraints, a short sequence
 * is then one 64-bit word per item, with one bit per step. */
enum { LANES = 64 };

typedef struct {
    int32_t *item_to_column; /* 0, an unused column, for items that occur in no pattern */
    uint64_t *lanes;         /* per column: the lanes that have its item */
    uint64_t *words;         /* per column and lane; stale unless the lane is in `lanes` */
    size_t count;
} BitmapTable;

/* Assigns a column to each item of `patterns` and to its dual. Returns false if allocation
 * fails. */
static bool table_init(BitmapTable *table, const Database *db, const Patterns *patterns) {
    *table = (BitmapTable){calloc((size_t)db->item_count + 1, sizeof(int32_t)), NULL, NULL, 1};
    for (int64_t index = 0; table->item_to_column && index < patterns->offsets[patterns->count];
         index++) {
        int32_t item = (int32_t)(patterns->tokens[index] & ~SAME_STEP);
        for (int side = 0; side < 2; side++, item = db->dual ? db->dual[item] : item)
            if (!table->item_to_column[item])
                table->item_to_column[item] = (int32_t)table->count++;
    }
    table->lanes = calloc(table->count * (1 + LANES), sizeof(uint64_t));
    table->words = table->lanes ? table->lanes + table->count : NULL;
    return table->item_to_column && table->lanes;
}

/* Adds the steps `bits` to the word of `column` in `lane`. */
static inline void table_add_steps(BitmapTable *table, int64_t column, int lane, uint64_t bits) {
    uint64_t *word = &table->words[column * LANES + lane], lanes = table->lanes[column];
    *word = (*word & -(lanes >> lane & 1)) | bits;
    table->lanes[column] = lanes | UINT64_C(1) << lane;
}

/* Records only which items `lane` has. */
static void fill_presence(BitmapTable *table, const Database *db, int64_t sequence, int lane) {
    for (int64_t run = db->offsets[sequence], end = db->offsets[sequence + 1]; run < end; run++) {
        int32_t column = table->item_to_column[db->item[run]];
        if (column)
            table->lanes[column] |= UINT64_C(1) << lane;
    }
}

/* Fills `lane` with one bit per unit of time. Returns whether the sequence fits in a word. */
static bool fill_by_time(BitmapTable *table, const Database *db, int64_t sequence, int lane) {
    int64_t start = db->offsets[sequence], end = db->offsets[sequence + 1];
    for (int64_t run = end; run-- > start;)
        if (db->last[run] - db->first[start] >= 64)
            return false;
    for (int64_t run = start; run < end; run++)
        table_add_steps(table, table->item_to_column[db->item[run]], lane,
                        (UINT64_C(2) << (db->last[run] - db->first[start])) -
                            (UINT64_C(1) << (db->first[run] - db->first[start])));
    return true;
}

/* Fills `lane` with one bit per distinct time of a pattern item. Returns false if there are more
 * than 64 such times, or if a run is longer than one time unit. */
static bool fill_by_rank(BitmapTable *table, const Database *db, int64_t sequence, int lane) {
    uint64_t bit = 0;
    for (int64_t run = db->offsets[sequence], time = 0; run < db->offsets[sequence + 1]; run++) {
        int32_t column = table->item_to_column[db->item[run]];
        if (!column)
            continue;
        if (!bit || db->first[run] != time)
            bit = bit ? bit << 1 : 1;
        if (!bit || db->last[run] != db->first[run])
            return false;
        time = db->first[run];
        table_add_steps(table, column, lane, bit);
    }
    return true;
}

/* Returns those of `lanes` that have every item of the `length` tokens, which are flipped if `dual`
 * is not NULL. Writes each token's offset in table->words to `word_offsets`. */
static inline uint64_t table_intersect(const BitmapTable *table, const int32_t *dual,
                                       const uint32_t *tokens, int64_t length, uint64_t lanes,
                                       int64_t *word_offsets) {
    for (int64_t index = 0; index < length; index++) {
        int32_t item = (int32_t)(tokens[index] & ~SAME_STEP);
        int64_t column = table->item_to_column[dual ? dual[item] : item];
        lanes &= table->lanes[column];
        word_offsets[index] = column * LANES;
    }
    return lanes;
}

/* Returns whether the lane whose first word is `words` contains the `length` tokens in order. */
static inline bool contains_in_order(const uint64_t *words, const int64_t *word_offsets,
                                     const uint32_t *tokens, int64_t length) {
    uint64_t ends = words[word_offsets[0]];
    for (int64_t index = 1; index < length; index++) {
        if (!(tokens[index] & SAME_STEP))
            ends ^= -ends; /* all bits above the lowest set bit */
        ends &= words[word_offsets[index]];
    }
    return ends;
}

/* Matches all patterns against up to LANES sequences from `start`. A sequence falls back to
 * match_sequence if it does not fit in a word, or if `times` or gap constraints are given. */
static void match_block(Matcher *matcher, BitmapTable *table, int64_t start,
                        const Patterns *patterns, uint8_t *match_flags, int64_t *times) {
    const Database *db = matcher->db;
    Gaps gaps = matcher->gaps;
    bool has_words =
        !times && gaps.min_gap == 1 && min_i64(gaps.max_gap, gaps.max_span) >= UNBOUNDED;
    int lane_count = (int)min_i64(LANES, db->sequence_count - start);
    int64_t count = patterns->count;
    uint8_t *block_flags = match_flags + start * count;
    uint64_t word_lanes = 0, fallback_lanes = 0, side_lanes[2] = {0, 0};
    memset(block_flags, 0, (size_t)(lane_count * count));
    memset(table->lanes, 0, table->count * sizeof(uint64_t));
    for (int lane = 0; lane < lane_count; lane++) {
        if (has_words && (fill_by_time(table, db, start + lane, lane) ||
                          fill_by_rank(table, db, start + lane, lane)))
            word_lanes |= UINT64_C(1) << lane;
        else
            fill_presence(table, db, start + lane, lane);
        for (int side = 0; side < 2; side++)
            side_lanes[side] |= (uint64_t)(get_side_flags(db, start + lane) >> side & 1) << lane;
    }
    for (int64_t pattern_index = 0; pattern_index < count; pattern_index++) {
        const uint32_t *tokens = patterns->tokens + patterns->offsets[pattern_index];
        int64_t length = patterns->offsets[pattern_index + 1] - patterns->offsets[pattern_index];
        for (int side = 0; side < 2; side++) {
            uint64_t lanes = table_intersect(table, side ? db->dual : NULL, tokens, length,
                                             side_lanes[side], matcher->run);
            fallback_lanes |= lanes & ~word_lanes;
            for (lanes &= word_lanes; lanes; lanes &= lanes - 1) {
                int lane = __builtin_ctzll(lanes);
                bool is_match =
                    contains_in_order(table->words + lane, matcher->run, tokens, length);
                block_flags[lane * count + pattern_index] |= (uint8_t)(is_match << side);
            }
        }
    }
    for (; fallback_lanes; fallback_lanes &= fallback_lanes - 1)
        match_sequence(matcher, start + __builtin_ctzll(fallback_lanes), patterns, match_flags,
                       times);
}

bool match_patterns(const Database *db, const Patterns *patterns, Gaps gaps, uint8_t *match_flags,
                    int64_t *times) {
    int64_t max_row_length = 0, max_pattern_length = 0;
    for (int64_t sequence = 0; sequence < db->sequence_count; sequence++)
        max_row_length = max_i64(max_row_length, db->offsets[sequence + 1] - db->offsets[sequence]);
    for (int64_t pattern_index = 0; pattern_index < patterns->count; pattern_index++)
        max_pattern_length = max_i64(max_pattern_length, patterns->offsets[pattern_index + 1] -
                                                             patterns->offsets[pattern_index]);
    int64_t *memory = malloc(
        (size_t)(db->item_count + max_row_length + 2 * max_pattern_length + 2) * sizeof(int64_t));
    BitmapTable table;
    bool has_memory = table_init(&table, db, patterns) && memory;
    if (has_memory) {
        Matcher matcher = {.db = db, .gaps = gaps, .next = memory + db->item_count};
        matcher.head = memset(memory, -1, (size_t)db->item_count * sizeof(int64_t));
        matcher.run = matcher.next + max_row_length;
        matcher.time = matcher.run + max_pattern_length;
        for (int64_t sequence = 0; sequence < db->sequence_count; sequence += LANES)
            match_block(&matcher, &table, sequence, patterns, match_flags, times);
    }
    free(table.lanes);
    free(table.item_to_column);
    free(memory);
    return has_memory;
}
