/* Tells a directory from its copies, wherever it has been moved. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_IDENTITY_H
#define SHORE_CLIENT_TABLE_DIRECTORY_IDENTITY_H

#include "directory.h"

/* What a directory keeps when it is moved, and a copy does not get: its inode and its time of birth. */
struct identity {
    char text[64];
};

/* SHORE_NOT_FOUND if there is no such directory. */
shore_status identity_read(const char *directory, struct identity *identity);

/* False also if the directory cannot be examined. */
bool identity_matches(const char *directory, const char *expected);

#endif
