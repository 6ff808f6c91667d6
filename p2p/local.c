/* What the router does with the daemon's own store. */
#include "local.h"

shore_status local_find(struct cluster *cluster, const char *doid, const char *snapshot, bool *found,
                        json_t **partition)
{
    const shore_core *core = cluster->node->core;
    shore_name name = {doid, .snapshot = snapshot};
    json_auto_t *value = NULL;

    shore_status status = core->catalog->find_attribute(core->catalog_instance, &name, SHORE_PARTITION, &value);
    *found = status == SHORE_OK;
    if (partition)
        *partition = json_incref(value);
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

shore_status local_run(struct cluster *cluster, json_t *dictionary)
{
    return cluster->node->run(cluster->node, dictionary, 0, NULL);
}

shore_status local_rename(struct cluster *cluster, const char *doid, const char *to)
{
    const shore_core *core = cluster->node->core;
    shore_transfer transfer = {.from = {doid}, .to = {to}, .whole = true};
    shore_outcome outcome = {0};

    /* As a task it would refuse cells on a volatile backend, though only the name is to be durable. */
    shore_status status = core->catalog->move(core->catalog_instance, &transfer, &outcome);
    return status == SHORE_OK ? local_write_records(cluster, SHORE_NODE_RECORD, json_object()) : status;
}

shore_status local_delete(struct cluster *cluster, const char *doid)
{
    shore_status status = local_run(cluster, json_pack("{s:s, s:s}", "operation", "delete", "doid", doid));

    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

shore_status local_describe(struct cluster *cluster, const char *doid, const char *key, json_t **value)
{
    json_t *dictionary =
        json_pack("{s:s, s:s, s:s, s:b}", "operation", "query", "doid", doid, "omit", "columns", key, true);
    json_auto_t *reply = NULL;

    shore_status status = cluster->node->run(cluster->node, dictionary, 0, &reply);
    *value = json_incref(json_object_get(reply, key));
    return status;
}

shore_status local_list(struct cluster *cluster, const char *doid, json_t *doids)
{
    const shore_core *core = cluster->node->core;
    json_auto_t *reply = json_object();
    size_t index;
    json_t *name;

    shore_status status =
        core->catalog->describe(core->catalog_instance, &(shore_name){doid}, SHORE_OMIT_COLUMNS, reply);
    json_array_foreach(json_object_get(reply, "objects"), index, name) {
        if (json_array_append_new(doids,
                                  doid ? json_sprintf("%s/%s", doid, json_string_value(name)) : json_incref(name)))
            return fail_memory(cluster);
    }
    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

shore_status local_list_fragments(struct cluster *cluster, const char *doid, json_t *doids)
{
    json_auto_t *families = json_array();

    shore_status status = local_list(cluster, doid, families);
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(families); i++)
        status = local_list(cluster, json_string_value(json_array_get(families, i)), doids);
    return status;
}

shore_status local_list_units(struct cluster *cluster, json_t *units)
{
    shore_status status = local_list(cluster, NULL, units);

    return status == SHORE_OK ? local_list_fragments(cluster, FRAGMENTS, units) : status;
}

shore_status local_list_snapshots(struct cluster *cluster, json_t **names)
{
    const shore_core *core = cluster->node->core;

    *names = json_array();
    return *names ? core->catalog->list_snapshots(core->catalog_instance, *names) : fail_memory(cluster);
}

shore_status local_read_records(struct cluster *cluster, const char *kind, const char *name, json_t **records)
{
    const shore_core *core = cluster->node->core;

    *records = json_object();
    return *records ? core->catalog->read_records(core->catalog_instance, kind, name, *records) : fail_memory(cluster);
}

shore_status local_write_records(struct cluster *cluster, const char *kind, json_t *records)
{
    const shore_core *core = cluster->node->core;
    json_auto_t *owned = records;

    return owned ? core->catalog->write_records(core->catalog_instance, kind, owned) : fail_memory(cluster);
}

shore_status local_write_record(struct cluster *cluster, const char *kind, const char *name, json_t *value)
{
    return local_write_records(cluster, kind, json_pack("{s:o}", name, value));
}
