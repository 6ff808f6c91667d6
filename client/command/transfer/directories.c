/* Runs the import and export of a format whose files are directories. */
#include "directories.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include <shore/builtin/json.h>

#include "client/files.h"
#include "client/library.h"
#include "files/paths.h"
#include "files/workspace.h"
#include "join.h"

shore_status directories_import(const struct source *source, shore_t *store, const char *doid, size_t *columns)
{
    SHORE_AUTO_FREE char *directory = realpath(source->file.path, NULL);
    AUTO_WORKSPACE scratch = NULL;

    shore_status status = directory ? workspace_temporary(&scratch) : fail_errno(errno, "cannot resolve it");
    if (status != SHORE_OK)
        return status;

    shore_directory_transfer transfer = {sizeof transfer, store, doid, directory, scratch};
    status = source->format->descriptor.import_directory(source->format->instance, &transfer);
    *columns = transfer.columns;
    return status;
}

static bool is_of_format(const struct format *format, const char *path)
{
    AUTO_DESCRIPTOR directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return directory >= 0 && format->descriptor.recognize(format->instance, &(shore_file){path, directory}) > 0;
}

/* An empty directory needs no removal: rename replaces it, and fails for any other. */
static shore_status check_replaceable(const struct format *format, const char *path, bool overwrite, bool *in_the_way)
{
    json_auto_t *entries = NULL;
    struct stat existing;

    *in_the_way = false;
    if (lstat(path, &existing) != 0)
        return errno == ENOENT ? SHORE_OK : fail_errno(errno, "cannot create it");

    *in_the_way = S_ISLNK(existing.st_mode) || is_of_format(format, path);
    if (!*in_the_way && (files_list(path, &entries) != SHORE_OK || json_object_size(entries) > 0))
        return fail(SHORE_EXISTS, "it exists, and is not a directory of the format %s", format->name);
    return overwrite ? SHORE_OK : fail(SHORE_EXISTS, "the directory exists; --overwrite replaces it");
}

/* For file systems that cannot exchange two names, such as NFS. An interrupt in between would remove both. */
static shore_status replace_in_two_steps(const char *made, const char *path, const char *workspace)
{
    SHORE_AUTO_FREE char *former = join(workspace, "/", "former");
    shore_status status = SHORE_OK;
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (!former || rename(path, former) != 0) {
        status = fail_errno(errno, "cannot replace it");
    } else if (rename(made, path) != 0) {
        status = fail_errno(errno, "cannot name it");
        rename(former, path);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

/* What was at `path` ends up in the workspace. It is examined again, since the export took its time. */
static shore_status publish(const struct format *format, const char *made, const char *path, const char *workspace,
                            bool overwrite)
{
    bool in_the_way = false;

    shore_status status = check_replaceable(format, path, overwrite, &in_the_way);
    if (status != SHORE_OK)
        return status;
    if (!overwrite)
        return files_rename_new(made, path);
    if (!in_the_way)
        return rename(made, path) == 0 ? SHORE_OK : fail_errno(errno, "cannot name it");
    if (renameat2(AT_FDCWD, made, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
        return SHORE_OK;
    return errno == EINVAL ? replace_in_two_steps(made, path, workspace) : fail_errno(errno, "cannot replace it");
}

static shore_status run_export(const struct format *format, const struct window *window, const char *made,
                               const char *workspace)
{
    SHORE_AUTO_FREE char *scratch = join(workspace, "/", "scratch");
    SHORE_AUTO_FREE char *options = shore_json_text(window->options, 0);
    json_auto_t *description = NULL;

    if (!scratch || !options)
        return fail_memory();
    if (mkdir(scratch, S_IRWXU) != 0)
        return fail_errno(errno, "cannot create %s", scratch);
    shore_status status = library_query(window->store, window->doid, NULL, &description, json_incref(window->options));
    if (status != SHORE_OK)
        return status;

    shore_directory_transfer transfer = {sizeof transfer, window->store, window->doid, made,
                                         scratch,         description,   options};
    return format->descriptor.export_directory(format->instance, &transfer);
}

shore_status directories_export(const struct format *format, const struct window *window, const char *path,
                                bool overwrite)
{
    AUTO_WORKSPACE workspace = NULL;
    bool in_the_way = false;

    if (window->column)
        return fail(SHORE_UNSUPPORTED, "the format %s takes only a whole object; use `shore export`", format->name);
    shore_status status = check_replaceable(format, path, overwrite, &in_the_way);
    if (status == SHORE_OK)
        status = workspace_beside(path, &workspace);
    if (status != SHORE_OK)
        return status;

    SHORE_AUTO_FREE char *made = join(workspace, "/", "export");
    if (!made)
        return fail_memory();

    status = run_export(format, window, made, workspace);
    if (status == SHORE_OK)
        status = workspace_sync(made);
    if (status == SHORE_OK)
        status = publish(format, made, path, workspace, overwrite);
    return status == SHORE_OK ? path_sync_name(path) : status;
}
