/* An SQLite file system layer that keeps a checksum in each page of the database.
 *
 * The checksum is added as a page is written to the database file, and cleared again as it is read. Pages in the
 * write-ahead log therefore carry 0, and 0 passes: that is what the database holds after some other program, such as
 * the sqlite3 shell, has merged the log into it.
 */
#include "pages.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <xxhash.h>

#include "frames.h"

enum {
    CONTENT_BYTES = PAGE_BYTES - PAGE_CHECKSUM_BYTES
};

/* It lies behind the underlying file, in the room that szOsFile asks for. */
struct methods {
    sqlite3_io_methods checked; /* first, so that a file's pMethods leads here */
    const sqlite3_io_methods *plain;
};

static sqlite3_vfs *plain_vfs;
static sqlite3_vfs checked_vfs;

static uint64_t checksum(const void *page, sqlite3_int64 offset)
{
    return XXH3_64bits_withSeed(page, CONTENT_BYTES, (uint64_t)offset);
}

static bool is_page(int size, sqlite3_int64 offset)
{
    return size == PAGE_BYTES && offset % PAGE_BYTES == 0;
}

static int read_checked(sqlite3_file *file, void *buffer, int size, sqlite3_int64 offset)
{
    uint64_t stored;

    int code = ((const struct methods *)file->pMethods)->plain->xRead(file, buffer, size, offset);
    if (code != SQLITE_OK || !is_page(size, offset))
        return code;

    memcpy(&stored, (char *)buffer + CONTENT_BYTES, sizeof stored);
    memset((char *)buffer + CONTENT_BYTES, 0, sizeof stored);
    return stored == 0 || stored == checksum(buffer, offset) ? SQLITE_OK : SQLITE_IOERR_DATA;
}

/* Writing past the process's limit on file size would raise SIGXFSZ. */
static int write_within_limit(sqlite3_file *file, const void *buffer, int size, sqlite3_int64 offset)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)(offset + size) > limit.rlim_cur)
        return SQLITE_FULL;
    return ((const struct methods *)file->pMethods)->plain->xWrite(file, buffer, size, offset);
}

static int write_checked(sqlite3_file *file, const void *buffer, int size, sqlite3_int64 offset)
{
    struct {
        char content[CONTENT_BYTES];
        uint64_t checksum;
    } page;

    if (is_page(size, offset)) {
        memcpy(page.content, buffer, CONTENT_BYTES);
        page.checksum = checksum(buffer, offset);
        buffer = &page;
    }
    return write_within_limit(file, buffer, size, offset);
}

static int write_log(sqlite3_file *file, const void *buffer, int size, sqlite3_int64 offset)
{
    return frames_write(write_within_limit, file, buffer, size, offset);
}

static int open_checked(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted)
{
    (void)vfs;
    int code = plain_vfs->xOpen(plain_vfs, name, file, flags, granted);
    if (code != SQLITE_OK)
        return code;

    struct methods *methods = (struct methods *)((char *)file + plain_vfs->szOsFile);
    *methods = (struct methods){*file->pMethods, file->pMethods};
    methods->checked.iVersion = 2; /* without memory mapping, which would go round xRead */
    methods->checked.xWrite = flags & SQLITE_OPEN_WAL ? write_log : write_within_limit;
    if (flags & SQLITE_OPEN_MAIN_DB) {
        methods->checked.xWrite = write_checked;
        methods->checked.xRead = read_checked;
    }
    file->pMethods = &methods->checked;
    return SQLITE_OK;
}

static void register_vfs(void)
{
    plain_vfs = sqlite3_vfs_find("unix");
    if (!plain_vfs)
        return;
    checked_vfs = *plain_vfs;
    checked_vfs.zName = "shore";
    checked_vfs.szOsFile += sizeof(struct methods);
    checked_vfs.xOpen = open_checked;
    sqlite3_vfs_register(&checked_vfs, false);
}

const char *pages_vfs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, register_vfs);
    return "shore";
}
