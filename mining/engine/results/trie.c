/* A pattern traverses the trie paths that it contains, matching each token greedily:
 *
 *   a (b c) d  visits   a - b - +c      and      b - d      but not      a - e
 *
 * A node's children are contiguous and sorted by token. The `required_items` signature rejects most
 * of them.
 */
#include "trie.h"

struct TrieNode {
    uint64_t required_items; /* signature of the items in every pattern suffix from this node */
    uint32_t token;
    uint32_t min_length;   /* of the patterns through this node */
    uint32_t first, count; /* index range of the children */
};

/* A trie node, and the index after the token of the superpattern that matched it. */
struct TrieVisit {
    uint32_t node, depth, token_index;
};

/* Above BINARY_SEARCH_RATIO children per remaining token, searching for each token is faster than
 * scanning the children. */
enum { BINARY_SEARCH_RATIO = 8, PREFETCH_DISTANCE = 8 };

static uint32_t token_get_item(uint32_t token) { return token & ~SAME_STEP; }
static uint64_t token_get_signature(uint32_t token) { return UINT64_C(1) << token % 64; }

static uint32_t count_common_prefix(const Pattern *a, const Pattern *b) {
    uint32_t index = 0;
    while (index < a->length && index < b->length && a->tokens[index] == b->tokens[index])
        index++;
    return index;
}

static void summarize_node(const Trie *trie, uint32_t index) {
    TrieNode *node = &trie->nodes[index];
    uint64_t descendant_items = trie->terminal_patterns[index] ? 0 : UINT64_MAX;
    node->min_length = trie->terminal_patterns[index] ? node->min_length : UINT32_MAX;
    for (uint32_t i = node->first; i < node->first + node->count; i++) {
        descendant_items &= trie->nodes[i].required_items;
        node->min_length = (uint32_t)min_i64(node->min_length, trie->nodes[i].min_length);
    }
    node->required_items = descendant_items | token_get_signature(node->token);
}

Trie trie_build(Thread *thread, const SortEntry *entries, size_t count, uint32_t max_length) {
    uint32_t *prefix_lengths = PUSH(thread, uint32_t, count);
    size_t *next =
        PUSH_ZEROS(thread, size_t, (size_t)max_length + 3); /* next free node per depth */
    for (size_t i = 0; i < count; i++) {
        thread_poll(thread);
        __builtin_prefetch(
            entries[i + PREFETCH_DISTANCE < count ? i + PREFETCH_DISTANCE : i].pattern);
        prefix_lengths[i] = i ? count_common_prefix(entries[i - 1].pattern, entries[i].pattern) : 0;
        for (uint32_t index = prefix_lengths[i]; index < entries[i].pattern->length; index++)
            next[index + 2]++;
    }
    next[0] = next[1] = 1;
    for (uint32_t depth = 2; depth < max_length + 3; depth++)
        next[depth] += next[depth - 1];
    size_t node_count = next[max_length + 2];
    if (node_count >= UINT32_MAX)
        thread_fail(thread, OUT_OF_MEMORY);
    Trie trie = {
        PUSH(thread, TrieNode, node_count), PUSH_ZEROS(thread, const Pattern *, node_count),
        PUSH(thread, TrieVisit, node_count), PUSH(thread, uint32_t, (size_t)max_length + 1),
        PUSH(thread, uint64_t, (size_t)max_length + 1)};
    trie.nodes[0] = (TrieNode){.first = 1};
    for (size_t i = 0; i < count; i++) {
        thread_poll(thread);
        __builtin_prefetch(
            entries[i + PREFETCH_DISTANCE < count ? i + PREFETCH_DISTANCE : i].pattern);
        const Pattern *pattern = entries[i].pattern;
        assert(prefix_lengths[i] < pattern->length);
        for (uint32_t index = prefix_lengths[i]; index < pattern->length; index++) {
            trie.nodes[next[index] - 1].count++;
            trie.nodes[next[index + 1]++] = (TrieNode){.token = pattern->tokens[index],
                                                       .min_length = index + 1,
                                                       .first = (uint32_t)next[index + 2]};
        }
        trie.terminal_patterns[next[pattern->length] - 1] = pattern;
    }
    while (node_count--)
        summarize_node(&trie, (uint32_t)node_count);
    return trie;
}

static uint32_t find_step_end(const Pattern *pattern, uint32_t index) {
    while (index < pattern->length && pattern->tokens[index] & SAME_STEP)
        index++;
    return index;
}

