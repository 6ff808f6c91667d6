/* Holds a directory's GUARD_BRIEF for the length of a scope. */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_GUARD_H
#define SHORE_CLIENT_TABLE_DIRECTORY_GUARD_H

#include "directory.h"

/* Declares a descriptor, which starts as -1. */
#define AUTO_GUARD __attribute__((cleanup(guard_release))) int

/* SHORE_DENIED if the directory may not be written. */
shore_status guard_hold(const char *directory, int *descriptor);
void guard_release(int *descriptor);

/* Whether the guard has another name too, as it has in a copy that was made with hard links. */
bool guard_is_shared(int descriptor);

/* Holds a new guard in place of the one that is held. Another process may get its turn in between. */
shore_status guard_renew(const char *directory, int *descriptor);

#endif
