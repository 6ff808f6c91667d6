/* Checks that several steps make. */
#ifndef SHORE_PROCESSOR_STEP_H
#define SHORE_PROCESSOR_STEP_H

#include <shore/builtin/services.h>

/* Reads a key of a step, and leaves *value as it is if that is absent. */
static inline shore_status step_read_whole(const shore_host *host, json_t *step, const char *key, int least, int most,
                                           int *value)
{
    json_t *given = json_object_get(step, key);

    if (given && (!json_is_integer(given) || json_integer_value(given) < least || json_integer_value(given) > most))
        return host->fail(SHORE_INVALID, "\"%s\" must be a whole number from %d to %d", key, least, most);
    *value = given ? (int)json_integer_value(given) : *value;
    return SHORE_OK;
}

/* For a step that combines elements on all threads. Only the cells of a put are serial, and a put would refuse its
 * result, but perhaps only after they had been read. */
static inline shore_status step_refuse_serial(const shore_host *host, const shore_source *input)
{
    if (input->serial)
        return host->fail(SHORE_INVALID, "it is for a get or a copy, since the steps of a put must keep the shape");
    return SHORE_OK;
}

#endif
