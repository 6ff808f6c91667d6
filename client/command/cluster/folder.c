/* The directory of a cluster that `shore cluster` runs. */
#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/library.h"
#include "core/clock.h"
#include "key_files.h"

#define READY "ready "
#define FAILED "shored: "

enum {
    PAUSE_US = 20000
};

folder_path folder_file(const char *folder, const char *name)
{
    folder_path path;

    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

folder_path folder_log(const char *folder, unsigned rank)
{
    folder_path path;

    snprintf(path.text, sizeof path.text, "%s/node-%u.log", folder, rank);
    return path;
}

shore_status folder_furnish(const char *folder)
{
    static const char *const keys[] = {"key", "admin"};
    folder_path config = folder_file(folder, "daemon.json");
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < SHORE_COUNT(keys); i++) {
        if (access(folder_file(folder, keys[i]).text, F_OK) != 0)
            status = key_files_make(folder_file(folder, keys[i]).text, NULL, &(shore_key){""});
    }
    if (status != SHORE_OK || access(config.text, F_OK) == 0)
        return status;

    json_auto_t *content =
        json_pack("{s:i, s:{s:s, s:{s:{s:s, s:b}}}, s:{s:s, s:b}}", "version", 1, "daemon", "key", "key", "clients",
                  "admin", "key", "admin.pub", "admin", true, "router", "plugin", "p2p", "permanent", true);
    return json_dump_file(content, config.text, JSON_INDENT(4)) == 0
               ? SHORE_OK
               : fail_errno(errno, "cannot write %s", config.text);
}

shore_status folder_read_url(const char *folder, unsigned rank, char **url)
{
    FILE *log = fopen(folder_log(folder, rank).text, "re");
    SHORE_AUTO_FREE char *line = NULL;
    shore_status status = SHORE_OK;
    size_t capacity = 0;

    *url = NULL;
    while (log && !*url && status == SHORE_OK && getline(&line, &capacity, log) > 0 && strchr(line, '\n')) {
        if (strncmp(line, READY, strlen(READY)) == 0)
            *url = strndup(line + strlen(READY), strcspn(line + strlen(READY), " \n"));
        else if (strncmp(line, FAILED, strlen(FAILED)) == 0)
            status = fail(SHORE_IO, "daemon %u: %.*s", rank, (int)(strcspn(line, "\n") - strlen(FAILED)),
                          line + strlen(FAILED));
    }
    if (log)
        (void)fclose(log);
    return status;
}

shore_status folder_connect(const char *folder, unsigned rank, shore_t **store)
{
    SHORE_AUTO_FREE char *url = NULL;

    if (folder_read_url(folder, rank, &url) != SHORE_OK || !url)
        return fail(SHORE_NOT_FOUND, "daemon %u has not started; see %s", rank, folder_log(folder, rank).text);
    return library_connect(store, url,
                           json_pack("{s:s, s:s}", "key", folder_file(folder, "admin").text, "server_key",
                                     folder_file(folder, "key.pub").text));
}

shore_status folder_lock(const char *folder, int *file)
{
    folder_path path = folder_file(folder, "running");

    /* The launcher inherits it. */
    *file = open(path.text, O_RDWR | O_CREAT, 0600);
    if (*file >= 0 && flock(*file, LOCK_EX | LOCK_NB) == 0)
        return SHORE_OK;

    int number = errno;
    if (*file >= 0)
        close(*file);
    *file = -1;
    return number == EWOULDBLOCK ? SHORE_OK : fail_errno(number, "cannot lock %s", path.text);
}

bool folder_pause(double until)
{
    usleep(PAUSE_US);
    return clock_now() < until;
}
