/* Builds names and paths from their parts. */
#ifndef SHORE_CLIENT_JOIN_H
#define SHORE_CLIENT_JOIN_H

#include <stdio.h>

/* The caller frees the text. NULL if memory ran out. */
static inline char *join(const char *first, const char *separator, const char *second)
{
    char *joined;

    return asprintf(&joined, "%s%s%s", first, separator, second) < 0 ? NULL : joined;
}

#endif
