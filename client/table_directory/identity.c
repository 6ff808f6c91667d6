/* Tells a directory from its copies, wherever it has been moved. */
#include "identity.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "core/error.h"

/* The device is left out, since its number may change with every mount. */
shore_status identity_read(const char *directory, struct identity *identity)
{
    struct statx facts;

    identity->text[0] = '\0';
    if (statx(AT_FDCWD, directory, 0, STATX_INO | STATX_BTIME, &facts) != 0)
        return errno == ENOENT || errno == ENOTDIR ? fail(SHORE_NOT_FOUND, "there is no directory %s", directory)
                                                   : fail_errno(errno, "cannot examine %s", directory);

    struct statx_timestamp birth = facts.stx_mask & STATX_BTIME ? facts.stx_btime : (struct statx_timestamp){0};
    snprintf(identity->text, sizeof identity->text, "%llu-%lld.%09u", (unsigned long long)facts.stx_ino,
             (long long)birth.tv_sec, birth.tv_nsec);
    return SHORE_OK;
}

bool identity_matches(const char *directory, const char *expected)
{
    struct identity identity;

    return identity_read(directory, &identity) == SHORE_OK && strcmp(identity.text, expected) == 0;
}
