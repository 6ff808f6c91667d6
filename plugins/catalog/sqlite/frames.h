/* Writes the frames of a commit to the log with one system call, where SQLite would make two for each page. */
#ifndef SHORE_SQLITE_FRAMES_H
#define SHORE_SQLITE_FRAMES_H

#include <sqlite3.h>

#include "pages.h"

enum {
    FRAME_HEADER_BYTES = 24,
    FRAME_BYTES = FRAME_HEADER_BYTES + PAGE_BYTES,
    MOST_FRAMES = 12
};

/* Those that are held back. It is too large for a caller's stack. */
struct frames {
    sqlite3_int64 offset;
    int size;
    char bytes[MOST_FRAMES * FRAME_BYTES];
};

typedef int frames_writer(sqlite3_file *log, const void *data, int size, sqlite3_int64 offset);

/* Steps a COMMIT, and returns what sqlite3_step does. */
int frames_commit(struct frames *frames, sqlite3_stmt *statement);

/* For the log's xWrite. During frames_commit on this thread it may hold the bytes back, but never past the last. */
int frames_write(frames_writer *write, sqlite3_file *log, const void *data, int size, sqlite3_int64 offset);

#endif
