/* Inner places where an object lies while it is made or passes between daemons. */
#include "transit.h"

#include "local.h"
#include "ownership.h"
#include "peers.h"

#define OBJECTS "/object"

/* A new string: the doid under which the unit lies in the place. */
static json_t *doid_in(const char *place, const char *unit)
{
    if (!unit)
        return json_sprintf("%s/scratch", place);
    return json_sprintf(shore_is_inner(unit) ? "%s%s" : "%s" OBJECTS "/%s", place, unit);
}

shore_status transit_begin(struct cluster *cluster, const char *unit, struct transit *transit)
{
    transit->cluster = cluster;
    snprintf(transit->place, sizeof transit->place, TRANSIT "/%s.%s", peers_self(cluster->peers).text,
             random_identity().text);
    transit->name = doid_in(transit->place, unit);
    transit->doid = json_string_value(transit->name);
    return transit->doid ? hold_take(cluster->holds, transit->place, 0, &transit->hold) : fail_memory(cluster);
}

void transit_end(struct transit *transit)
{
    if (transit->hold && !transit->kept) {
        const shore_host *host = transit->cluster->host;
        SHORE_AUTO_FREE char *error = strdup(host->error());

        local_delete(transit->cluster, transit->place);
        host->fail(SHORE_OK, "%s", error ? error : "out of memory");
    }
    hold_release(&transit->hold);
    json_decref(transit->name);
}

shore_identity transit_source(const char *place)
{
    shore_identity source;

    snprintf(source.text, sizeof source.text, "%s", place + sizeof TRANSIT);
    return source;
}

shore_status transit_list_units(struct cluster *cluster, const char *place, json_t *units)
{
    json_auto_t *objects = json_sprintf("%s" OBJECTS, place);
    json_auto_t *fragments = json_sprintf("%s" FRAGMENTS, place);
    json_auto_t *doids = json_array();

    shore_status status =
        objects && fragments ? local_list(cluster, json_string_value(objects), doids) : fail_memory(cluster);
    size_t object_count = json_array_size(doids);
    if (status == SHORE_OK)
        status = local_list_fragments(cluster, json_string_value(fragments), doids);

    for (size_t i = 0; status == SHORE_OK && i < json_array_size(doids); i++) {
        const char *unit = json_string_value(json_array_get(doids, i)) + strlen(place);
        if (json_array_append_new(units, json_string(i < object_count ? unit + sizeof OBJECTS : unit)) != 0)
            status = fail_memory(cluster);
    }
    return status;
}

shore_status transit_unload(struct cluster *cluster, const char *place, const char *unit)
{
    json_auto_t *doid = doid_in(place, unit);

    ownership_note_arrival(cluster, unit);
    shore_status status = doid ? local_rename(cluster, json_string_value(doid), unit) : fail_memory(cluster);
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}
