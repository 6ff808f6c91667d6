/* Reads and replaces the small files of a table's directory. */
#include "contents.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "client/file_names.h"
#include "client/files.h"
#include "client/join.h"
#include "core/error.h"

/* The lock makes one name enough, so kill -9 leaves at most one such file. */
#define TEMPORARY ".shore.partial"
#define STOCK_DATA_PREFIX "table.f"

/* False with errno set. The caller frees *bytes either way. */
static bool read_at(int directory, const char *name, struct stat *facts, char **bytes, size_t *size)
{
    AUTO_DESCRIPTOR file = openat(directory, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || fstat(file, facts) != 0 || !(*bytes = malloc((size_t)facts->st_size + 1)))
        return false;

    ssize_t count = 1;
    for (*size = 0; count > 0 && *size < (size_t)facts->st_size; *size += (size_t)count) {
        count = read(file, *bytes + *size, (size_t)facts->st_size - *size);
        if (count < 0)
            return false;
    }
    return true;
}

shore_status contents_read(const char *directory, const char *name, char **bytes, size_t *size)
{
    SHORE_AUTO_FREE char *path = join(directory, "/", name);
    struct stat facts;

    if (!path)
        return fail_memory();
    if (read_at(AT_FDCWD, path, &facts, bytes, size))
        return SHORE_OK;
    return errno == ENOENT || errno == ENOTDIR ? fail(SHORE_NOT_FOUND, "there is no file %s", path)
                                               : fail_errno(errno, "cannot read %s", path);
}

/* Returns an errno. A file with other hard links is replaced in any case, since casacore rewrites some in place. */
static int replace_at(int directory, const char *name, const void *bytes, size_t size)
{
    SHORE_AUTO_FREE char *present = NULL;
    size_t present_size = 0;
    struct stat facts;

    bool exists = read_at(directory, name, &facts, &present, &present_size);
    if (exists && facts.st_nlink == 1 && present_size == size && memcmp(present, bytes, size) == 0)
        return 0;

    unlinkat(directory, TEMPORARY, 0);
    int file = openat(directory, TEMPORARY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (file < 0)
        return errno;
    if (exists)
        fchmod(file, facts.st_mode & DEFFILEMODE);

    int number = files_write_all(file, bytes, size) ? 0 : errno;
    if (close(file) != 0 && !number)
        number = errno;
    if (!number && renameat(directory, TEMPORARY, directory, name) != 0)
        number = errno;
    if (number)
        unlinkat(directory, TEMPORARY, 0);
    return number;
}

/* Returns an errno, and changes `path`. */
static int replace_below(int directory, char *path, const void *bytes, size_t size)
{
    const char *name = strsep(&path, "/");
    if (!path)
        return replace_at(directory, name, bytes, size);

    if (mkdirat(directory, name, ACCESSPERMS) != 0 && errno != EEXIST)
        return errno;
    AUTO_DESCRIPTOR below = openat(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return below < 0 ? errno : replace_below(below, path, bytes, size);
}

shore_status contents_replace(const char *directory, const char *path, const void *bytes, size_t size)
{
    SHORE_AUTO_FREE char *parts = strdup(path);
    if (!parts)
        return fail_memory();

    AUTO_DESCRIPTOR top = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int number = top < 0 ? errno : replace_below(top, parts, bytes, size);
    return number ? fail_errno(number, "cannot write %s/%s", directory, path) : SHORE_OK;
}

shore_status contents_check_path(const char *directory, const char *path)
{
    SHORE_AUTO_FREE char *whole = join(directory, "/", path);
    if (!whole)
        return fail_memory();

    for (char *part = whole + strlen(directory) + 1; part;) {
        char *slash = strchr(part, '/');
        struct stat facts;
        if (slash)
            *slash = '\0';
        if (!*part || *part == '.' || strcmp(part, TABLE_POINTER) == 0 || strcmp(part, TABLE_GUARD) == 0 ||
            (slash && lstat(whole, &facts) == 0 && S_ISLNK(facts.st_mode)))
            return fail(SHORE_INVALID, "a table's description names \"%s\", which is no place in %s", path, directory);
        if (slash)
            *slash = '/';
        part = slash ? slash + 1 : NULL;
    }
    return SHORE_OK;
}

static shore_status write_file(const char *directory, const char *key, json_t *content)
{
    size_t size = 0;
    SHORE_AUTO_FREE char *path = name_decode(key);
    SHORE_AUTO_FREE void *bytes = table_decode(content, &size);

    if (!path || !bytes)
        return fail(SHORE_DAMAGED, "cannot decode what the description of %s holds for %s", directory, key);
    shore_status status = contents_check_path(directory, path);
    return status == SHORE_OK ? contents_replace(directory, path, bytes, size) : status;
}

static shore_status write_files(const char *directory, json_t *files, bool with_subdirectories)
{
    const char *key;
    json_t *content;

    json_object_foreach(files, key, content) {
        shore_status status = with_subdirectories || !strchr(key, '/') ? write_file(directory, key, content) : SHORE_OK;
        if (status != SHORE_OK)
            return status;
    }
    return SHORE_OK;
}

shore_status table_write_files(const char *directory, json_t *files)
{
    return write_files(directory, files, true);
}

shore_status table_write_own_files(const char *directory, json_t *files)
{
    return write_files(directory, files, false);
}

bool contents_hold_stock_data(json_t *entries)
{
    const char *name;
    json_t *type;

    json_object_foreach(entries, name, type) {
        if (strncmp(name, STOCK_DATA_PREFIX, strlen(STOCK_DATA_PREFIX)) == 0)
            return true;
    }
    return false;
}
