/* A pool in a Ceph cluster, whose calls end at the task's deadline. Thread-safe once it is connected. */
#ifndef SHORE_RADOS_CLUSTER_H
#define SHORE_RADOS_CLUSTER_H

#include <rados/librados.h>

#include <shore/backend.h>

struct cluster {
    const shore_host *host;
    json_t *config;
    const char *pool_name;
    const char *file; /* NULL: where librados looks by itself */
    const char *user;
    char where[512]; /* for messages */
    rados_t handle;
    rados_ioctx_t pool; /* NULL until it is connected */
};

/* Callbacks. */
shore_status cluster_open(const shore_host *host, json_t *config, void **instance);
void cluster_close(void *instance);

/* For a namespace. Once it has succeeded, librados keeps the connection up by itself. */
shore_status cluster_connect(struct cluster *cluster, const char *space);

/* SHORE_NOT_FOUND if the object is missing. A write that has timed out may be made all the same. */
shore_status cluster_write(struct cluster *cluster, const char *object, const void *data, size_t size);
shore_status cluster_read(struct cluster *cluster, const char *object, uint64_t offset, void *buffer, size_t size,
                          size_t *got);
shore_status cluster_remove(struct cluster *cluster, const char *object);

/* For a result of librados, as in "cannot ACTION WHERE: ...". */
shore_status cluster_fail(const struct cluster *cluster, int result, const char *action);

#endif
