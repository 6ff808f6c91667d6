/* A user's function as one step has it: its file, and the worker processes that run it. */
#ifndef SHORE_STENCIL_FUNCTION_H
#define SHORE_STENCIL_FUNCTION_H

#include <sys/stat.h>

#include <shore/builtin/services.h>

#include "../../common/child/child.h"
#include "settings.h"
#include "worker/protocol.h"

struct worker {
    struct child child;
    struct worker *next;
};

struct function {
    struct settings *settings;
    const char *name;
    shore_stencil_signature signature; /* checked */
    int tables_file;                   /* which every worker has; it starts empty */

    char file[PATH_MAX];
    struct stat found; /* the file, when the step began */
    bool is_python;
    int device; /* or -1 */

    pthread_mutex_t mutex;
    pthread_cond_t returned;
    struct worker *idle;
    unsigned taken;
};

/* Finds the function that a step names, and learns its signature from a first worker. All end with the task's arena. */
shore_status function_open(struct settings *settings, shore_task *task, json_t *step, struct function **function);

/* Lends this thread a worker, which is started if none is idle. Any thread may ask. */
shore_status function_take(struct function *function, struct worker **worker);

/* Applies the function to a block in the worker's area. */
shore_status function_call(const struct function *function, struct worker *worker, struct request *request);

/* The worker ends unless all went well. */
void function_give_back(struct function *function, struct worker *worker, shore_status status);

#endif
