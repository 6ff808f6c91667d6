/* A directory in which something is made before it gets its name. */
#include "workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>

#include "client/files.h"
#include "core/error.h"
#include "join.h"
#include "signals.h"
#include "temporary.h"

enum {
    OPEN_DIRECTORIES = 16 /* the most that nftw keeps open */
};

void workspace_remove(char **workspace)
{
    if (*workspace)
        files_remove_tree(*workspace);
    signals_remove_on_interrupt(NULL);
    free(*workspace);
}

shore_status workspace_beside(const char *path, char **workspace)
{
    SHORE_AUTO_FREE char *sibling = NULL;

    signals_hold_interrupts();
    shore_status status = files_make_sibling(path, &sibling);
    if (status == SHORE_OK && !(*workspace = realpath(sibling, NULL))) {
        status = fail_errno(errno, "cannot resolve %s", sibling);
        files_remove_tree(sibling);
    }
    signals_remove_on_interrupt(*workspace);
    return status;
}

shore_status workspace_temporary(char **workspace)
{
    const char *parent = temporary_directory();
    SHORE_AUTO_FREE char *name = join(parent, "/", "shore-XXXXXX");

    signals_hold_interrupts();
    bool made = name && mkdtemp(name) && (*workspace = realpath(name, NULL));
    int number = errno;
    signals_remove_on_interrupt(*workspace);
    return made ? SHORE_OK : fail_errno(number, "cannot create a directory in %s ($TMPDIR)", parent);
}

/* Returns an errno. */
static int sync_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)place;
    if (kind == FTW_SL)
        return 0;

    AUTO_DESCRIPTOR file = open(path, O_RDONLY | O_CLOEXEC);
    return file >= 0 && fsync(file) == 0 ? 0 : errno;
}

shore_status workspace_sync(const char *path)
{
    int number = nftw(path, sync_entry, OPEN_DIRECTORIES, FTW_PHYS);

    return number ? fail_errno(number < 0 ? errno : number, "cannot write it") : SHORE_OK;
}
