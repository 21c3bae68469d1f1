/* A trie of patterns, for finding those that another pattern contains. */
#pragma once

#include "buffer.h"

typedef struct TrieNode TrieNode;
typedef struct TrieVisit TrieVisit;

typedef struct {
    TrieNode *nodes;                   /* in level order; the root is node 0 */
    const Pattern **terminal_patterns; /* per node: the pattern that ends there, or NULL */
    /* Scratch space for a traversal. */
    TrieVisit *pending;
    uint32_t *path;
    uint64_t *suffix_items;
} Trie;

/* Returns a trie of `entries`, allocated on the thread's stack. The patterns must be distinct and
 * sorted by tokens. Neither they nor any later `superpattern` may be longer than `max_length`. */
Trie trie_build(Thread *thread, const SortEntry *entries, size_t count, uint32_t max_length);
/* Marks the patterns in the trie that `superpattern` contains and that are at least
 * `min_extra_items` items shorter. */
void trie_mark_contained(const Trie *trie, const Pattern *superpattern, uint32_t min_extra_items);
