/* A pool in a Ceph cluster, whose calls end at the task's deadline. */
#include "cluster.h"

#include <errno.h>
#include <math.h>
#include <semaphore.h>
#include <signal.h>

#include "../../common/settings.h"

/* In seconds. It bounds listings, which are the only calls that cannot be given up sooner. */
#define OPERATION_TIMEOUT "300"

/* What is left of an operation that is under way. */
struct operation {
    rados_completion_t completion;
    sem_t done;
};

static shore_status check_options(const shore_host *host, json_t *options)
{
    bool valid = !options || json_is_object(options);
    const char *key;
    json_t *value;

    json_object_foreach(options, key, value)
        valid &= json_is_string(value);
    return valid ? SHORE_OK
                 : host->fail(SHORE_BAD_CONFIG, "\"options\" must be an object of Ceph's settings, as strings");
}

shore_status cluster_open(const shore_host *host, json_t *config, void **instance)
{
    struct cluster settings = {host, config, "shore"};

    shore_status status =
        shore_check_keys(host, config, (const char *[]){"plugin", "name", "pool", "conf", "user", "options", NULL});
    if (status == SHORE_OK)
        status = setting_text(host, config, "pool", &settings.pool_name);
    if (status == SHORE_OK)
        status = setting_text(host, config, "conf", &settings.file);
    if (status == SHORE_OK)
        status = setting_text(host, config, "user", &settings.user);
    if (status == SHORE_OK)
        status = check_options(host, json_object_get(config, "options"));
    return status == SHORE_OK ? settings_keep(host, &settings, sizeof settings, instance) : status;
}

static void disconnect(struct cluster *cluster)
{
    if (cluster->pool)
        rados_ioctx_destroy(cluster->pool);
    if (cluster->handle)
        rados_shutdown(cluster->handle);
    cluster->pool = cluster->handle = NULL;
}

void cluster_close(void *instance)
{
    disconnect(instance);
    free(instance);
}

shore_status cluster_fail(const struct cluster *cluster, int result, const char *action)
{
    return cluster->host->fail_errno(-result, "cannot %s %s", action, cluster->where);
}

/* A value may be a key, so only names go into messages. Ceph's own log would quote a malformed one. */
static shore_status configure(struct cluster *cluster)
{
    const shore_host *host = cluster->host;
    char patience[32];
    const char *key;
    json_t *value;

    snprintf(patience, sizeof patience, "%.0f", fmax(1, round(shore_seconds(host->deadline()) - host->now())));
    rados_conf_set(cluster->handle, "log_to_stderr", "false");
    rados_conf_set(cluster->handle, "err_to_stderr", "false");
    int result = rados_conf_read_file(cluster->handle, cluster->file);
    if (result < 0 && cluster->file)
        return host->fail_errno(-result, "cannot read %s", cluster->file);

    rados_conf_set(cluster->handle, "client_mount_timeout", patience);
    rados_conf_set(cluster->handle, "rados_mon_op_timeout", patience);
    rados_conf_set(cluster->handle, "rados_osd_op_timeout", OPERATION_TIMEOUT);
    json_object_foreach(json_object_get(cluster->config, "options"), key, value) {
        if (rados_conf_set(cluster->handle, key, json_string_value(value)) < 0)
            return host->fail(SHORE_BAD_CONFIG, "Ceph refuses the option \"%s\", or its value", key);
    }
    return SHORE_OK;
}

