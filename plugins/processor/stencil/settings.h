/* The instance of the processor `stencil`: its configuration. */
#ifndef SHORE_STENCIL_SETTINGS_H
#define SHORE_STENCIL_SETTINGS_H

#include <shore/plugin.h>

struct settings {
    const shore_host *host;
    json_t *path; /* the only directories from which code is loaded; or NULL */
    const char *python;
    uint64_t seconds;         /* that a function may take for a block */
    _Atomic unsigned workers; /* that run now, for all tasks */
};

#endif
