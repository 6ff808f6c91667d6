/* A store's directory, and the file in it that states the version of the stored format. */
#include "directory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "error.h"
#include "json_file.h"

#define MARKER "store.json"

enum {
    STORE_FORMAT = 1
};

/* A new directory outlives a power loss only if its parent is synced. */
static shore_status make_one(const char *path)
{
    char parent[PATH_MAX];

    if (mkdir(path, 0777) != 0) {
        int number = errno;
        return access(path, F_OK) == 0 ? SHORE_OK : fail_errno(number, "cannot create the directory %s", path);
    }

    snprintf(parent, sizeof parent, "%s/..", path);
    int directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
    return SHORE_OK;
}

static shore_status make_with_parents(const char *path)
{
    SHORE_AUTO_FREE char *prefix = strdup(path);
    if (!prefix)
        return fail_memory();

    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        shore_status status = make_one(prefix);
        if (status != SHORE_OK)
            return status;
        *slash = '/';
    }
    return make_one(path);
}

/* It is empty while the process that creates the store is about to write it. It is not synced, so a power loss may
 * leave it so, or with zeros. */
static bool is_blank(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    char first = '\0';

    if (file < 0)
        return errno == ENOENT;
    bool blank = read(file, &first, 1) >= 0 && first == '\0';
    close(file);
    return blank;
}

static shore_status read_marker(const char *absolute, bool *is_new, shore_identity *catalog)
{
    json_auto_t *marker = NULL;
    char file[PATH_MAX];

    snprintf(file, sizeof file, "%s/" MARKER, absolute);
    *is_new = is_blank(file);
    if (*is_new)
        return SHORE_OK;

    shore_status status = json_file_read(file, &marker);
    if (status != SHORE_OK)
        return status == SHORE_BAD_CONFIG ? SHORE_DAMAGED : status;
    json_int_t format = json_integer_value(json_object_get(marker, "format"));
    if (format > STORE_FORMAT)
        return fail(SHORE_TOO_NEW, "the store has format %lld, but this SHORE reads up to format %d; upgrade SHORE",
                    format, STORE_FORMAT);
    if (format < 1)
        return fail(SHORE_DAMAGED, "%s states no \"format\"", file);

    const char *identity = json_string_value(json_object_get(marker, "catalog"));
    snprintf(catalog->text, sizeof catalog->text, "%s", identity ? identity : "");
    return SHORE_OK;
}

shore_status directory_open(const char *path, char **absolute, bool *is_new, shore_identity *catalog)
{
    struct stat facts;

    if (stat(path, &facts) != 0) {
        shore_status status = make_with_parents(path);
        if (status != SHORE_OK)
            return status;
    } else if (!S_ISDIR(facts.st_mode)) {
        return fail(SHORE_INVALID, "this is a file, but a store is a directory; `shore import` reads files");
    }

    *absolute = realpath(path, NULL);
    if (!*absolute)
        return fail_errno(errno, "cannot resolve the path");
    return read_marker(*absolute, is_new, catalog);
}

bool directory_has(const char *path, const char *name)
{
    char file[PATH_MAX];

    snprintf(file, sizeof file, "%s/%s", path, name);
    return access(file, F_OK) == 0;
}

bool directory_is_marked(const char *path)
{
    return directory_has(path, MARKER);
}

shore_status directory_mark(const char *absolute, shore_identity catalog)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/" MARKER, absolute);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return fail_errno(errno, "cannot create %s", path);

    /* Processes that race here write the same bytes to the same place. */
    int number = dprintf(file, "{\"format\": %d, \"catalog\": \"%s\"}\n", STORE_FORMAT, catalog.text) < 0 ? errno : 0;
    close(file);
    return number ? fail_errno(number, "cannot write %s", path) : SHORE_OK;
}