static shore_status reach_pool(struct cluster *cluster, const char *space)
{
    const shore_host *host = cluster->host;
    char monitors[256] = "";

    rados_conf_get(cluster->handle, "mon_host", monitors, sizeof monitors);
    snprintf(cluster->where, sizeof cluster->where, "the namespace %.100s of the pool %.100s in Ceph at %s", space,
             cluster->pool_name, *monitors ? monitors : "an unknown address");
    if (!*monitors)
        return host->fail(SHORE_BAD_CONFIG,
                          "no monitor is known; give a \"conf\" file, or \"mon_host\" among the \"options\"");

    int result = rados_connect(cluster->handle);
    if (result < 0)
        return host->fail_errno(-result, "cannot connect to Ceph at %s", monitors);
    result = rados_ioctx_create(cluster->handle, cluster->pool_name, &cluster->pool);
    if (result < 0)
        return result == -ENOENT ? host->fail(SHORE_IO, "Ceph at %s has no pool \"%s\"", monitors, cluster->pool_name)
                                 : cluster_fail(cluster, result, "open");

    /* A full pool is to fail a write, and to let a removal through, where librados would hold both back. */
    rados_set_pool_full_try(cluster->pool);
    rados_ioctx_set_namespace(cluster->pool, space);
    return SHORE_OK;
}

/* The library's threads are to take none of the application's signals. */
shore_status cluster_connect(struct cluster *cluster, const char *space)
{
    sigset_t all;
    sigset_t former;

    if (cluster->pool)
        return SHORE_OK;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    int result = rados_create(&cluster->handle, cluster->user);
    shore_status status = result < 0 ? cluster->host->fail_errno(-result, "cannot start librados") : configure(cluster);
    if (status == SHORE_OK)
        status = reach_pool(cluster, space);
    if (status != SHORE_OK)
        disconnect(cluster);
    pthread_sigmask(SIG_SETMASK, &former, NULL);
    return status;
}

static void note_completion(rados_completion_t completion, void *done)
{
    (void)completion;
    sem_post(done);
}

static int begin(struct operation *operation)
{
    sem_init(&operation->done, 0, 0);
    return rados_aio_create_completion2(&operation->done, note_completion, &operation->completion);
}

/* Takes the result of starting the operation, and returns its own. Even one that is cancelled completes. */
static int end(struct cluster *cluster, struct operation *operation, int result)
{
    struct timespec deadline = cluster->host->deadline();
    bool late = false;

    if (result == 0) {
        while ((late = sem_clockwait(&operation->done, CLOCK_MONOTONIC, &deadline) != 0) && errno == EINTR)
            continue;
        if (late)
            rados_aio_cancel(cluster->pool, operation->completion);
        rados_aio_wait_for_complete_and_cb(operation->completion);
        result = rados_aio_get_return_value(operation->completion);
    }
    rados_aio_release(operation->completion);
    sem_destroy(&operation->done);
    return late && result == -ECANCELED ? -ETIMEDOUT : result;
}

static shore_status checked(const struct cluster *cluster, int result, const char *action)
{
    if (result >= 0)
        return SHORE_OK;

    shore_status status = cluster_fail(cluster, result, action);
    return result == -ENOENT ? SHORE_NOT_FOUND : status;
}

shore_status cluster_write(struct cluster *cluster, const char *object, const void *data, size_t size)
{
    struct operation operation;

    int result = begin(&operation);
    if (result == 0)
        result =
            end(cluster, &operation, rados_aio_write_full(cluster->pool, object, operation.completion, data, size));
    return result < 0 ? cluster_fail(cluster, result, "write to") : SHORE_OK;
}

shore_status cluster_read(struct cluster *cluster, const char *object, uint64_t offset, void *buffer, size_t size,
                          size_t *got)
{
    struct operation operation;

    int result = begin(&operation);
    if (result == 0)
        result =
            end(cluster, &operation, rados_aio_read(cluster->pool, object, operation.completion, buffer, size, offset));
    *got = result > 0 ? (size_t)result : 0;
    return checked(cluster, result, "read from");
}

shore_status cluster_remove(struct cluster *cluster, const char *object)
{
    struct operation operation;

    int result = begin(&operation);
    if (result == 0)
        result = end(cluster, &operation, rados_aio_remove(cluster->pool, object, operation.completion));
    return checked(cluster, result, "remove from");
}
