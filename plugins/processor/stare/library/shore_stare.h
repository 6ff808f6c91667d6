/* STARE's spatial and temporal indices, and sets of them. docs/stare.md has their layout.
 *
 * Each function that can fail returns NULL, or a static text that says what is wrong. None needs a store, and any
 * number of threads may call them. Angles are in degrees. */
#ifndef SHORE_STARE_H
#define SHORE_STARE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The index of a place or a time that is not known. No cover and no period has it. */
#define SHORE_STARE_MISSING INT64_C(-1)

/* A point is missing if either coordinate is not finite. */
const char *shore_stare_index(const double *lat, const double *lon, size_t count, int level, int64_t *indices);

/* The middle of the trixel of this level that each index lies in, or NaN. */
const char *shore_stare_center(const int64_t *indices, size_t count, int level, double *lat, double *lon);

/* Times are milliseconds of UTC since 1970 without leap seconds, as POSIX counts. INT64_MIN is missing. */
const char *shore_stare_time(const int64_t *times, size_t count, int forward, int reverse, int64_t *indices);

/* The same for a date of ISO 8601, which may lie in a leap second. */
const char *shore_stare_date(const char *date, int forward, int reverse, int64_t *index);

typedef struct {
    int64_t first;
    int64_t last;
} shore_stare_interval;

/* The intervals of a set that is returned are in order and apart, and the caller releases it. */
typedef struct {
    shore_stare_interval *intervals;
    size_t count;
} shore_stare_set;

void shore_stare_release(shore_stare_set *set);

/* The trixels of a level that a region touches. `shape` and `numbers` are one of
 *   "box"      south, north, west, east
 *   "circle"   lat, lon, radius
 *   "polygon"  lat, lon of each corner */
const char *shore_stare_cover(const char *shape, const double *numbers, size_t count, int level,
                              shore_stare_set *cover);

/* The temporal indices from one date up to, but without, another. */
const char *shore_stare_period(const char *start, const char *end, shore_stare_interval *period);

/* The intervals that these are given may overlap, and come in any order. */
const char *shore_stare_union(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result);
const char *shore_stare_intersection(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result);
const char *shore_stare_difference(const shore_stare_set *one, const shore_stare_set *other, shore_stare_set *result);
const char *shore_stare_contains(const shore_stare_set *set, const int64_t *indices, size_t count, bool *found);

#ifdef __cplusplus
}
#endif

#endif
