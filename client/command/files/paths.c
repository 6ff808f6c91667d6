/* What a file and a directory both need to get their names. */
#include "paths.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "core/error.h"

char *path_trim_slashes(const char *path)
{
    size_t length = strlen(path);

    while (length > 1 && path[length - 1] == '/')
        length--;
    return strndup(path, length);
}

/* A directory that may be written but not read cannot be synced, which is no reason to fail. */
shore_status path_sync_name(const char *path)
{
    SHORE_AUTO_FREE char *copy = strdup(path);
    int directory = copy ? open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (directory < 0)
        return SHORE_OK;

    shore_status status = fsync(directory) == 0 ? SHORE_OK : fail_errno(errno, "cannot sync its directory");
    close(directory);
    return status;
}
