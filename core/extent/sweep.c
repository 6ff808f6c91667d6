/* Cuts an axis into bands, in each of which the same ranges are present. */
#include "sweep.h"

#include "../arena.h"

shore_status sweep_allocate(struct sweep *sweep, shore_arena *arena, size_t most)
{
    sweep->present = arena_allocate(arena, most * sizeof *sweep->present);
    sweep->spare = arena_allocate(arena, most * sizeof *sweep->spare);
    sweep->events = arena_allocate(arena, most * sizeof *sweep->events);
    return sweep->present && sweep->spare && sweep->events ? SHORE_OK : SHORE_NO_MEMORY;
}

void sweep_begin(struct sweep *sweep, uint64_t length)
{
    sweep->start = sweep->end = 0;
    sweep->count = sweep->event_count = 0;
    sweep->length = length;
}

/* The events of one position come in order of key, so that they merge into the present keys in one pass. */
static bool precedes(const struct sweep_event *one, const struct sweep_event *other)
{
    return one->position != other->position ? one->position < other->position : one->key < other->key;
}

void sweep_add(struct sweep *sweep, const shore_range *range, size_t key)
{
    struct sweep_event event = {range->start, range, key};
    size_t at = sweep->event_count++;

    for (; at > 0 && precedes(&event, &sweep->events[(at - 1) / 2]); at = (at - 1) / 2)
        sweep->events[at] = sweep->events[(at - 1) / 2];
    sweep->events[at] = event;
}

static void replace_first(struct sweep *sweep, struct sweep_event event)
{
    struct sweep_event *events = sweep->events;
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < sweep->event_count; at = child) {
        child += child + 1 < sweep->event_count && precedes(&events[child + 1], &events[child]);
        if (!precedes(&events[child], &event))
            break;
        events[at] = events[child];
    }
    events[at] = event;
}

/* Puts the next event of the same range, if there is one, in the place of the first. */
static void pass_first(struct sweep *sweep, bool comes)
{
    struct sweep_event event = sweep->events[0];
    const shore_range *range = event.range;
    uint64_t end = range->start + (range->count - 1) * range->step + 1;

    if (event.position == end)
        event = sweep->events[--sweep->event_count];
    else if (range->step == 1)
        event.position = end;
    else
        event.position += comes ? 1 : range->step - 1;
    replace_first(sweep, event);
}

bool sweep_next(struct sweep *sweep)
{
    size_t *before = sweep->present;
    size_t *after = sweep->spare;
    size_t taken = 0;
    size_t count = 0;

    sweep->start = sweep->end;
    if (sweep->start == sweep->length)
        return false;

    while (sweep->event_count > 0 && sweep->events[0].position == sweep->start) {
        size_t key = sweep->events[0].key;
        while (taken < sweep->count && before[taken] < key)
            after[count++] = before[taken++];

        bool comes = taken == sweep->count || before[taken] != key;
        if (comes)
            after[count++] = key;
        else
            taken++;
        pass_first(sweep, comes);
    }
    while (taken < sweep->count)
        after[count++] = before[taken++];

    sweep->present = after;
    sweep->spare = before;
    sweep->count = count;
    sweep->end = sweep->event_count > 0 ? sweep->events[0].position : sweep->length;
    return true;
}
