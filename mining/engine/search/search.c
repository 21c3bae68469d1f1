/* The depth-first traversal that all algorithms share. See search.h for the node type.
 *
 * Nodes are allocated on the worker's stack allocator and point to their parents, so the traversal
 * is iterative. Only one of a pattern and its dual is visited: a symmetric pattern is extended by
 * even items only.
 */
#include "../representations/matrix.h"

#include <string.h>

enum { MAX_REDUNDANT_WORK = 1 << 17 };

/* Returns whether an extension makes the pattern (side 0) or its dual (side 1) redundant: BIDE's
 * forward-extension check. */
static bool has_forward_extension(const Job *job, const Node *node, int side) {
    for (int32_t i = 0; i < node->extension_count; i++) {
        const Extension *extension = &node->extensions[i];
        Counts counts = extension->counts;
        if (job->item_index.excluded[extension->item ^ side])
            continue;
        if (job->query.condense == MAXIMAL
                ? extension_is_reportable(job, node, i, side)
                : counts.support == node->counts.support && counts.dual == node->counts.dual)
            return true;
    }
    return false;
}

/* Returns whether another item can be inserted before extension `a` in every match: BIDE's BackScan
 * check. If so, no pattern in that extension's subtree is closed. */
static bool has_backward_extension(const Job *job, const Node *node, int32_t a) {
    const Query *query = &job->query;
    if (!query->condense || job->constrained || query->max_items < UNBOUNDED ||
        (query->max_steps < UNBOUNDED && !query->item_step))
        return false;
    Counts counts = node->extensions[a].counts;
    bool is_s_extension = a >= node->i_extension_count;
    for (int32_t b = is_s_extension && !query->item_step ? node->extension_count : a; b--;) {
        const Extension *other = &node->extensions[b];
        if (other->counts.support < counts.support || other->counts.dual < counts.dual || b == a ||
            job->item_index.excluded[other->item] ||
            job->item_index.excluded[other->item ^ job->mirrored])
            continue;
        if (b < a && (b >= node->i_extension_count) == is_s_extension &&
            node->representation->extension_covers(job, node, b, a, false))
            return true;
        if (is_s_extension && !query->item_step &&
            node->representation->extension_covers(job, node, b, a, true))
            return true;
    }
    return false;
}

/* Returns whether to prune nodes with a backward extension. For MAXIMAL, pruning one makes the trie
 * pass necessary, so it starts only when such nodes account for most of the work. */
static bool should_prune_backward(const Job *job) {
    return job->query.condense != MAXIMAL || job->needs_trie_pass;
}

/* Debits the work on a redundant child and credits twice the work on any other. Enables backward
 * pruning when the deficit exceeds MAX_REDUNDANT_WORK. */
static void update_work_balance(Worker *worker, Node *child) {
    const Node *parent = child->parent;
    child->has_backward_extension =
        parent->has_backward_extension || has_backward_extension(worker->job, parent, child->index);
    int64_t work = (int64_t)parent->extension_count * child->item_count;
    worker->work_balance += child->has_backward_extension ? -work : 2 * work;
    if (worker->work_balance < -MAX_REDUNDANT_WORK)
        worker->job->needs_trie_pass = true;
}

/* Returns whether a descendant of `node` can cover the required groups without an excluded item. */
static bool can_cover_required_groups(const Job *job, const Node *node) {
    uint64_t missing_groups[2] = {node->missing_groups[0], node->missing_groups[1]};
    if (job->has_max_gap || !job->query.required)
        return true;
    for (int32_t i = 0; i < node->extension_count; i++) {
        int32_t item = node->extensions[i].item;
        if (i < node->i_extension_count && item < node->item)
            continue;
        missing_groups[0] &= ~job->item_index.groups[item];
        missing_groups[1] &= ~job->item_index.groups[item ^ job->mirrored];
    }
    return (!missing_groups[0] && !node->has_excluded_item[0]) ||
           (!missing_groups[1] && !node->has_excluded_item[1]);
}

