/* Writes the frames of a commit to the log with one system call, where SQLite would make two for each page. */
#ifndef SHORE_SQLITE_FRAMES_H
#define SHORE_SQLITE_FRAMES_H

#include <sqlite3.h>

typedef int frames_writer(sqlite3_file *log, const void *data, int size, sqlite3_int64 offset);

/* Steps a COMMIT, and returns what sqlite3_step does. */
int frames_commit(sqlite3_stmt *statement);

/* For the log's xWrite. During frames_commit on this thread it may hold the bytes back, but never past the last. */
int frames_write(frames_writer *write, sqlite3_file *log, const void *data, int size, sqlite3_int64 offset);

#endif
