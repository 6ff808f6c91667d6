/* A data network built outside the tree: each piece passes through a file of its own, in the directory SPOOL. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include <shore/network.h>

#ifndef SPOOL
#define SPOOL "spool"
#endif

static shore_status spool_send(void *instance, const shore_pairing *pairing, shore_bytes piece, json_t *note,
                               shore_bytes *attachment)
{
    const shore_host *host = instance;
    char path[] = SPOOL "/XXXXXX";

    (void)pairing;
    (void)attachment;
    int file = mkstemp(path);
    if (file < 0)
        return host->fail_errno(errno, "cannot create %s", path);
    bool written = write(file, piece.data, piece.size) == (ssize_t)piece.size;
    close(file);
    if (written && json_object_set_new(note, "file", json_string(strrchr(path, '/') + 1)) == 0)
        return SHORE_OK;
    return host->fail(SHORE_IO, "cannot write %s", path);
}

static shore_status spool_receive(void *instance, const shore_pairing *pairing, json_t *note,
                                  const shore_message *message, shore_locator attached, size_t size, void *room,
                                  const void **data)
{
    const shore_host *host = instance;
    const char *name = json_string_value(json_object_get(note, "file"));
    char path[PATH_MAX];

    (void)pairing;
    (void)message;
    if (!name || strchr(name, '/') || attached.size > 0)
        return host->fail(SHORE_INVALID, "a piece must come as the name of a file");

    snprintf(path, sizeof path, SPOOL "/%s", name);
    FILE *file = fopen(path, "re");
    if (!file)
        return host->fail_errno(errno, "cannot open %s", path);
    size_t length = fread(room, 1, size, file);
    (void)fclose(file);
    *data = room;
    return length == size ? SHORE_OK : host->fail(SHORE_IO, "%s is too short", path);
}

SHORE_EXPORT const shore_data_network shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(data_network, "spool")},
    .send = spool_send,
    .receive = spool_receive,
};