/* Reports the node itself when condensing, and otherwise its children. Reporting children before
 * the descent raises the top-k border early. */
static void report_node(Worker *worker, Node *node) {
    const Job *job = worker->job;
    if (node->key_range.from < job->range.from)
        return;
    if (!job->query.condense)
        report_children(worker, node);
    else if (node->parent)
        report_pattern(worker, node, !has_forward_extension(job, node, 0),
                       job->mirrored && !has_forward_extension(job, node, 1));
}

static void drop_infrequent(const Job *job, Node *node) {
    int32_t kept_count = 0, i_extension_count = 0;
    for (int32_t i = 0; i < node->extension_count; i++)
        if (is_frequent(job, node->extensions[i].counts)) {
            i_extension_count += i < node->i_extension_count;
            node->extensions[kept_count++] = node->extensions[i];
        }
    node->i_extension_count = i_extension_count;
    node->extension_count = kept_count;
}

#ifndef NDEBUG
/* Asserts the invariants of every representation: i-extensions and s-extensions are each sorted by
 * item, and counts are anti-monotone. */
static void check_extensions(const Job *job, const Node *node) {
    assert(0 <= node->i_extension_count && node->i_extension_count <= node->extension_count);
    for (int32_t i = 0; i < node->extension_count; i++) {
        const Extension *extension = &node->extensions[i];
        Counts counts = extension->counts;
        assert(0 <= extension->item && extension->item < job->item_index.item_count);
        assert(i == 0 || i == node->i_extension_count || extension[-1].item < extension->item);
        assert(counts.both <= counts.support && counts.both <= counts.dual);
        assert(!node->parent ||
               (counts.support <= node->counts.support && counts.dual <= node->counts.dual &&
                counts.both <= node->counts.both));
    }
}
#else
#define check_extensions(job, node) ((void)0)
#endif

/* Reports the patterns that the node's extensions determine. Returns whether to visit its
 * children. */
static bool evaluate_node(Worker *worker, Node *node) {
    const Job *job = worker->job;
    check_extensions(job, node);
    report_node(worker, node);
    if (worker->kth_pattern)
        drop_infrequent(job, node);
    atomic_store_explicit(&node->unvisited_count, node->extension_count, memory_order_relaxed);
    /* Unless condensing, the children are already reported, so visit them only if they can be
     * extended. */
    int64_t next_item_count = node->item_count + (job->query.condense ? 1 : 2);
    return node->extension_count && next_item_count <= job->query.max_items &&
           can_cover_required_groups(job, node);
}

static inline bool should_visit(const Worker *worker, const Node *child) {
    if (worker->job->keeps_all_frequent)
        return true;
    return !(child->has_excluded_item[0] && child->has_excluded_item[1]) &&
           can_enter_top_k(worker, child) &&
           !(should_prune_backward(worker->job) &&
             has_backward_extension(worker->job, child->parent, child->index));
}

bool search_should_visit_child(const Worker *worker, Node *parent, int32_t index) {
    if (!is_canonical_extension(parent, index))
        return false;
    if (worker->job->keeps_all_frequent)
        return true;
    Node child = create_child(worker->job, parent, index);
    return should_visit(worker, &child);
}

/* Creates and evaluates child `index` of `parent`. Returns it if it has children to visit, or else
 * NULL. */
