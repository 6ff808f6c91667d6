/* The daemon as a client of itself and of its peers. */
#include "handles.h"

#include "canvass.h"

struct kept {
    struct kept *next;
    peer_name url;
    bool local;
    shore_t *handle;
};

struct handles {
    struct cluster *cluster;
    pthread_mutex_t mutex;
    struct kept *first;
};

shore_status handle_open(const struct cluster *cluster, const char *url, bool local, double timeout, shore_t **handle)
{
    const shore_node *node = cluster->node;
    json_auto_t *options = json_pack("{s:o*, s:f, s:o*, s:s*}", "local", local ? json_true() : NULL, "timeout", timeout,
                                     "key", node->keys ? json_string_nocheck(node->key_file) : NULL, "server_key",
                                     node->keys ? node->keys->public_key.text : NULL);
    SHORE_AUTO_FREE char *text = shore_json_text(options, JSON_COMPACT);

    return text ? shore_open(handle, url, text) : shore_fail(SHORE_INVALID, "the path of the key is not UTF-8");
}

struct handles *handles_new(struct cluster *cluster)
{
    struct handles *handles = calloc(1, sizeof *handles);

    if (handles)
        *handles = (struct handles){cluster, PTHREAD_MUTEX_INITIALIZER};
    return handles;
}

void handles_destroy(struct handles *handles)
{
    for (struct kept *kept = handles ? handles->first : NULL, *next; kept; kept = next) {
        next = kept->next;
        shore_close(kept->handle);
        free(kept);
    }
    free(handles);
}

/* Keeps `offered`, unless that is NULL or there is one already. Returns the one that is kept, or NULL. */
static shore_t *keep(struct handles *handles, const struct kept *wanted, shore_t *offered)
{
    SHORE_LOCKED(&handles->mutex);

    for (const struct kept *kept = handles->first; kept; kept = kept->next) {
        if (kept->local == wanted->local && same_text(kept->url.text, wanted->url.text))
            return kept->handle;
    }

    struct kept *kept = offered ? malloc(sizeof *kept) : NULL;
    if (!kept)
        return NULL;
    *kept = (struct kept){handles->first, wanted->url, wanted->local, offered};
    handles->first = kept;
    return offered;
}

/* It is opened without the lock, so that a silent peer holds up no call to another. */
static shore_status find_handle(struct handles *handles, struct callee callee, shore_t **handle)
{
    struct kept wanted = {.local = callee.daemon};
    shore_t *opened = NULL;

    if (callee.daemon)
        wanted.url = canvass_name(handles->cluster, callee.daemon);
    else
        snprintf(wanted.url.text, sizeof wanted.url.text, "%s", handles->cluster->node->clients.url);
    if (callee.drafts)
        return handle_open(handles->cluster, wanted.url.text, wanted.local, callee.timeout, handle);
    if ((*handle = keep(handles, &wanted, NULL)))
        return SHORE_OK;

    shore_status status = handle_open(handles->cluster, wanted.url.text, wanted.local, callee.timeout, &opened);
    if (status != SHORE_OK)
        return status;
    *handle = keep(handles, &wanted, opened);
    if (*handle != opened)
        shore_close(opened);
    return *handle ? SHORE_OK : shore_fail(SHORE_NO_MEMORY, "out of memory");
}

static void count_bytes(shore_task *task)
{
    json_auto_t *reply = json_loads(shore_reply(), 0, NULL);

    task->bytes_read += (uint64_t)json_integer_value(json_object_get(reply, "bytes_read"));
    task->bytes_moved += (uint64_t)json_integer_value(json_object_get(reply, "bytes_moved"));
}

shore_status handles_call(struct handles *handles, shore_task *task, struct callee callee, json_t *options,
                          handle_call *call, void *context)
{
    struct cluster *cluster = handles->cluster;
    json_auto_t *owned = options;
    shore_t *handle = NULL;

    shore_status status = add_keys(cluster, owned, json_pack("{s:f}", "timeout", callee.timeout));
    SHORE_AUTO_FREE char *text = shore_json_text(owned, JSON_COMPACT);
    if (status != SHORE_OK || !text)
        return fail_memory(cluster);

    cluster->node->idle(true);
    status = find_handle(handles, callee, &handle);
    if (status == SHORE_OK)
        status = call(handle, text, context);
    if (status == SHORE_OK)
        count_bytes(task);
    else
        status = cluster->host->fail(status == SHORE_ELSEWHERE ? SHORE_CHANGED : status, "%s", shore_error());
    if (callee.drafts)
        shore_close(handle);
    cluster->node->idle(false);
    return status;
}
