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

static bool lies_in_store(const struct directory *directory)
{
    const char *store = directory->host->store;
    size_t length = strlen(store);

    SHORE_AUTO_FREE char *real = realpath(directory->path, NULL);
    return real && strncmp(real, store, length) == 0 && (real[length] == '/' || real[length] == '\0');
}

/* Each store's collector would take the other's segments for garbage. A directory within the store moves with it. */
static shore_status refuse_other_owner(const struct directory *directory)
{
    const shore_host *host = directory->host;
    char owner[PATH_MAX] = "";

    if (lies_in_store(directory))
        return SHORE_OK;
    if (readlinkat(directory->file, OWNER, owner, sizeof owner - 1) < 0 && errno != EINVAL)
        return errno == ENOENT ? SHORE_OK : host->fail_errno(errno, "cannot read %s/" OWNER, directory->path);
    if (strcmp(owner, host->store) == 0)
        return SHORE_OK;
    return host->fail(SHORE_BAD_CONFIG,
                      "%s belongs to the store %s; give each store a \"path\" of its own or, if it is this store's and "
                      "either has moved, run `ln -sfn %s %s/" OWNER "`",
                      directory->path, *owner ? owner : "that it was made in", host->store, directory->path);
}

/* Leaves `file` at -1 if there is no such directory. */
static shore_status open_if_there(struct directory *directory)
{
    if (directory->file < 0)
        directory->file = open(directory->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory->file >= 0)
        return refuse_other_owner(directory);
    return errno == ENOENT ? SHORE_OK
                           : directory->host->fail_errno(errno, "cannot open the directory %s", directory->path);
}

shore_status directory_open(struct directory *directory, const shore_host *host, const char *path)
{
    *directory = (struct directory){.host = host, .file = -1};
    if (path[0] == '/')
        snprintf(directory->path, sizeof directory->path, "%s", path);
    else
        snprintf(directory->path, sizeof directory->path, "%s/%s", host->store, path);
    return open_if_there(directory);
}

/* Within the store it is an empty file, which any way of copying keeps. It is synced, since without it the directory
 * would count as away after a power loss. */
static shore_status create_owner(const struct directory *directory)
{
    int result = lies_in_store(directory) ? mknodat(directory->file, OWNER, S_IFREG | 0666, 0)
                                          : symlinkat(directory->host->store, directory->file, OWNER);
    if ((result != 0 && errno != EEXIST) || fsync(directory->file) != 0)
        return directory->host->fail_errno(errno, "cannot create %s/" OWNER, directory->path);

    int parent = openat(directory->file, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent >= 0) {
        fsync(parent);
        close(parent);
    }
    return refuse_other_owner(directory);
}

shore_status directory_attach(struct directory *directory, bool create)
{
    const shore_host *host = directory->host;
    struct stat owner;

    if (create && mkdir(directory->path, 0777) != 0 && errno != EEXIST)
        return host->fail_errno(errno, "cannot create the directory %s", directory->path);
    shore_status status = open_if_there(directory);
    if (status != SHORE_OK)
        return status;

    if (directory->file >= 0 && fstatat(directory->file, OWNER, &owner, AT_SYMLINK_NOFOLLOW) == 0)
        return SHORE_OK;
    if (create)
        return create_owner(directory);
    return host->fail(SHORE_NOT_FOUND,
                      "the store has cells in %s, but %s missing; mount or copy it, and open the store again. To give "
                      "up the cells that are not there, run `mkdir -p %s && ln -s %s %s/" OWNER "`",
                      directory->path, directory->file < 0 ? "that directory is" : "its file \"" OWNER "\" is",
                      directory->path, host->store, directory->path);
}

void directory_close(struct directory *directory)
{
    if (directory->file >= 0)
        close(directory->file);
}

shore_status directory_list(const struct directory *directory, shore_file_visitor *visit, void *context)
{
    shore_status status = SHORE_OK;

    if (directory->file < 0)
        return SHORE_OK;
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
