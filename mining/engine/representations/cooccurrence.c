/* See cooccurrence.h. */
#include "cooccurrence.h"

#include <string.h>

bool cmap_is_applicable(const Worker *worker, const Node *node) {
    const Job *job = worker->job;
    const Query *query = &job->query;
    /* Until the top-k border has risen, most of the counted pairs would be discarded. */
    bool threshold_is_low = query->top < UNBOUNDED && !query->condense && !worker->kth_pattern;
    return !job->has_max_gap && !threshold_is_low && node->extension_count <= MAX_CMAP_EXTENSIONS &&
           node->item_count + 1 < query->max_items &&
           !(job->range_pool && range_is_narrow(job, node));
}

/* Returns the row of candidate_pairs for child `index`, or NULL if every pair is permitted. */
static inline const uint8_t *get_candidate_flags(const Node *node, int32_t index) {
    PairFlags pairs = node->cmap->candidate_pairs;
    return pairs.flags ? pairs.flags + (size_t)node->extensions[index].source_extension * pairs.size
                       : NULL;
}

static inline int32_t count_flagged(Candidates candidates, const uint8_t *flags,
                                    uint8_t extension_type) {
    if (!flags)
        return count_candidates(candidates);
    int32_t flag_sum = 0;
    for (int32_t i = candidates.from; i < candidates.to; i++)
        flag_sum += flags[candidates.node->extensions[i].source_extension] & extension_type;
    return flag_sum / extension_type;
}

int64_t cmap_count_candidates(const Job *job, const Node *node, int64_t limit) {
    int64_t count = 0;
    for (int32_t i = node->extension_count; i-- && count < limit;) {
        const uint8_t *flags = node->cmap ? get_candidate_flags(node, i) : NULL;
        count += count_flagged(get_i_candidates(job, node, i), flags, I_EXTENSION) +
                 count_flagged(get_s_candidates(job, node, i), flags, S_EXTENSION);
    }
    return count;
}

void cmap_create(Worker *worker, Node *node, PairFlags candidate_pairs) {
    size_t count = (size_t)node->extension_count, bytes = count * (sizeof(ExtensionList) + count);
    CooccurrenceMap *cmap = node->cmap =
        stack_push(&worker->thread, sizeof(CooccurrenceMap) + bytes);
    ExtensionList *child_extensions = memset(cmap + 1, 0, bytes);
    *cmap = (CooccurrenceMap){
        child_extensions, {(uint8_t *)(child_extensions + count), count}, candidate_pairs};
}

/* Appends the candidates flagged with `extension_type`, or all if `flags` is NULL. The loop is
 * branchless, so it may write one element past the new count. */
SPECIALIZED void append_candidates(ExtensionList *list, Candidates candidates, const uint8_t *flags,
                                   uint8_t extension_type, int32_t skipped_index) {
    const Extension *sources = candidates.node->extensions;
    Extension *first = list->extensions + list->count, *end = first;
    for (int32_t i = candidates.from; i < candidates.to; i++) {
        end->source_extension = i;
        end += (!flags || flags[sources[i].source_extension] & extension_type) &
               (extension_type == S_EXTENSION || i != skipped_index);
    }
    for (Extension *candidate = first; candidate < end; candidate++) {
        candidate->item = sources[candidate->source_extension].item;
        candidate->column = sources[candidate->source_extension].column;
    }
    list->count = (int32_t)(end - list->extensions);
}

/* Returns the candidates of child `index` that `flags` permits, on the worker's stack. */
SPECIALIZED ExtensionList list_candidates(Worker *worker, const Node *node, int32_t index,
                                          const uint8_t *flags) {
    Candidates i_candidates = get_i_candidates(worker->job, node, index),
               s_candidates = get_s_candidates(worker->job, node, index);
    ExtensionList list = {
        .extensions = PUSH(&worker->thread, Extension,
                           count_candidates(i_candidates) + count_candidates(s_candidates))};
    append_candidates(&list, i_candidates, flags, I_EXTENSION, index);
    list.i_extension_count = list.count;
    append_candidates(&list, s_candidates, flags, S_EXTENSION, index);
    return list;
}

void cmap_count(Worker *worker, Node *node, SupportFilter *filter_by_support) {
    PairFlags pairs = node->cmap->pairs;
    for (int32_t i = 0; i < node->extension_count; i++) {
        ExtensionList *list = &node->cmap->child_extensions[i];
        *list = list_candidates(worker, node, i, get_candidate_flags(node, i));
        /* The flags of a child that is not counted keep all its candidates. */
        bool is_skipped = list->count && !search_should_visit_child(worker, node, i);
        if (list->count && !is_skipped)
            filter_by_support(worker, node, i, list);
        uint8_t *restrict flags = pairs.flags + (size_t)i * pairs.size;
        for (int32_t j = 0; j < list->count; j++)
            flags[list->extensions[j].source_extension] |=
                j < list->i_extension_count ? I_EXTENSION : S_EXTENSION;
        stack_shrink(&worker->thread, list->extensions,
                     is_skipped ? 0 : sizeof(Extension) * (size_t)list->count);
        if (is_skipped)
            list->count = UNCOUNTED;
    }
}

void cmap_extend(Worker *worker, Node *child, SupportFilter *filter_by_support) {
    const CooccurrenceMap *cmap = child->parent->cmap;
    ExtensionList list;
    if (cmap && cmap->child_extensions[child->index].count != UNCOUNTED) {
        list = cmap->child_extensions[child->index];
    } else {
        list = list_candidates(worker, child->parent, child->index, NULL);
        if (list.count)
            filter_by_support(worker, child->parent, child->index, &list);
        stack_shrink(&worker->thread, list.extensions, sizeof(Extension) * (size_t)list.count);
    }
    child->extensions = list.extensions;
    child->i_extension_count = list.i_extension_count;
    child->extension_count = list.count;
}
