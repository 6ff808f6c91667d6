/* The attributes by which, in the CF conventions, a column names others that describe it. */
#ifndef SHORE_ADOPTION_REFERENCES_H
#define SHORE_ADOPTION_REFERENCES_H

#include <shore/plugin.h>

/* A column names only columns of a later rank. */
enum rank {
    RANK_SUBJECT,
    RANK_COORDINATE,
    RANK_BOUNDS,
};

struct reference {
    const char *key;
    enum rank rank; /* of the columns that it names */
};

/* Ends with a NULL key. */
extern const struct reference references[];

/* The words of an attribute as a new list, which is empty unless that is text. NULL if memory ran out. */
json_t *references_split(json_t *attributes, const char *key);

#endif
