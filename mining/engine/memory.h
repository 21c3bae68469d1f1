/* Allocation under a job's memory budget.
 *
 * A failed allocation does not return: it records the status and calls longjmp to the entry point
 * of its thread. The budget links every block, so unwinding frees nothing.
 *
 * Each thread also has a stack (arena) allocator: stack_get_mark, stack_push, stack_release.
 */
#pragma once

#include "engine.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 64 };
#else
#define ASAN_POISON_MEMORY_REGION(data, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(data, bytes) ((void)0)
enum { RED_ZONE = 0 };
#endif

enum { ALIGNMENT = 64 }; /* bytes in the widest vector */

/* Returns `bytes` rounded up to a multiple of ALIGNMENT. */
static inline size_t align_up(size_t bytes) {
    return (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

typedef struct Block Block;
typedef struct Chunk Chunk;

typedef struct {
    pthread_mutex_t lock;
    Block *blocks;
    int64_t available_bytes, allocations_to_failure;
    _Atomic Status status;
} MemoryBudget;

typedef struct {
    Chunk *chunk;
    char *next, *end;
} StackMark;

/* The allocator state of one thread. */
typedef struct {
    MemoryBudget *budget;
    StackMark stack;
    void *scratch;
    size_t scratch_bytes;
    jmp_buf failure_jump;
} Thread;

/* Initializes `budget` with limits->max_bytes available and the status OK. */
void budget_init(MemoryBudget *budget, const Limits *limits);
/* Frees every block that is still allocated under `budget`. */
void budget_destroy(MemoryBudget *budget);
/* Records `status` unless a failure is already recorded. Every thread exits at its next
 * thread_poll. */
void budget_fail(MemoryBudget *budget, Status status);

/* Records `status` with budget_fail and jumps to thread->failure_jump. Does not return. */
_Noreturn void thread_fail(Thread *thread, Status status);

/* A cancellation point: does not return if the job has failed or was stopped. */
static inline void thread_poll(Thread *thread) {
    if (atomic_load_explicit(&thread->budget->status, memory_order_relaxed) != OK)
        thread_fail(thread, STOPPED);
}

/* Like realloc, but charged to the budget. Returns the resized block, or fails the thread with
 * OUT_OF_MEMORY. */
void *heap_resize(Thread *thread, void *data, size_t bytes);
/* Frees a block from heap_resize and credits the budget. `data` may be NULL. */
void heap_free(Thread *thread, void *data);

/* Returns an aligned buffer of `bytes` bytes that is valid until the next call. Calls reuse one
 * buffer, which keeps it in the cache. */
void *thread_reserve_scratch(Thread *thread, size_t bytes);

/* Moves the top of the stack to the start of a chunk of at least `bytes` bytes, allocating one if
 * necessary. */
void stack_enter_next_chunk(Thread *thread, size_t bytes);

/* Returns `bytes` bytes of aligned, uninitialized memory from the thread's stack. */
static inline void *stack_push(Thread *thread, size_t bytes) {
    size_t padded_bytes = align_up(bytes) + RED_ZONE;
    if (!thread->stack.chunk || padded_bytes > (size_t)(thread->stack.end - thread->stack.next))
        stack_enter_next_chunk(thread, padded_bytes);
    char *data = thread->stack.next;
    thread->stack.next += padded_bytes;
    ASAN_UNPOISON_MEMORY_REGION(data, bytes);
    return data;
}

/* Returns `bytes` bytes of aligned, zeroed memory from the thread's stack. */
void *stack_push_zeros(Thread *thread, size_t bytes);

/* Shrinks the most recent allocation, `last_push`, to `bytes` bytes. */
static inline void stack_shrink(Thread *thread, void *last_push, size_t bytes) {
    assert((char *)last_push + bytes <= thread->stack.next);
    ASAN_POISON_MEMORY_REGION((char *)last_push + bytes,
                              (size_t)(thread->stack.next - (char *)last_push) - bytes);
    thread->stack.next = (char *)last_push + align_up(bytes) + RED_ZONE;
}

/* Returns the current top of the stack, for stack_release. */
static inline StackMark stack_get_mark(const Thread *thread) { return thread->stack; }
#ifdef __SANITIZE_ADDRESS__
/* Frees everything pushed since `mark`. Under ASan it also poisons that memory. */
void stack_release(Thread *thread, StackMark mark);
#else
static inline void stack_release(Thread *thread, StackMark mark) { thread->stack = mark; }
#endif

#define PUSH(thread, type, count) ((type *)stack_push(thread, sizeof(type) * (size_t)(count)))
#define PUSH_ZEROS(thread, type, count)                                                            \
    ((type *)stack_push_zeros(thread, sizeof(type) * (size_t)(count)))
