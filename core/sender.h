/* Who sends a task, as a shore_task has it. */
#ifndef SHORE_CORE_SENDER_H
#define SHORE_CORE_SENDER_H

#include <shore/plugin.h>

/* This process, as a new object. NULL if memory ran out. */
json_t *sender_describe(void);

/* A new object with what is well formed in a client's word. NULL if memory ran out. */
json_t *sender_accept(json_t *claim);

#endif
