/* Distribution of the search among shards.
 *
 * Every pattern has a search key, which increases in traversal order. The root has the whole key
 * range, and each node divides its range equally among its children:
 *
 *   root  [..........................................)
 *         [ c ...........)[ b ..........)[ a ........)
 *         [ cc )[ cb )[ca)
 *
 * Any part of the search, at any depth, is therefore a key range with the same meaning on every
 * machine. A shard visits the nodes that overlap its range and reports those whose key is in it. It
 * can give away a suffix of its range while running, which splits a large subtree. Both shards then
 * evaluate the ancestors of the split point, so the split is as close to the root as possible.
 */
#include "search.h"

SearchRange range_compute_child(const Node *parent, int32_t index) {
    int64_t width = (parent->key_range.to - parent->key_range.from) / parent->extension_count;
    int64_t from = parent->key_range.from + (parent->extension_count - 1 - index) * width;
    return (SearchRange){from, from + max_i64(width, 1)};
}

/* Copies the sibling ranges of `node` and its ancestors to job->path, because the nodes may be
 * released before a split. */
static void record_path(Job *job, const Node *node) {
    job->path_length = (int32_t)min_i64(node->item_count, MAX_SPLIT_DEPTH);
    for (; node->parent; node = node->parent) {
        int64_t width = node->key_range.to - node->key_range.from;
        if (node->item_count <= MAX_SPLIT_DEPTH)
            job->path[node->item_count - 1] = (SiblingRanges){
                node->key_range.to, width, width > 1 ? node->index : 0, node->parent->entry_tick};
    }
}

bool range_is_narrow(const Job *job, const Node *node) {
    return job->initial_range_width / 2 <
           (node->key_range.to - node->key_range.from) / node->extension_count;
}

bool range_enter_node(Job *job, Node *node) {
    node->entry_tick = job->ticks;
    SearchRange key_range = node->key_range;
    if (key_range.to <= job->range.from)
        return false;
    /* Only a thread that passes max_visited_key takes the lock. */
    if (key_range.to - 1 <= atomic_load_explicit(&job->max_visited_key, memory_order_relaxed))
        return true;
    pthread_mutex_lock(&job->thread_pool.lock);
    bool overlaps = key_range.from < job->range.to;
    if (overlaps && key_range.to > job->max_visited_key) {
        atomic_store_explicit(&job->max_visited_key, max_i64(job->max_visited_key, key_range.from),
                              memory_order_relaxed);
        record_path(job, node);
    }
    pthread_mutex_unlock(&job->thread_pool.lock);
    return overlaps;
}

SearchRange range_split(Job *job) {
    pthread_mutex_lock(&job->thread_pool.lock);
    SearchRange suffix = {job->range.to, job->range.to};
    for (int32_t depth = 0; depth < job->path_length && suffix.from == suffix.to; depth++) {
        SiblingRanges siblings = job->path[depth];
        int64_t overlap_count = min_i64(
            siblings.count, (suffix.to - siblings.from + siblings.width - 1) / siblings.width);
        if (overlap_count > 0 &&
            job->ticks - siblings.parent_entry_tick >= job->min_split_age_ticks)
            suffix.from = siblings.from + overlap_count / 2 * siblings.width;
    }
    assert(suffix.from == suffix.to || suffix.from > job->max_visited_key);
    job->range.to = suffix.from;
    pthread_mutex_unlock(&job->thread_pool.lock);
    return suffix;
}
