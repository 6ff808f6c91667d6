/* Merges the sorted buckets of a join's sides. A key that all have gives a row for each choice of one bucket a side. */
#include <sys/param.h>

#include "join.h"

#define LARGEST_TABLE SHORE_MIB(4096)

/* The buckets of each side that have one key. It starts zeroed. */
struct meeting {
    size_t first[MOST_SIDES];
    size_t end[MOST_SIDES];
    struct key key;
};

shore_status table_reserve(const struct join *join, uint64_t rows, struct table *table)
{
    size_t row_size = join_width(join) * sizeof *table->cells;

    if (rows > LARGEST_TABLE / row_size)
        return join->task->host->fail(SHORE_TOO_LARGE, "the result is over 4 GiB; take a higher \"level\", or an "
                                                       "\"fn\" that gives one value for each trixel");
    *table = (struct table){malloc(MAX(rows, 1) * row_size), rows};
    return table->cells ? SHORE_OK : shore_out_of_memory(join->task);
}

/* Each side in turn catches up with the greatest key so far, until all agree. */
static bool meet_next(const struct join *join, const struct buckets *buckets, struct meeting *meeting)
{
    for (size_t side = 0, agreed = 0; agreed < join->count; side = side + 1 < join->count ? side + 1 : 0) {
        const struct buckets *own = &buckets[side];
        size_t *next = &meeting->end[side];

        while (*next < own->count && compare_join_keys(own->all[*next].key, meeting->key) < 0)
            ++*next;
        if (*next == own->count)
            return false;
        agreed = compare_join_keys(own->all[*next].key, meeting->key) == 0 ? agreed + 1 : 1;
        meeting->key = own->all[*next].key;
    }

    for (size_t side = 0; side < join->count; side++) {
        size_t *next = &meeting->end[side];

        meeting->first[side] = *next;
        while (*next < buckets[side].count && compare_join_keys(buckets[side].all[*next].key, meeting->key) == 0)
            ++*next;
    }
    return true;
}

/* As a float, which cannot overflow, and is exact for any table that is not refused. */
static double count_rows(const struct join *join, const struct meeting *meeting)
{
    double rows = 1;

    for (size_t side = 0; side < join->count; side++)
        rows *= (double)(meeting->end[side] - meeting->first[side]);
    return rows;
}

static double *write_rows(const struct join *join, const struct buckets *buckets, const struct meeting *meeting,
                          double *cell)
{
    size_t chosen[MOST_SIDES];

    memcpy(chosen, meeting->first, sizeof chosen);
    for (size_t side = 1; side > 0;) {
        *cell++ = (double)meeting->key.place;
        if (join->mask.time)
            *cell++ = (double)meeting->key.time;
        for (side = 0; side < join->count; side++)
            *cell++ = buckets_value(&buckets[side], chosen[side]);

        for (; side > 0 && ++chosen[side - 1] == meeting->end[side - 1]; side--)
            chosen[side - 1] = meeting->first[side - 1];
    }
    return cell;
}

shore_status match(const struct join *join, const struct buckets *buckets, struct table *table)
{
    double rows = 0;

    for (struct meeting meeting = {0}; meet_next(join, buckets, &meeting);)
        rows += count_rows(join, &meeting);

    shore_status status = table_reserve(join, (uint64_t)MIN(rows, (double)LARGEST_TABLE), table);
    double *cell = table->cells;
    for (struct meeting meeting = {0}; status == SHORE_OK && meet_next(join, buckets, &meeting);)
        cell = write_rows(join, buckets, &meeting, cell);
    return status;
}
