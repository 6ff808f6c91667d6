/* The record that a daemon keeps of a unit from before it gives it up until long after. */
#include "forwarding.h"

#include "holds.h"
#include "local.h"

#define FORWARD_RECORD "forward"

bool forwarding_is(json_t *record, const char *state)
{
    return same_text(text_of(record, "state"), state);
}

shore_status forwarding_record(struct cluster *cluster, const struct forwarding *forwarding, const char *state)
{
    return local_write_record(cluster, FORWARD_RECORD, forwarding->unit,
                              json_pack("{s:s, s:s, s:s, s:I}", "to", forwarding->peer, "transit", forwarding->place,
                                        "state", state, "time", (json_int_t)time(NULL)));
}

shore_status forwarding_erase(struct cluster *cluster, const char *unit)
{
    return local_write_record(cluster, FORWARD_RECORD, unit, json_null());
}

shore_status forwarding_read(struct cluster *cluster, const char *unit, json_t **records)
{
    return local_read_records(cluster, FORWARD_RECORD, unit, records);
}

shore_status forwarding_tell(struct cluster *cluster, const char *unit, json_t *answer)
{
    json_auto_t *records = NULL;

    shore_status status = forwarding_read(cluster, unit, &records);
    json_t *record = json_object_get(records, unit);
    if (status != SHORE_OK || !record)
        return status;
    return add_keys(cluster, answer,
                    forwarding_is(record, "taken")
                        ? json_pack("{s:O}", "moved", json_object_get(record, "transit"))
                        : json_pack("{s:b, s:O}", "undecided", true, "to", json_object_get(record, "to")));
}

shore_status forwarding_needs(struct cluster *cluster, const char *place, bool *needed)
{
    json_auto_t *records = NULL;
    const char *unit;
    json_t *record;

    *needed = holds_have(cluster->holds, place);
    shore_status status = forwarding_read(cluster, NULL, &records);
    json_object_foreach(records, unit, record)
        *needed |= !forwarding_is(record, "taken") && same_text(text_of(record, "transit"), place);
    return status;
}
