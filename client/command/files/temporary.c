/* Where a command keeps what it needs only while it runs. */
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"
#include "join.h"

/* Unlike /tmp, /var/tmp is never in memory. */
const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/var/tmp";
}

shore_status temporary_file(int *descriptor)
{
    SHORE_AUTO_FREE char *path = join(temporary_directory(), "/", "shore-XXXXXX");

    *descriptor = path ? mkostemp(path, O_CLOEXEC) : -1;
    if (*descriptor < 0)
        return fail_errno(errno, "cannot hold it in %s ($TMPDIR)", temporary_directory());
    unlink(path);
    return SHORE_OK;
}
