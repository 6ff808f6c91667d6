/* The directory that holds a backend's segments, and their names in it. */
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

static segment_name name_with(const struct directory *directory, const shore_locator *locator, const char *inner)
{
    segment_name name;

    snprintf(name.text, sizeof name.text, "%s%s%s", shore_name_file(locator).text, directory->form->suffix, inner);
    return name;
}

segment_name name_segment(const struct directory *directory, const shore_locator *locator)
{
    return name_with(directory, locator, "");
}

segment_name name_cells(const struct directory *directory, const shore_locator *locator)
{
    return name_with(directory, locator, directory->form->inner);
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

shore_status directory_open(struct directory *directory, const char *path)
{
    if (path[0] == '/')
        snprintf(directory->path, sizeof directory->path, "%s", path);
    else
        snprintf(directory->path, sizeof directory->path, "%s/%s", directory->host->store, path);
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

    for (struct dirent *entry; status == SHORE_OK && (entry = readdir(stream));)
        status = shore_visit_name(entry->d_name, directory->form->suffix, visit, context);
    closedir(stream);
    return status;
}

struct tally {
    const struct directory *directory;
    uint64_t bytes;
};

static shore_status add_use(void *context, uint64_t writer, uint64_t file)
{
    struct tally *tally = context;
    struct stat facts;

    if (fstatat(tally->directory->file, name_cells(tally->directory, &(shore_locator){writer, file}).text, &facts, 0) ==
        0)
        tally->bytes += (uint64_t)facts.st_blocks * S_BLKSIZE;
    return SHORE_OK;
}

uint64_t directory_use(const struct directory *directory)
{
    struct tally tally = {directory};

    directory_list(directory, add_use, &tally);
    return tally.bytes;
}

uint64_t directory_room(const struct directory *directory)
{
    uint64_t capacity = directory->capacity;
    uint64_t room = capacity ? capacity - MIN(directory_use(directory), capacity) : UINT64_MAX;
    struct statvfs disk;

    if (fstatvfs(directory->file, &disk) != 0 || disk.f_blocks == 0)
        return room;

    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    uint64_t headroom = MIN(HEADROOM, (uint64_t)disk.f_blocks * disk.f_frsize / 8);
    return MIN(room, MAX(available, headroom) - headroom);
}

int directory_free_range(const struct directory *directory, int file, uint64_t offset, uint64_t size)
{
    off_t start = (off_t)(directory->form->header_size + offset);
    off_t length = size == SHORE_TO_END ? lseek(file, 0, SEEK_END) - start : (off_t)size;

    if (length <= 0)
        return 0;
    if (size == SHORE_TO_END && !directory->form->keeps_length)
        return ftruncate(file, start) == 0 ? 0 : errno;
    if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, length) == 0)
        return 0;
    return errno == EOPNOTSUPP ? 0 : errno;
}

int directory_each_inner(const struct directory *directory, const shore_locator *locator,
                         int (*act)(int segment, const char *name))
{
    int segment = openat(directory->file, name_segment(directory, locator).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = segment < 0 ? NULL : fdopendir(segment);
    int number = stream ? 0 : errno;

    for (struct dirent *entry; stream && number == 0 && (entry = readdir(stream));)
        number = entry->d_name[0] == '.' ? 0 : act(segment, entry->d_name);
    if (stream)
        closedir(stream);
    else if (segment >= 0)
        close(segment);
    return number;
}

shore_status directory_fail(const struct directory *directory, int number, const char *action,
                            const shore_locator *locator)
{
    const shore_host *host = directory->host;

    if (number == ENOSPC && directory->capacity)
        return host->fail(SHORE_NO_SPACE,
                          "%s is full: its segments take %" PRIu64 " MiB, and its \"capacity\" is %" PRIu64 " MiB",
                          directory->path, directory_use(directory) / SHORE_MIB(1), directory->capacity / SHORE_MIB(1));
    return host->fail_errno(number, "cannot %s %s/%s", action, directory->path, name_cells(directory, locator).text);
}