static Node *expand_child(Worker *worker, Node *parent, int32_t index) {
    const Job *job = worker->job;
    if (!is_canonical_extension(parent, index) ||
        (!job->query.condense && cmap_is_leaf(parent, index)))
        return NULL;
    Node child = create_child(job, parent, index);
    if (job->range_pool) {
        child.key_range = range_compute_child(parent, index);
        if (!range_enter_node(worker->job, &child))
            return NULL;
    }
    if (!should_visit(worker, &child))
        return NULL;
    if (!should_prune_backward(job))
        update_work_balance(worker, &child);

    StackMark mark = stack_get_mark(&worker->thread);
    Node *node = PUSH(&worker->thread, Node, 1);
    *node = child;
    node->mark = mark;
    if (node->item_count < job->query.max_items) {
        worker->representation_bits |= node->representation->bit;
        node->representation->extend_node(worker, node);
    }
    if (!evaluate_node(worker, node)) {
        stack_release(&worker->thread, mark);
        return NULL;
    }
    node->representation->prepare_node(worker, node);
    node->progress_per_child = parent->progress_per_child / node->extension_count;
    return node;
}

/* Returns the index of the next unvisited child, or a negative number. Only the owner can add a
 * node's first helper, so without helpers no atomic decrement is needed. */
static inline int32_t claim_child(Node *node) {
    if (node->helper_count)
        return atomic_fetch_sub_explicit(&node->unvisited_count, 1, memory_order_relaxed) - 1;
    int32_t index = atomic_load_explicit(&node->unvisited_count, memory_order_relaxed) - 1;
    atomic_store_explicit(&node->unvisited_count, index, memory_order_relaxed);
    return index;
}

void search_traverse_subtree(Worker *worker, Node *base) {
    for (Node *node = base;;) {
        thread_poll(&worker->thread);
        int32_t index = claim_child(node);
        if (index < 0) {
            if (node == base)
                return;
            if (node->helper_count)
                thread_pool_steal_work(worker, node);
            Node *parent = node->parent; /* stack_release frees the node */
            stack_release(&worker->thread, node->mark);
            node = parent;
            continue;
        }
        if (atomic_load_explicit(&worker->job->thread_pool.needs_work, memory_order_relaxed))
            thread_pool_donate_work(worker, node, base);
        Node *child = expand_child(worker, node, index);
        if (child) {
            node = child;
        } else {
            double progress = atomic_load_explicit(&worker->progress, memory_order_relaxed);
            atomic_store_explicit(&worker->progress, progress + node->progress_per_child,
                                  memory_order_relaxed);
        }
    }
}

void search_init_root(Worker *worker) {
    Job *job = worker->job;
    Node *root = &job->root;
    root->item = -1;
    root->key_range = (SearchRange){0, UNBOUNDED};
    root->symmetry = job->mirrored ? SYMMETRIC : ASYMMETRIC;
    root->missing_groups[0] = root->missing_groups[1] = job->query.required;
    root->has_excluded_item[1] = !job->mirrored;
    item_index_build(worker);
    const Query *query = &job->query;
    job->keeps_all_frequent =
        !query->condense && query->top >= UNBOUNDED && !query->required && !query->rules &&
        query->min_items <= 1 &&
        !memchr(job->item_index.excluded, true, (size_t)job->item_index.item_count);
    /* GO-SPADE uses the matrix only if every row fits in one word. */
    bool uses_occurrence_lists =
        job->query.gospade &&
        !(job->item_index.max_row_length <= MAX_FIELD_WIDTH && matrix_should_build_root(job));
    /* A rule's antecedent must be an ancestor, so rules grow forward. */
    job->item_index.backward &= !uses_occurrence_lists && !job->query.rules;
    if (!evaluate_node(worker, root))
        return;
    if (uses_occurrence_lists)
        occurrence_lists_init_root(worker, root);
    else
        projections_init_root(worker, root);
    root->progress_per_child = 1.0 / root->extension_count;
}

void search_traverse_range(Worker *worker) {
    Job *job = worker->job;
    Node *root = &job->root;
    /* In a shard, whether the root is in the range is known only now. */
    if (job->range_pool)
        report_node(worker, root);
    if (!root->representation)
        return;
    root->unvisited_count = root->extension_count;
    search_traverse_subtree(worker, root);
    thread_pool_steal_work(worker, root);
}
