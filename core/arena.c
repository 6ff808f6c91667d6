/* Memory that is freed all at once. */
#include "arena.h"

#include <stdalign.h>
#include <sys/param.h>

#include "error.h"

enum {
    BLOCK_SIZE = 16384,
    FIRST_ITEMS = 8
};

struct shore_arena_block {
    struct shore_arena_block *next;
    size_t used;
    size_t size;
    alignas(max_align_t) char bytes[];
};

struct shore_arena_duty {
    struct shore_arena_duty *next;
    void (*release)(void *thing);
    void *thing;
};

void *arena_allocate(shore_arena *arena, size_t size)
{
    struct shore_arena_block *block = arena->blocks;
    size_t rounded = roundup(size, alignof(max_align_t));

    if (!block || block->size - block->used < rounded) {
        size_t capacity = MAX(rounded, BLOCK_SIZE);
        block = size < SIZE_MAX / 2 ? malloc(sizeof *block + capacity) : NULL;
        if (!block) {
            fail_memory();
            return NULL;
        }
        *block = (struct shore_arena_block){.next = arena->blocks, .size = capacity};
        arena->blocks = block;
    }

    void *memory = block->bytes + block->used;
    block->used += rounded;
    return memset(memory, 0, size);
}

void *arena_duplicate(shore_arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, size);

    return copy && size > 0 ? memcpy(copy, data, size) : copy;
}

/* The capacity follows from the count: it is the next power of two. */
void *arena_grow(shore_arena *arena, void *array, size_t count, size_t item_size)
{
    if (count > 0 && (count < FIRST_ITEMS || !powerof2(count)))
        return array;

    void *larger = arena_allocate(arena, MAX(2 * count, FIRST_ITEMS) * item_size);
    return larger && count > 0 ? memcpy(larger, array, count * item_size) : larger;
}

shore_status arena_defer(shore_arena *arena, void (*release)(void *thing), void *thing)
{
    struct shore_arena_duty *duty = arena_allocate(arena, sizeof *duty);

    if (!duty) {
        release(thing);
        return fail_memory();
    }
    *duty = (struct shore_arena_duty){arena->duties, release, thing};
    arena->duties = duty;
    return SHORE_OK;
}

static void release_json(void *value)
{
    json_decref(value);
}

json_t *arena_keep(shore_arena *arena, json_t *value)
{
    return (value ? arena_defer(arena, release_json, value) : fail_memory()) == SHORE_OK ? value : NULL;
}

void arena_clear(shore_arena *arena)
{
    for (; arena->duties; arena->duties = arena->duties->next)
        arena->duties->release(arena->duties->thing);
    while (arena->blocks) {
        struct shore_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}

void arena_adopt(shore_arena *arena, shore_arena *other)
{
    struct shore_arena_duty **end = &other->duties;

    while (*end)
        end = &(*end)->next;
    *end = arena->duties;
    arena->duties = other->duties;
    other->duties = NULL;

    while (other->blocks) {
        struct shore_arena_block *block = other->blocks;
        other->blocks = block->next;
        block->next = arena->blocks;
        arena->blocks = block;
    }
}
