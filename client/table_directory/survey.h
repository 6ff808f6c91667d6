/* Finds out what the subdirectories of a table hold. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_SURVEY_H
#define SHORE_CLIENT_TABLE_DIRECTORY_SURVEY_H

#include "directory.h"

/* In `subtables`, the key of the reason why a subtable is not in the store. */
#define SUBTABLE_ABSENT "absent"

/* Makes a description's `subtables`, which the caller owns, and adds to its `files` unless that is NULL. Subtables that
 * are copies fork first, as claim_below has it for `abandoned`. Hold GUARD_BRIEF. */
shore_status survey_take(const struct table *table, const char *abandoned, json_t *files, json_t **subtables);

/* Takes a survey, and saves its `subtables` in the description that `report` has, if any. The revision stays, and
 * must be the object's: SHORE_CHANGED. Hold GUARD_BRIEF. */
shore_status survey_save(const struct table *table, const char *abandoned, json_t *report);

/* Whether a survey of the parent is called for, since its description does not lead to the subtable by its name. */
bool survey_misses(const struct table *parent, json_t *report, const struct table *subtable);

/* The doid that a string in the `subtables` of the object `doid` stands for. The caller frees it. */
char *survey_resolve(const char *doid, json_t *link);

#endif
