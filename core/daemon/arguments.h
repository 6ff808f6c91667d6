/* The command line of shored. */
#ifndef SHORE_DAEMON_ARGUMENTS_H
#define SHORE_DAEMON_ARGUMENTS_H

#include <shore/plugin.h>

/* The caller provides the two lists. */
struct arguments {
    json_t *urls;
    json_t *peers;
    const char *store;
    const char *config_file; /* or NULL */
    const char *monitor;     /* or NULL */
    bool insecure;
    bool no_mpi;
    const char *information; /* to print, instead of serving */
};

shore_status arguments_parse(int count, char **words, struct arguments *arguments);

#endif
