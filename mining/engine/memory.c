/* See memory.h. A thread's stack is a linked list of chunks, which are reused after a release:
 *
 *   [empty] -> [used used used ..] -> [used next....end] -> [unused]
 *
 * Under ASan a chunk is poisoned except for the bytes that are pushed and not yet released.
 */
#include "memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK_BYTES = 1 << 20, MIN_HUGE_PAGE_BLOCK_BYTES = 4 << 20 };

struct Block {
    Block *next, **link;
    size_t bytes, padding;
};

struct Chunk {
    Chunk *next;
    size_t bytes;
};

void budget_init(MemoryBudget *budget, const Limits *limits) {
    *budget = (MemoryBudget){.available_bytes = limits->max_bytes,
                             .allocations_to_failure = limits->failing_allocation};
    pthread_mutex_init(&budget->lock, NULL);
}

void budget_destroy(MemoryBudget *budget) {
    for (Block *block = budget->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    pthread_mutex_destroy(&budget->lock);
}

void budget_fail(MemoryBudget *budget, Status status) {
    Status expected = OK;
    atomic_compare_exchange_strong(&budget->status, &expected, status);
}

void thread_fail(Thread *thread, Status status) {
    budget_fail(thread->budget, status);
    longjmp(thread->failure_jump, 1);
}

static void budget_link_block(MemoryBudget *budget, Block *block) {
    block->next = budget->blocks;
    block->link = &budget->blocks;
    if (block->next)
        block->next->link = &block->next;
    budget->blocks = block;
    budget->available_bytes -= (int64_t)block->bytes;
}

static void budget_unlink_block(MemoryBudget *budget, Block *block) {
    assert(*block->link == block);
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    budget->available_bytes += (int64_t)block->bytes;
}

/* Requests huge pages for a large block. Rows are accessed randomly, so with small pages most reads
 * would miss the TLB. */
static void request_huge_pages(Block *block) {
#ifdef MADV_HUGEPAGE
    uintptr_t page_bytes = 4096, start = (uintptr_t)block & -page_bytes;
    if (block->bytes >= MIN_HUGE_PAGE_BLOCK_BYTES)
        madvise((void *)start, (uintptr_t)(block + 1) + block->bytes - start, MADV_HUGEPAGE);
#endif
    (void)block;
}

void *heap_resize(Thread *thread, void *data, size_t bytes) {
    MemoryBudget *budget = thread->budget;
    Block *old_block = data ? (Block *)data - 1 : NULL, *block = NULL;
    pthread_mutex_lock(&budget->lock);
    if (old_block)
        budget_unlink_block(budget, old_block);
    if (--budget->allocations_to_failure != 0 &&
        bytes <= (size_t)max_i64(budget->available_bytes, 0))
        block = realloc(old_block, sizeof(Block) + bytes);
    if (block) {
        block->bytes = bytes;
        budget_link_block(budget, block);
    } else if (old_block) {
        budget_link_block(budget, old_block);
    }
    pthread_mutex_unlock(&budget->lock);
    if (!block)
        thread_fail(thread, OUT_OF_MEMORY);
    request_huge_pages(block);
    return block + 1;
}

void heap_free(Thread *thread, void *data) {
    if (!data)
        return;
    Block *block = (Block *)data - 1;
    pthread_mutex_lock(&thread->budget->lock);
    budget_unlink_block(thread->budget, block);
    pthread_mutex_unlock(&thread->budget->lock);
    free(block);
}

void *thread_reserve_scratch(Thread *thread, size_t bytes) {
    if (!thread->scratch || bytes > thread->scratch_bytes) {
        heap_free(thread, thread->scratch);
        thread->scratch_bytes = bytes + bytes / 4;
        thread->scratch = heap_resize(thread, NULL, thread->scratch_bytes + ALIGNMENT);
    }
    char *start = (char *)align_up((uintptr_t)thread->scratch);
    ASAN_POISON_MEMORY_REGION(start, thread->scratch_bytes);
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
    return start;
}

static char *chunk_get_data(const Chunk *chunk) { return (char *)align_up((uintptr_t)(chunk + 1)); }

void stack_enter_next_chunk(Thread *thread, size_t bytes) {
    if (!thread->stack.chunk) {
        thread->stack.chunk = heap_resize(thread, NULL, sizeof(Chunk));
        *thread->stack.chunk = (Chunk){0};
    }
    Chunk *current = thread->stack.chunk, *chunk = current->next;
    if (!chunk || chunk->bytes < bytes) {
        /* Coalesce the unused chunks, so that growing requests do not replace them repeatedly. */
        for (Chunk *next; chunk; chunk = next) {
            next = chunk->next;
            bytes += chunk->bytes;
            heap_free(thread, chunk);
        }
        bytes = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
        chunk = current->next = heap_resize(thread, NULL, sizeof(Chunk) + ALIGNMENT + bytes);
        *chunk = (Chunk){NULL, bytes};
        ASAN_POISON_MEMORY_REGION(chunk_get_data(chunk), bytes);
    }
    char *start = chunk_get_data(chunk);
    thread->stack = (StackMark){chunk, start, start + chunk->bytes};
}

void *stack_push_zeros(Thread *thread, size_t bytes) {
    return memset(stack_push(thread, bytes), 0, bytes);
}

#ifdef __SANITIZE_ADDRESS__
void stack_release(Thread *thread, StackMark mark) {
    char *from = mark.next;
    for (const Chunk *chunk = mark.chunk; chunk != thread->stack.chunk;
         from = chunk_get_data(chunk)) {
        ASAN_POISON_MEMORY_REGION(from, (size_t)(chunk_get_data(chunk) + chunk->bytes - from));
        chunk = chunk->next;
        assert(chunk);
    }
    assert(from <= thread->stack.next);
    ASAN_POISON_MEMORY_REGION(from, (size_t)(thread->stack.next - from));
    thread->stack = mark;
}
#endif
