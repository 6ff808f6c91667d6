/* Gathers the frames of a commit. Each is a header and a page, and the header of the last has the database's size. */
#include "frames.h"

#include <stdbool.h>
#include <string.h>

enum {
    DATABASE_SIZE_AT = 4,
    DATABASE_SIZE_BYTES = 4
};

static _Thread_local struct frames *gathering;

/* A transaction that has outgrown the cache has written frames already, which its commit goes back to. */
static bool has_spilled(sqlite3 *database)
{
    int pages = 0;
    int unused = 0;

    return sqlite3_db_status(database, SQLITE_DBSTATUS_CACHE_SPILL, &pages, &unused, true) != SQLITE_OK || pages > 0;
}

/* What a failure leaves behind is dropped: the log is no longer this connection's to write. */
int frames_commit(struct frames *frames, sqlite3_stmt *statement)
{
    frames->size = 0;
    gathering = has_spilled(sqlite3_db_handle(statement)) ? NULL : frames;
    int code = sqlite3_step(statement);
    gathering = NULL;
    return code == SQLITE_DONE && frames->size > 0 ? SQLITE_INTERNAL : code;
}

static bool continues(const struct frames *frames, int size, sqlite3_int64 offset)
{
    return size == (frames->size % FRAME_BYTES == 0 ? FRAME_HEADER_BYTES : PAGE_BYTES) &&
           (frames->size == 0 || offset == frames->offset + frames->size);
}

static bool ends_with_commit(const struct frames *frames)
{
    static const char none[DATABASE_SIZE_BYTES];

    return frames->size % FRAME_BYTES == 0 &&
           memcmp(frames->bytes + frames->size - FRAME_BYTES + DATABASE_SIZE_AT, none, sizeof none) != 0;
}

static int flush(struct frames *frames, frames_writer *write, sqlite3_file *log)
{
    int size = frames->size;

    frames->size = 0;
    return size > 0 ? write(log, frames->bytes, size, frames->offset) : SQLITE_OK;
}

int frames_write(frames_writer *write, sqlite3_file *log, const void *data, int size, sqlite3_int64 offset)
{
    struct frames *frames = gathering;

    if (!frames || !continues(frames, size, offset)) {
        int code = frames ? flush(frames, write, log) : SQLITE_OK;
        return code == SQLITE_OK ? write(log, data, size, offset) : code;
    }

    if (frames->size == 0)
        frames->offset = offset;
    memcpy(frames->bytes + frames->size, data, (size_t)size);
    frames->size += size;
    return frames->size == sizeof frames->bytes || ends_with_commit(frames) ? flush(frames, write, log) : SQLITE_OK;
}
