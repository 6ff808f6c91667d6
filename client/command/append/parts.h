/* Names and describes the drafts of an append. They lie below the target's name, so the rights to that suffice. */
#ifndef SHORE_COMMAND_APPEND_PARTS_H
#define SHORE_COMMAND_APPEND_PARTS_H

#include <shore.h>

#include "core/error.h"

/* Part 0 is what the object held before, and part N the Nth file. */
struct parts {
    const char *doid;
    char *const *files;
    size_t last;
    size_t first;   /* 1 if there was no object */
    shore_t *store; /* once it is open */
};

/* `object` is a path below the part, such as "" or "/a". The caller frees the doid; NULL if memory ran out. */
char *parts_doid(const struct parts *parts, size_t part, const char *object);
char *parts_whole(const struct parts *parts, const char *object);

/* The caller owns *description, which is that of a query. */
shore_status parts_describe(const struct parts *parts, size_t part, const char *object, json_t **description);

/* What the user calls it. */
static inline const char *parts_name(const struct parts *parts, size_t part)
{
    return part > 0 ? parts->files[part - 1] : parts->doid;
}

#endif
