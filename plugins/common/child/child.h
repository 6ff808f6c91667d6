/* A process that works for a plugin, with a socket and shared memory between them. One thread uses it at a time.
 *
 * It has a session of its own, so that Ctrl+C leaves it to the plugin.
 */
#ifndef SHORE_CHILD_H
#define SHORE_CHILD_H

#include <limits.h>

#include <shore/plugin.h>

#include "files.h"

struct child {
    const shore_host *host;
    const char *title; /* what messages call it */
    pid_t id;          /* 0 once it has ended */
    int ending;        /* then, as waitpid gave it */
    int socket;
    int area_file;
    void *area;
    size_t area_size;
};

struct launch {
    const char *title;
    char *const *arguments; /* the first is the program, which is sought in PATH unless it has a slash */
    char *const *environment;
    int extra_file; /* or -1 */
    bool silent;    /* otherwise all that it prints goes to standard error */
};

/* The path of a file that is installed beside the plugin. */
void child_locate(const char *name, char path[PATH_MAX]);

/* Whatever the result, the caller calls child_end. */
shore_status child_start(struct child *child, const shore_host *host, const struct launch *launch);

/* Gives the area at least this size. It may move. */
shore_status child_reserve(struct child *child, size_t size);

/* A failure shows when the answer is awaited. */
void child_send(const struct child *child, const void *message, size_t size);

/* Awaits a message of this size until a time on the host's clock. After a failure the child has ended. */
shore_status child_receive(struct child *child, void *message, size_t size, double deadline);

/* Ends its socket, and lets it finish until the deadline, which may be 0. Then kills it and whatever it has started. */
void child_end(struct child *child, double deadline);

#endif
