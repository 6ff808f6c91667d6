/* An instance of a plugin, and the gate that keeps its thread model. */
#ifndef SHORE_CORE_INSTANCE_H
#define SHORE_CORE_INSTANCE_H

#include <pthread.h>

#include <shore/plugin.h>

struct instance {
    const shore_plugin *plugin; /* NULL unless it is open */
    void *state;
    pthread_mutex_t *gate; /* NULL if the plugin needs none */
    pthread_mutex_t own_gate;
};

/* `plugin`, `host` and `config` must outlive the instance, which must not move. */
shore_status instance_open(struct instance *instance, const shore_plugin *plugin, const shore_host *host,
                           json_t *config);
void instance_close(struct instance *instance);

/* Every callback runs between these two. A thread that is inside may enter again. */
shore_status instance_enter(struct instance *instance);
void instance_leave(struct instance *instance);

#endif
