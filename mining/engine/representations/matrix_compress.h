/* Bit compression of the short rows of a matrix, one vector at a time. Included by matrix_kernel.h.
 *
 * The bits to keep are the same in every column, so their moves are planned once. Each lane packs
 * its own partial word, and emits it when the next field does not fit:
 *
 *   old word       . a a G . . . G b . b G      the bits to keep, with their guards
 *   compressed     a a G b b G                  by shifts of 1, 2, 4, 8, 16 and 32, or bits_extract
 *   partial word   x x x x x x G a a G . .      the fields that fit are appended
 *   next word      b b G
 */

enum { LANES = sizeof(Vector) / sizeof(Word), SHIFT_STAGES = 6 };
enum { PREFETCH_WORDS = 32 }; /* prefetch distance when many columns are read in parallel */

typedef Vector AliasedVector __attribute__((may_alias));
#define VECTOR_AT(words, word_index) (*(AliasedVector *)((words) + (word_index)))
/* Per field of a word or vector: the guard bit if the field is nonzero; the bits after its lowest
 * set bit. */
#define NOT_EMPTY(x, guards) (~((guards) - (x)) & (guards))
#define AFTER_FIRST(x, guards) (((x) ^ ((guards) - (x))) & ~(guards))

static inline Vector vector_count_bits(Vector bits) { return vector_count_masked(bits, bits); }

#ifndef HAS_VECTOR_PREFIX_XOR
/* Per lane: each bit is the XOR of the bits up to and including it. */
static inline Vector vector_compute_prefix_xor(Vector bits) {
    for (int step = 0; step < SHIFT_STAGES; step++)
        bits ^= bits << (1 << step);
    return bits;
}
#endif

/* Returns all bits of the fields whose guard is in `selected_guards`. */
static inline Vector expand_guards_to_fields(Vector selected_guards, Vector guards) {
    Vector non_guards = ~guards;
    for (int step = 0; step < SHIFT_STAGES; step++) {
        selected_guards |= selected_guards >> (1 << step) & non_guards;
        non_guards &= non_guards >> (1 << step);
    }
    return selected_guards;
}

/* The plan for compressing one vector of every column. */
typedef struct {
    Word keep_mask[LANES];            /* used with bits_extract */
    Vector stage_masks[SHIFT_STAGES]; /* used otherwise: the destination bits of each shift */
    Vector current_mask, carry_mask;  /* bits filled in the partial word and in the next word */
    /* Byte 0: bits already used in the partial word. Byte 1: bits that fit. Bit 63: the word is
     * full. */
    Vector sizes;
} CompressionPlan;

/* Planning is one long dependency chain, so several plans are interleaved. */
enum { INTERLEAVED_PLANS = 4 };

/* The state of packing rows into one zone. */
typedef struct {
    Vector keep_mask[INTERLEAVED_PLANS],
        guards[INTERLEAVED_PLANS]; /* inputs of the pending plans */
    Vector used;                   /* occupied bits of each partial word */
    CompressionPlan *plans;
    size_t count, full_words;
    bool uses_pext;
} ZonePacker;

/* Returns whether to use PEXT per word, which is faster than shifting four lanes but slower than
 * shifting eight. */
static inline bool should_use_pext(const Job *job) {
    return LANES == 4 && job->query.kernel == AVX2_PEXT;
}

static inline Vector extract_lanes(const Word *bits, const Word *keep_mask) {
    Word packed __attribute__((vector_size(sizeof(Vector)))) = {bits_extract(*bits, *keep_mask)};
    for (int lane = 1; lane < LANES; lane++)
        packed[lane] = bits_extract(bits[lane], keep_mask[lane]);
    return (Vector)packed;
}

static inline Vector apply_shift_stage(Vector bits, Vector stage_masks, int stage) {
    return bits ^ ((bits ^ bits >> (1 << stage)) & stage_masks);
}

static inline void plan_word_packing(ZonePacker *packer, CompressionPlan *plan, Vector keep_mask,
                                     Vector guards) {
    Vector used = packer->used, start = vector_count_bits(used);
    Vector filled = vector_fill_to_highest_bit((guards & keep_mask) << (start & 63) | used);
    Vector fitting_count = vector_count_bits(filled ^ used) & 63;
    Vector is_full = -((start + vector_count_bits(keep_mask) + 63) >> 7);
    plan->current_mask = filled ^ used;
    plan->carry_mask = keep_mask >> fitting_count & is_full;
    plan->sizes = start | fitting_count << 8 | is_full << 63;
    packer->used = plan->carry_mask | (filled & ~is_full);
    packer->full_words += (size_t)__builtin_popcount(vector_get_sign_bits(is_full));
}

/* Computes the pending plans by parallel-suffix compression: a kept bit moves down by the number of
 * dropped bits below it, one binary digit per stage, least significant first. */
