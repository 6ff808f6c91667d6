/* The directory that holds a native backend's segments, and their names in it. */
#include "directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define OWNER "owner"

/* Left free, so that the catalogue can still record the deletions that make room. */
#define HEADROOM SHORE_MIB(32)

segment_name name_segment(uint64_t writer, uint64_t file)
{
    segment_name name;

    snprintf(name.text, sizeof name.text, "%016" PRIx64 "-%" PRIu64 ".seg", writer, file);
    return name;
}

/* Each store's collector would take the other's segments for garbage. A directory within the store moves with it. */
static shore_status claim(const struct directory *directory)
{
    const shore_host *host = directory->host;
    size_t length = strlen(host->store);
    char owner[PATH_MAX] = "";

    SHORE_AUTO_FREE char *real = realpath(directory->path, NULL);
    if (real && strncmp(real, host->store, length) == 0 && (real[length] == '/' || real[length] == '\0'))
        return SHORE_OK;

    if ((symlinkat(host->store, directory->file, OWNER) != 0 && errno != EEXIST) ||
        readlinkat(directory->file, OWNER, owner, sizeof owner - 1) < 0)
        return host->fail_errno(errno, "cannot create %s/" OWNER, directory->path);
    if (strcmp(owner, host->store) != 0)
        return host->fail(SHORE_BAD_CONFIG,
                          "%s belongs to the store %s; give each store a \"path\" of its own or, if that store has "
                          "moved here, remove the link %s/" OWNER,
                          directory->path, owner, directory->path);
    return SHORE_OK;
}

shore_status directory_open(struct directory *directory, const shore_host *host, const char *path)
{
    *directory = (struct directory){.host = host, .file = -1};
    if (path[0] == '/')
        snprintf(directory->path, sizeof directory->path, "%s", path);
    else
        snprintf(directory->path, sizeof directory->path, "%s/%s", host->store, path);

    if (mkdir(directory->path, 0777) != 0 && errno != EEXIST)
        return host->fail_errno(errno, "cannot create the directory %s", directory->path);
    directory->file = open(directory->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory->file < 0)
        return host->fail_errno(errno, "cannot open the directory %s", directory->path);
    return claim(directory);
}

void directory_close(struct directory *directory)
{
    if (directory->file >= 0)
        close(directory->file);
}

shore_status directory_list(const struct directory *directory, shore_file_visitor *visit, void *context)
{
    shore_status status = SHORE_OK;

    DIR *stream = opendir(directory->path);
    if (!stream)
        return directory->host->fail_errno(errno, "cannot list %s", directory->path);

    for (struct dirent *entry; status == SHORE_OK && (entry = readdir(stream));) {
        char *rest;
        uint64_t writer = strtoull(entry->d_name, &rest, 16);
        uint64_t file = *rest == '-' ? strtoull(rest + 1, NULL, 10) : 0;

        /* Other files are not ours to collect. */
        if (strcmp(entry->d_name, name_segment(writer, file).text) == 0)
            status = visit(context, writer, file);
    }
    closedir(stream);
    return status;
}

uint64_t directory_room(const struct directory *directory)
{
    struct statvfs disk;

    if (fstatvfs(directory->file, &disk) != 0 || disk.f_blocks == 0)
        return UINT64_MAX;

    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    uint64_t headroom = MIN(HEADROOM, (uint64_t)disk.f_blocks * disk.f_frsize / 8);
    return MAX(available, headroom) - headroom;
}

shore_status directory_fail(const struct directory *directory, int number, const char *action, uint64_t writer,
                            uint64_t file)
{
    return directory->host->fail_errno(number, "cannot %s %s/%s", action, directory->path,
                                       name_segment(writer, file).text);
}
