/* The rows that a search has chosen, as a row set. */
#include <sys/param.h>

#include "search.h"

enum {
    READ_AT_ONCE = 1024
};

struct chosen {
    shore_row_set set; /* first */
    struct window *windows;
    size_t count;
};

/* The last window that starts at or before a row, or has at most so many chosen rows before it. */
static const struct window *seek(const struct chosen *chosen, uint64_t limit, bool by_row)
{
    size_t first = 0;

    for (size_t count = chosen->count; count > 1; count -= count / 2) {
        const struct window *middle = &chosen->windows[first + count / 2];
        first += (by_row ? middle->run.row : middle->before) <= limit ? count / 2 : 0;
    }
    return &chosen->windows[first];
}

static uint64_t count_before(const shore_row_set *set, uint64_t row)
{
    const struct window *window = set->count > 0 ? seek((const struct chosen *)set, row, true) : NULL;

    if (!window || row <= window->run.row)
        return window ? window->before : 0;
    return window->before +
           roaring_bitmap_rank(window->chosen, (uint32_t)MIN(row - window->run.row, window->run.rows) - 1);
}

/* Returns how many it gave, which is fewer at the window's end. */
static uint64_t list_window(const struct window *window, uint32_t skipped, uint64_t count, uint64_t *rows)
{
    roaring_uint32_iterator_t iterator;
    uint32_t read[READ_AT_ONCE];
    uint32_t first = 0;
    uint64_t done = 0;

    roaring_bitmap_select(window->chosen, skipped, &first);
    roaring_init_iterator(window->chosen, &iterator);
    roaring_move_uint32_iterator_equalorlarger(&iterator, first);
    while (done < count && iterator.has_value) {
        uint32_t length = roaring_read_uint32_iterator(&iterator, read, (uint32_t)MIN(count - done, READ_AT_ONCE));

        for (uint32_t i = 0; i < length; i++)
            rows[done++] = window->run.row + read[i];
    }
    return done;
}

static void list(const shore_row_set *set, uint64_t skipped, uint64_t count, uint64_t *rows)
{
    for (uint64_t done = 0; done < count;) {
        const struct window *window = seek((const struct chosen *)set, skipped + done, false);

        done += list_window(window, (uint32_t)(skipped + done - window->before), count - done, rows + done);
    }
}

static void close_chosen(shore_row_set *set)
{
    const struct chosen *chosen = (const struct chosen *)set;

    for (size_t i = 0; i < chosen->count; i++)
        bitmap_free(&chosen->windows[i].chosen);
}

shore_row_set *chosen_new(struct search *search)
{
    struct chosen chosen = {{0, count_before, list, close_chosen}, search->windows, search->window_count};

    for (size_t i = 0; i < chosen.count; i++) {
        struct window *window = &chosen.windows[i];

        window->before = chosen.set.count;
        chosen.set.count += window->chosen ? roaring_bitmap_get_cardinality(window->chosen) : 0;
    }

    shore_row_set *set = search->task->host->duplicate(search->task->arena, &chosen, sizeof chosen);
    if (!set)
        close_chosen(&chosen.set);
    return set;
}
