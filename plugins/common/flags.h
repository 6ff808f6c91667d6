/* Checks the options that are true or false, which shore_flag then reads. */
#ifndef SHORE_COMMON_FLAGS_H
#define SHORE_COMMON_FLAGS_H

#include <shore/builtin/services.h>

static inline shore_status check_flag(const shore_task *task, const char *key)
{
    json_t *value = json_object_get(task->dictionary, key);

    if (!value || json_is_boolean(value))
        return SHORE_OK;
    return task->host->fail(SHORE_INVALID, "the option \"%s\" must be true or false", key);
}

#endif
