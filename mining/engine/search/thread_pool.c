/* Work sharing among the threads of a job.
 *
 * When a worker is idle, a busy worker donates its shallowest node with unvisited children, and
 * both claim children from it. The node is on its owner's stack, so the owner cannot release it
 * while it has helpers, and steals other work while it waits.
 *
 * Before and after the search, idle workers run the iterations of parallel loops (tasks).
 */
#include "search.h"

static void notify_workers(ThreadPool *thread_pool) {
    thread_pool->needs_work = thread_pool->idle_count && !thread_pool->donated_node;
    pthread_cond_broadcast(&thread_pool->changed);
}

void thread_pool_donate_work(Worker *worker, Node *node, Node *base) {
    ThreadPool *thread_pool = &worker->job->thread_pool;
    Node *shallowest = NULL;
    for (; node != base->parent; node = node->parent)
        if (node->unvisited_count > 0)
            shallowest = node;
    if (!shallowest)
        return;
    pthread_mutex_lock(&thread_pool->lock);
    if (!thread_pool->donated_node) {
        thread_pool->donated_node = shallowest;
        shallowest->helper_count++;
        notify_workers(thread_pool);
    }
    pthread_mutex_unlock(&thread_pool->lock);
}

/* Runs the next unclaimed task and returns true, or returns false if there is none. The caller
 * holds the pool's lock, which is released during the task. */
static bool run_next_task(Worker *worker) {
    ThreadPool *thread_pool = &worker->job->thread_pool;
    TaskGroup tasks = thread_pool->tasks;
    if (tasks.claimed_count == tasks.count)
        return false;
    thread_pool->tasks.claimed_count++;
    pthread_mutex_unlock(&thread_pool->lock);
    tasks.task(worker, tasks.context, tasks.claimed_count);
    pthread_mutex_lock(&thread_pool->lock);
    if (++thread_pool->tasks.finished_count == tasks.count && tasks.count > 1)
        pthread_cond_broadcast(&thread_pool->changed);
    return true;
}

void thread_pool_run_tasks(Worker *worker, Task *task, void *context, int count) {
    ThreadPool *thread_pool = &worker->job->thread_pool;
    pthread_mutex_lock(&thread_pool->lock);
    thread_pool->tasks = (TaskGroup){task, context, count, 0, 0};
    if (count > 1)
        pthread_cond_broadcast(&thread_pool->changed);
    while (!thread_pool->finished && thread_pool->tasks.finished_count < count)
        if (!run_next_task(worker))
            pthread_cond_wait(&thread_pool->changed, &thread_pool->lock);
    pthread_mutex_unlock(&thread_pool->lock);
    thread_poll(&worker->thread);
    assert(thread_pool->tasks.finished_count == count);
}

void thread_pool_steal_work(Worker *worker, const Node *until) {
    ThreadPool *thread_pool = &worker->job->thread_pool;
    pthread_mutex_lock(&thread_pool->lock);
    while (!thread_pool->finished && (!until || until->helper_count)) {
        if (run_next_task(worker))
            continue;
        Node *node = thread_pool->donated_node;
        if (!node) {
            thread_pool->idle_count++;
            thread_pool->needs_work = true;
            pthread_cond_wait(&thread_pool->changed, &thread_pool->lock);
            thread_pool->needs_work = --thread_pool->idle_count && !thread_pool->donated_node;
            continue;
        }
        thread_pool->donated_node = NULL;
        thread_pool->needs_work = thread_pool->idle_count;
        pthread_mutex_unlock(&thread_pool->lock);
        search_traverse_subtree(worker, node);
        pthread_mutex_lock(&thread_pool->lock);
        assert(node->helper_count > 0);
        node->helper_count--;
        notify_workers(thread_pool);
    }
    pthread_mutex_unlock(&thread_pool->lock);
    /* After a failure helpers may still be reading the node, so exit instead of returning. */
    thread_poll(&worker->thread);
    assert(!until || !until->helper_count);
}

void thread_pool_finish(ThreadPool *thread_pool) {
    pthread_mutex_lock(&thread_pool->lock);
    thread_pool->finished = true;
    notify_workers(thread_pool);
    pthread_mutex_unlock(&thread_pool->lock);
}
