/* A node's co-occurrence map (CMAP): which of its extensions can follow which.
 *
 * In the matrix representation, a node counts the extensions of all its children before it visits
 * any. By the Apriori property, the map then eliminates most candidates of its grandchildren:
 *
 *   P a b c   is counted only if   P a c   and   P b c   are both frequent
 *
 * The property does not hold under max_gap, so no map is built in that case.
 */
#pragma once

#include "../search/search.h"

enum { I_EXTENSION = 1, S_EXTENSION = 2 };

/* A child's candidates or, after counting, its frequent extensions. I-extensions come first. */
typedef struct {
    Extension *extensions;
    int32_t i_extension_count, count;
} ExtensionList;

enum { UNCOUNTED = -1 };
/* A map takes the square of the extension count in bytes. */
enum { MAX_CMAP_EXTENSIONS = 1024 };

/* A square table of I_EXTENSION | S_EXTENSION: how its second index can extend its first. */
typedef struct {
    uint8_t *flags; /* NULL permits every pair */
    size_t size;
} PairFlags;

struct CooccurrenceMap {
    ExtensionList *child_extensions; /* per child; `count` may be UNCOUNTED */
    PairFlags pairs;                 /* by extension index */
    PairFlags candidate_pairs;       /* by Extension.source_extension */
};

/* Returns whether the parent's map shows that child `index` has no extensions. */
static inline bool cmap_is_leaf(const Node *parent, int32_t index) {
    return parent->cmap && !parent->cmap->child_extensions[index].count;
}

/* Returns whether a map for `node` is both valid and worth its cost. */
bool cmap_is_applicable(const Worker *worker, const Node *node);
/* Allocates an empty node->cmap on the worker's stack, which will count `candidate_pairs`. */
void cmap_create(Worker *worker, Node *node, PairFlags candidate_pairs);
/* Returns the total number of candidates of the node's children that its map, if any, permits.
 * Counting stops once the total reaches `limit`. */
int64_t cmap_count_candidates(const Job *job, const Node *node, int64_t limit);
/* Counts the candidates of child `index` and removes the infrequent ones in place. It must leave
 * the worker's stack unchanged. */
typedef void SupportFilter(Worker *worker, const Node *parent, int32_t index, ExtensionList *list);
/* Counts the candidate pairs of node->cmap, and records the frequent ones in it. */
void cmap_count(Worker *worker, Node *node, SupportFilter *filter_by_support);
/* Sets the child's extensions from its parent's map, or counts them if the map does not have
 * them. */
void cmap_extend(Worker *worker, Node *child, SupportFilter *filter_by_support);