static void plan_pending_shifts(ZonePacker *packer) {
    CompressionPlan *plans = packer->plans + packer->count - INTERLEAVED_PLANS;
    Vector keep_mask[INTERLEAVED_PLANS], guards[INTERLEAVED_PLANS], dropped[INTERLEAVED_PLANS],
        parity[INTERLEAVED_PLANS];
    for (int i = 0; i < INTERLEAVED_PLANS; i++)
        keep_mask[i] = packer->keep_mask[i], guards[i] = packer->guards[i],
        dropped[i] = ~keep_mask[i] << 1;
#pragma GCC unroll 6
    for (int stage = 0; stage < SHIFT_STAGES; stage++) {
        for (int i = 0; i < INTERLEAVED_PLANS; i++)
            parity[i] = vector_compute_prefix_xor(dropped[i]);
        for (int i = 0; i < INTERLEAVED_PLANS; i++) {
            Vector stage_masks = plans[i].stage_masks[stage] =
                (keep_mask[i] & parity[i]) >> (1 << stage);
            keep_mask[i] = (keep_mask[i] & ~parity[i]) | stage_masks;
            guards[i] = apply_shift_stage(guards[i], stage_masks, stage);
            dropped[i] &= ~parity[i];
        }
    }
    for (int i = 0; i < INTERLEAVED_PLANS; i++)
        plan_word_packing(packer, &plans[i], keep_mask[i], guards[i]);
}

static inline void plan_compression(ZonePacker *packer, Vector keep_mask, Vector guards) {
    if (packer->uses_pext) {
        CompressionPlan *plan = &packer->plans[packer->count++];
        Word guard_words[LANES];
        memcpy(plan->keep_mask, &keep_mask, sizeof keep_mask);
        memcpy(guard_words, &guards, sizeof guards);
        plan_word_packing(packer, plan, extract_lanes(plan->keep_mask, plan->keep_mask),
                          extract_lanes(guard_words, plan->keep_mask));
        return;
    }
    packer->keep_mask[packer->count % INTERLEAVED_PLANS] = keep_mask;
    packer->guards[packer->count % INTERLEAVED_PLANS] = guards;
    if (++packer->count % INTERLEAVED_PLANS == 0)
        plan_pending_shifts(packer);
}

/* Completes the pending plans, padding with up to INTERLEAVED_PLANS - 1 empty ones. Returns the
 * number of words that the zone needs. */
static size_t finish_plans(ZonePacker *packer) {
    while (packer->count % INTERLEAVED_PLANS && !packer->uses_pext)
        plan_compression(packer, (Vector){0}, (Vector){0});
    return vector_sum(vector_count_bits(packer->used)) ? packer->full_words + LANES : 0;
}

/* The source, destination and partial word of a column that is being copied. */
typedef struct {
    Vector partial_word;
    const Word *from;
    Word *to;
} ColumnCopy;

/* Compresses one vector of every column. Returns the number of completed words. */
SPECIALIZED size_t compress_vector(const CompressionPlan *plan, ColumnCopy *copies, size_t count,
                                   size_t from, size_t to, bool uses_pext) {
    const CompressionPlan local_plan = *plan;
    Vector start = local_plan.sizes & 63, fitting_count = local_plan.sizes >> 8 & 63,
           not_full_mask = (local_plan.sizes >> 63) - 1;
    unsigned full_lanes = vector_get_sign_bits(local_plan.sizes);
    for (ColumnCopy *copy = copies; copy < copies + count; copy++) {
        __builtin_prefetch(copy->from + from + PREFETCH_WORDS);
        Vector bits = VECTOR_AT(copy->from, from);
        if (uses_pext)
            bits = extract_lanes(copy->from + from, plan->keep_mask);
        else
            for (int stage = 0; stage < SHIFT_STAGES; stage++)
                bits = apply_shift_stage(bits, local_plan.stage_masks[stage], stage);
        Vector word = copy->partial_word | (bits << start & local_plan.current_mask),
               completed_words = vector_compress_lanes(word, full_lanes);
        copy->partial_word =
            (word & not_full_mask) | (bits >> fitting_count & local_plan.carry_mask);
        memcpy(copy->to + to, &completed_words, sizeof(Vector));
    }
    return (size_t)__builtin_popcount(full_lanes);
}

/* Compresses words [from, end) of every column into the words starting at `to`. Returns the index
 * at which the partial words belong. */
static size_t compress_words(Worker *worker, const CompressionPlan *plan, ColumnCopy *copies,
                             size_t count, size_t from, size_t end, size_t to) {
    for (bool uses_pext = should_use_pext(worker->job); from < end; from += LANES, plan++) {
        thread_poll(&worker->thread);
        to += uses_pext ? compress_vector(plan, copies, count, from, to, true)
                        : compress_vector(plan, copies, count, from, to, false);
    }
    return to;
}

static void flush_partial_words(ColumnCopy *copies, size_t count, size_t to) {
    for (ColumnCopy *copy = copies; copy < copies + count; copy++) {
        memcpy(copy->to + to, &copy->partial_word, sizeof(Vector));
        copy->partial_word = (Vector){0};
    }
}
