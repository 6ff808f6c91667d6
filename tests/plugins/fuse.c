/* Preloaded into a daemon, it kills that at a sync. The file that $SHORE_FUSE names, while it exists, starts with the
 * number of that one, and gets a dot for each. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int burn(long call, int file)
{
    const char *path = getenv("SHORE_FUSE");
    FILE *fuse = path ? fopen(path, "r+e") : NULL;
    char text[256] = "";

    if (fuse && fgets(text, sizeof text, fuse)) {
        if (strtoul(text, NULL, 10) <= strlen(text + strspn(text, "0123456789")) + 1)
            kill(getpid(), SIGKILL);
        fputc('.', fuse);
    }
    if (fuse)
        (void)fclose(fuse);
    return (int)syscall(call, file);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int fsync(int file)
{
    return burn(SYS_fsync, file);
}

int fdatasync(int file)
{
    return burn(SYS_fdatasync, file);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
