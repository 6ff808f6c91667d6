/* Carries objects and columns from one store into drafts of another, in bounded memory. */
#ifndef SHORE_CLIENT_CROSSING_CARRIER_H
#define SHORE_CLIENT_CROSSING_CARRIER_H

#include <shore.h>

#include "core/error.h"

struct carrier {
    shore_t *source;
    shore_t *target;
    json_t *state;   /* the options that select what is read */
    json_t *backend; /* at the target, or NULL */
    json_t *where;   /* chooses rows, which then close up; or NULL */

    /* For a partitioned target, which has no drafts. */
    bool publicly;
    bool bare;      /* the column is left without its attributes */
    uint64_t shift; /* is added to the numbers of the rows */
};

/* With its attributes, columns and sub-objects. */
shore_status carry_object(const struct carrier *carrier, const char *from, const char *to);

/* With its attributes, and the rows that `from` names, which keep their numbers. *end is the row after the last. */
shore_status carry_column(const struct carrier *carrier, const shore_ref *from, const shore_ref *to, uint64_t *end);

#endif
