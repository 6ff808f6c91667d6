/* Writes, lists, renames and removes files and directories. */
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>

#include "core/error.h"
#include "file_names.h"
#include "join.h"

bool files_exist(const char *directory, const char *name)
{
    SHORE_AUTO_FREE char *path = join(directory, "/", name);

    return path && access(path, F_OK) == 0;
}

bool files_write_all(int file, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, bytes + done, size - done);
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

int files_entry_type(DIR *stream, const struct dirent *entry)
{
    struct stat facts;

    if (entry->d_type == DT_UNKNOWN && fstatat(dirfd(stream), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0)
        return IFTODT(facts.st_mode);
    return entry->d_type;
}

/* Returns an errno. */
static int add_entries(DIR *stream, json_t *entries)
{
    const struct dirent *entry;

    for (errno = 0; (entry = readdir(stream)); errno = 0) {
        if (entry->d_name[0] == '.')
            continue;
        SHORE_AUTO_FREE char *key = name_encode(entry->d_name);
        if (json_object_set_new(entries, key, json_integer(files_entry_type(stream, entry))) != 0)
            return ENOMEM;
    }
    return errno;
}

shore_status files_list(const char *directory, json_t **entries)
{
    DIR *stream = opendir(directory);
    if (!stream)
        return fail_errno(errno, "cannot list %s", directory);

    *entries = json_object();
    int number = *entries ? add_entries(stream, *entries) : ENOMEM;
    closedir(stream);
    return number ? fail_errno(number, "cannot list %s", directory) : SHORE_OK;
}

shore_status files_make_sibling(const char *path, char **sibling)
{
    SHORE_AUTO_FREE char *copy = strdup(path);
    const char *parent = copy ? dirname(copy) : NULL;
    uint64_t id;
    char *name;

    arc4random_buf(&id, sizeof id);
    if (!parent || asprintf(&name, "%s/.shore-%016" PRIx64 ".partial", parent, id) < 0)
        return fail_memory();
    if (mkdir(name, ACCESSPERMS) != 0) {
        shore_status status = fail_errno(errno, "cannot create a directory in %s", parent);
        free(name);
        return status;
    }
    *sibling = name;
    return SHORE_OK;
}

shore_status files_rename_new(const char *from, const char *to)
{
    /* NFS cannot rename without replacing, but all that a directory ever replaces is an empty one. */
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 || (errno == EINVAL && rename(from, to) == 0))
        return SHORE_OK;
    return errno == EEXIST || errno == ENOTEMPTY ? fail(SHORE_EXISTS, "%s was created meanwhile", to)
                                                 : fail_errno(errno, "cannot create %s", to);
}

static void remove_at(int parent, const char *name)
{
    _Alignas(struct dirent64) char buffer[2048];
    ssize_t size;

    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || unlinkat(parent, name, 0) == 0)
        return;

    AUTO_DESCRIPTOR directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    while (directory >= 0 && (size = getdents64(directory, buffer, sizeof buffer)) > 0) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer + offset);
            remove_at(directory, entry->d_name);
            offset += entry->d_reclen;
        }
    }
    unlinkat(parent, name, AT_REMOVEDIR);
}

void files_remove_tree(const char *path)
{
    remove_at(AT_FDCWD, path);
}
