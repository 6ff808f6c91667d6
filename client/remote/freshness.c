/* Tells for how long what a get read from a daemon may serve later gets. */
#include "freshness.h"

#include <xxhash.h>

#include "core/clock.h"
#include "core/network/wire.h"
#include "core/options.h"

static _Atomic uint64_t *counter_of(struct freshness *freshness, json_t *column)
{
    return &freshness->changes[XXH3_64bits(json_string_value(column), json_string_length(column)) % FRESHNESS_COUNTERS];
}

shore_status freshness_begin(struct freshness *freshness, struct job *job)
{
    const _Atomic uint64_t *counter = counter_of(freshness, json_object_get(job->dictionary, "column"));
    double max_age = 0;

    shore_status status = options_seconds(job->dictionary, "max_age", &max_age);
    if (max_age > 0 || json_object_get(job->dictionary, "as_of"))
        job->stamp = (shore_stamp){*counter, counter};
    job->trusted_until = max_age > 0 ? clock_now() + max_age : 0;
    return status;
}

void freshness_adopt(struct job *job, json_t *header, shore_counters counters)
{
    uint64_t index = 0;
    uint64_t sequence = 0;

    if (wire_read_pair(json_object_get(header, "stamp"), &index, &sequence) && index < counters.count) {
        job->stamp = (shore_stamp){sequence, counters.first + index};
        job->trusted_until = 0;
    }
}

void freshness_count(struct freshness *freshness, json_t *dictionary)
{
    if (options_say(dictionary, "operation", "put")) {
        ++*counter_of(freshness, json_object_get(dictionary, "column"));
        return;
    }
    for (size_t i = 0; i < FRESHNESS_COUNTERS; i++)
        freshness->changes[i]++;
}
