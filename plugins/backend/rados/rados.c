/* The rados backend: an object in Ceph for each extent, in a namespace of the store's own. */
#include <errno.h>

#include "cluster.h"

#define MARKER "shore-format"
#define FORMAT "1"

static shore_status find_marker(struct cluster *cluster, bool create)
{
    char format[16] = "";

    shore_status status = cluster_read(cluster, MARKER, 0, format, sizeof format - 1, &(size_t){0});
    if (status == SHORE_OK && strcmp(format, FORMAT) != 0)
        return cluster->host->fail(SHORE_TOO_NEW,
                                   "the cells in %s have format %s, but this SHORE reads up to format " FORMAT
                                   "; upgrade SHORE",
                                   cluster->where, format);
    if (status != SHORE_NOT_FOUND)
        return status;
    if (create)
        return cluster_write(cluster, MARKER, FORMAT, strlen(FORMAT));
    return cluster->host->fail(
        status, "the store has cells in %s, which has no object " MARKER "; is that the right cluster and pool?",
        cluster->where);
}

static shore_status rados_attach(void *instance, const char *identity, bool create)
{
    shore_status status = cluster_connect(instance, identity);

    return status == SHORE_OK ? find_marker(instance, create) : status;
}

static shore_status write_extent(void *instance, const shore_payload *payload, shore_locator *locator)
{
    return cluster_write(instance, shore_name_file(locator).text, payload->data, payload->size);
}

static shore_status read_extent(void *instance, const shore_locator *locator, uint64_t offset, void *buffer,
                                size_t size)
{
    struct cluster *cluster = instance;
    shore_file_name name = shore_name_file(locator);
    size_t got = 0;

    shore_status status = cluster_read(cluster, name.text, offset, buffer, size, &got);
    if (status == SHORE_NOT_FOUND || (status == SHORE_OK && got < size))
        return cluster->host->fail(SHORE_DAMAGED, "%s is gone from %s, or cut short", name.text, cluster->where);
    return status;
}

static shore_status remove_extent(void *instance, const shore_locator *locator)
{
    shore_status status = cluster_remove(instance, shore_name_file(locator).text);

    return status == SHORE_NOT_FOUND ? SHORE_OK : status;
}

/* A listing cannot be given up, so a read first shows that the cluster answers. */
static shore_status list_extents(void *instance, shore_file_visitor *visit, void *context)
{
    struct cluster *cluster = instance;
    rados_list_ctx_t listing;
    const char *name;

    shore_status status = find_marker(cluster, false);
    int result = status == SHORE_OK ? rados_nobjects_list_open(cluster->pool, &listing) : 0;
    if (status != SHORE_OK || result < 0)
        return status == SHORE_OK ? cluster_fail(cluster, result, "list") : status;

    while (status == SHORE_OK && (result = rados_nobjects_list_next(listing, &name, NULL, NULL)) == 0)
        status = shore_visit_name(name, "", visit, context);
    rados_nobjects_list_close(listing);
    return status != SHORE_OK || result == -ENOENT ? status : cluster_fail(cluster, result, "list");
}

static shore_status examine(void *instance, char *detail, size_t size)
{
    struct cluster *cluster = instance;

    snprintf(detail, size, "%s", cluster->where);
    return cluster_write(cluster, MARKER, FORMAT, strlen(FORMAT));
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "rados"), .open = cluster_open, .close = cluster_close},
    .kind = SHORE_BACKEND_REMOTE,
    .largest_file = SHORE_MIB(16), /* well below the 90 MiB that an OSD takes by default */
    .write = write_extent,
    .read = read_extent,
    .remove = remove_extent,
    .list = list_extents,
    .examine = examine,
    .attach = rados_attach,
};
