/* Whole files beside the catalogue. */
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct path path_in(const char *directory, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s", directory, name);
    return path;
}

struct path path_with_suffix(const char *directory, const char *name, const char *suffix)
{
    struct path path = path_in(directory, name);
    size_t length = strlen(path.text);

    snprintf(path.text + length, sizeof path.text - length, "%s", suffix);
    return path;
}

shore_status file_create(const shore_host *host, const char *path)
{
    unlink(path);
    return mknod(path, S_IFREG | 0666, 0) == 0 ? SHORE_OK : host->fail_errno(errno, "cannot create %s", path);
}

shore_status file_sync(const shore_host *host, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    int number = file >= 0 && fsync(file) == 0 ? 0 : errno;

    if (file >= 0)
        close(file);
    return number ? host->fail_errno(number, "cannot sync %s", path) : SHORE_OK;
}

shore_status file_rename(const shore_host *host, const char *from, const char *to)
{
    return rename(from, to) == 0 ? SHORE_OK : host->fail_errno(errno, "cannot rename %s to %s", from, to);
}