/* Returns the index after the first token in [from, to) that has the item of `token`, or 0 if there
 * is none. */
static uint32_t find_item(const Pattern *superpattern, uint32_t token, uint32_t from, uint32_t to) {
    while (from < to)
        if (token_get_item(superpattern->tokens[from++]) == token_get_item(token))
            return from;
    return 0;
}

/* Like find_item, for the whole step that ends with *last: searches from `index` for the first step
 * of `superpattern` that contains it. */
static uint32_t find_step(const Pattern *superpattern, const uint32_t *last, uint32_t index) {
    while ((index = find_item(superpattern, *last, index, superpattern->length))) {
        const uint32_t *expected = last;
        for (uint32_t previous = index - 1;
             *expected & SAME_STEP && superpattern->tokens[previous] & SAME_STEP;)
            expected -=
                token_get_item(superpattern->tokens[--previous]) == token_get_item(expected[-1]);
        if (!(*expected & SAME_STEP))
            return index;
    }
    return 0;
}

typedef struct {
    const Trie *trie;
    const Pattern *superpattern;
    uint32_t max_length; /* of a pattern that can be marked */
    TrieVisit *next;
} Traversal;

/* Pushes a visit to `child` if the superpattern can contain a pattern through it. `next_step_start`
 * is the end of the step that `visit` matched. */
static inline void try_child(Traversal *traversal, TrieVisit visit, uint32_t next_step_start,
                             uint32_t child) {
    const Trie *trie = traversal->trie;
    const Pattern *superpattern = traversal->superpattern;
    const TrieNode *node = &trie->nodes[child];
    if (!!(node->required_items & ~trie->suffix_items[visit.token_index]) |
        (node->min_length > traversal->max_length))
        return;
    uint32_t token = trie->path[visit.depth] = node->token;
    uint32_t token_index =
        token & SAME_STEP ? find_step(superpattern, trie->path + visit.depth, visit.token_index)
                          : find_item(superpattern, token, next_step_start, superpattern->length);
    if (!token_index || node->required_items & ~trie->suffix_items[token_index - 1] ||
        node->min_length - visit.depth - 1 > superpattern->length - token_index)
        return;
    __builtin_prefetch(trie->nodes + node->first);
    *traversal->next++ = (TrieVisit){child, visit.depth + 1, token_index};
}

static void try_token(Traversal *traversal, TrieVisit visit, uint32_t next_step_start,
                      uint32_t token) {
    const TrieNode *nodes = traversal->trie->nodes;
    uint32_t index = nodes[visit.node].first;
    for (uint32_t remaining = nodes[visit.node].count; remaining > 1; remaining -= remaining / 2)
        index += nodes[index + remaining / 2].token <= token ? remaining / 2 : 0;
    if (nodes[index].token == token)
        try_child(traversal, visit, next_step_start, index);
}

void trie_mark_contained(const Trie *trie, const Pattern *superpattern, uint32_t min_extra_items) {
    Traversal traversal = {trie, superpattern, superpattern->length - min_extra_items,
                           trie->pending};
    trie->suffix_items[superpattern->length] = 0; /* item signature of each suffix */
    for (uint32_t index = superpattern->length; index--;)
        trie->suffix_items[index] =
            trie->suffix_items[index + 1] | token_get_signature(superpattern->tokens[index]);
    for (*traversal.next++ = (TrieVisit){0}; traversal.next > trie->pending;) {
        TrieVisit visit = *--traversal.next;
        const TrieNode *node = &trie->nodes[visit.node];
        if (visit.depth)
            trie->path[visit.depth - 1] = node->token;
        if (node->min_length == visit.depth)
            pattern_mark_redundant(trie->terminal_patterns[visit.node]);
        uint32_t next_step_start = find_step_end(superpattern, visit.token_index);
        if (node->count / BINARY_SEARCH_RATIO <= superpattern->length - visit.token_index) {
            for (uint32_t child = node->first; child < node->first + node->count; child++)
                try_child(&traversal, visit, next_step_start, child);
            continue;
        }
        bool has_same_step = trie->nodes[node->first + node->count - 1].token & SAME_STEP;
        for (uint32_t index = visit.token_index; index < superpattern->length; index++) {
            uint32_t item = token_get_item(superpattern->tokens[index]);
            if (find_item(superpattern, item, visit.token_index, index))
                continue; /* already tried at its first occurrence */
            try_token(&traversal, visit, next_step_start, item);
            if (has_same_step)
                try_token(&traversal, visit, next_step_start, item | SAME_STEP);
        }
    }
}
