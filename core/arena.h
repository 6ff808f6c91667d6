/* Memory that is freed all at once. shore_host states the contracts. */
#ifndef SHORE_CORE_ARENA_H
#define SHORE_CORE_ARENA_H

#include <shore/plugin.h>

/* Declares an arena that is cleared when it goes out of scope. */
#define AUTO_ARENA __attribute__((cleanup(arena_clear))) shore_arena

void *arena_allocate(shore_arena *arena, size_t size);
void *arena_duplicate(shore_arena *arena, const void *data, size_t size);
void *arena_grow(shore_arena *arena, void *array, size_t count, size_t item_size);
shore_status arena_defer(shore_arena *arena, void (*release)(void *thing), void *thing);
json_t *arena_keep(shore_arena *arena, json_t *value);
void arena_clear(shore_arena *arena);

/* Takes over all the memory of `other`, and leaves that empty. */
void arena_adopt(shore_arena *arena, shore_arena *other);

#endif
