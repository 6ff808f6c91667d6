/* How a step goes to the data of a partitioned object.
 *
 * The object's owner runs the steps of a get or a copy on a source of all rows, wherever they lie. Any daemon can make
 * that source and the steps' results, and reads from its peers whatever rows it lacks. So every step is right on a
 * partitioned object, and what remains is to have each result made where its input is:
 *
 * - A step that works row by row, or needs only a few rows around each, keeps its input's `spread`. The core then has
 *   each row made at its fragment's daemon.
 * - A step that combines rows sends each fragment an errand, with a step of its own that does that fragment's part.
 */
#ifndef SHORE_SPREAD_H
#define SHORE_SPREAD_H

#include <shore/builtin/services.h>

/* A get at a fragment's daemon, of the same column, rows and slice as the spread source began with. */
typedef struct {
    uint32_t fragment;
    json_t *steps;             /* all of them, from the column on */
    bool own_rows;             /* of the result, it takes only the rows that lie in the fragment */
    const shore_range *region; /* and of those only this; or NULL */
    uint32_t axes;             /* of the region */
    const shore_cells *given;  /* what the operand {"given": true} is there; or NULL */
    shore_cells cells; /* the result, which is allocated as by a get. The sender frees it, after a failure too */
} shore_errand;

/* Rows that follow each other in a column and in one fragment. */
typedef struct {
    uint32_t fragment; /* SHORE_NO_FRAGMENT for rows that have no key yet */
    uint64_t local;    /* the first one's number in the fragment */
    uint64_t rows;
} shore_chunk;

#define SHORE_NO_FRAGMENT UINT32_MAX

/* Without a key, chunks of `size` rows are dealt to the fragments in turn. */
static inline shore_chunk shore_deal_row(uint64_t size, uint32_t fragments, uint64_t row)
{
    uint64_t number = row / size;

    return (shore_chunk){(uint32_t)(number % fragments), number / fragments * size + row % size, size - row % size};
}

typedef struct shore_spread shore_spread;
struct shore_spread {
    uint32_t fragments;
    json_t *partition; /* how the object is partitioned, with the `id` of its fragments */

    /* The chunk that starts at a row of the column. Any thread may ask. */
    shore_status (*locate)(const shore_spread *spread, uint64_t row, shore_chunk *chunk);
    /* Runs errands, several at once. Any thread may ask. */
    shore_status (*send)(const shore_spread *spread, shore_errand *errands, size_t count);
    /* The id of the daemon that has a fragment. Any thread may ask. */
    shore_status (*find_daemon)(const shore_spread *spread, uint32_t fragment, shore_identity *daemon);
    /* For each fragment, the column's cells in it, by their numbers there and with no labels. NULL unless the fragment
     * is at this daemon and has the column. */
    const shore_source **local;
    /* The rows that meet the `where` of the get, among its rows. Only the task's own thread may ask. */
    shore_status (*choose)(const shore_spread *spread, const shore_row_set **chosen);
};

/* A new list of the steps that made a spread source, and then those of a list that it takes over. NULL if memory ran
 * out. */
static inline json_t *shore_steps_after(const shore_source *source, json_t *more)
{
    json_auto_t *owned = more;
    json_auto_t *steps = source->steps ? shore_json_copy(source->steps) : json_array();

    return json_array_extend(steps, owned) == 0 ? json_incref(steps) : NULL;
}

#endif
