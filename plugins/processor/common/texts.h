/* A coordinate of strings that a step makes up, such as the names of its statistics. */
#ifndef SHORE_PROCESSOR_TEXTS_H
#define SHORE_PROCESSOR_TEXTS_H

#include <shore/builtin/services.h>

/* The list and the names outlive it. NULL if memory ran out. */
const shore_source *texts_open(shore_task *task, const char *name, const char *dimension, json_t *list);

#endif
