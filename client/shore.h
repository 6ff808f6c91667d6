/* SHORE stores tables of N-dimensional cells, which any number of processes read and write at once.
 *
 * Guarantees
 * - A put is atomic: after any crash it is whole or absent, and no get sees part of it.
 * - A get sees every put that was committed before the get began, and every earlier put of its own handle.
 * - Every byte read is verified against a checksum. Damage is an error, never wrong data.
 * - A handle may be shared by threads, and used in both processes after fork.
 *
 * Caveats
 * - A store directory serves one host at a time; a daemon serves many.
 * - A change that fails with SHORE_TIMEOUT on its way to a daemon may have been made all the same.
 * - Puts with "ack": "buffered" are lost if the process ends within a second and without flush or close.
 * - shore_close must not run beside another call on the same handle.
 *
 * `options` is always a JSON object or NULL; docs/api.md lists the keys. No call keeps a pointer to an argument.
 */
#ifndef SHORE_H
#define SHORE_H

#include <shore/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shore shore_t;

/* Names an object, a column, or rows of a column. Names are UTF-8; in a doid, `/` leads to a sub-object. */
typedef struct {
    const char *doid;
    const char *column; /* NULL: the whole object (query, delete, copy, move) */
    uint64_t row;       /* put: SHORE_APPEND takes the next free rows atomically */
    uint64_t rows;      /* SHORE_ALL_ROWS: through the last row; 0: none */
} shore_ref;

/* Opens a store: a directory, which is created if it is missing, or the daemon at ipc://PATH or tcp://HOST:PORT. With a
 * NULL url it opens $SHORE_URL, else $XDG_DATA_HOME/shore. The options become the handle's defaults. On failure *out is
 * NULL. */
shore_status shore_open(shore_t **out, const char *url, const char *options);

/* Commits the handle's buffered puts, and reports any that were lost. With "ack": "durable", all that the handle wrote
 * survives power loss. */
shore_status shore_flush(shore_t *store, const char *options);

/* Flushes, and frees the handle whatever the result. NULL is allowed. */
shore_status shore_close(shore_t *store);

/* Writes at->rows cells, and creates the object and the column if they are missing. With no cells it sets attributes;
 * with neither column nor cells it also reserves those rows across the object. *first_row, unless NULL, is
 * where the rows went, or SHORE_APPEND after a buffered append. */
shore_status shore_put(shore_t *store, const shore_ref *at, const shore_cells *cells, uint64_t *first_row,
                       const char *options);

/* Reads rows into cells->data, or into a new buffer if that is NULL. SHORE_TOO_SMALL sets cells->size to what is
 * needed. After a failure nothing is left to free, and the content of the caller's buffer is unspecified. */
shore_status shore_get(shore_t *store, const shore_ref *at, shore_cells *cells, const char *options);

/* Describes a column, an object or, if `at` or its doid is NULL, the store. The caller frees *json with shore_free.
 * With a NULL `json` it only tells whether the thing is there. */
shore_status shore_query(shore_t *store, const shore_ref *at, char **json, const char *options);

/* Removes a column, or an object with its sub-objects. It ignores row and rows. */
shore_status shore_delete(shore_t *store, const shore_ref *at, const char *options);

/* Copies an object, a column, or the rows that `from` names to to->row. The copy shares stored bytes with its source,
 * and is independent of it. */
shore_status shore_copy(shore_t *store, const shore_ref *from, const shore_ref *to, const char *options);

/* Renames an object or a whole column, atomically. With "backend" or "to_url" it takes the cells there too. */
shore_status shore_move(shore_t *store, const shore_ref *from, const shore_ref *to, const char *options);

/* Runs an operation that looks after the store: "remove_rows", "snapshot", "drop_snapshot", "publish", "unpublish",
 * "check", "gc", "backup", "doctor", "profile" or "explain"; or a daemon: "status", "reload" or "stop"; or its cluster:
 * "peers", "locate", "forget" or "leave"; or, with a NULL store, "recipes". `at` and `json` may be NULL. The caller
 * frees *json, the report, with shore_free. */
shore_status shore_manage(shore_t *store, const char *operation, const shore_ref *at, char **json, const char *options);

/* This thread's last failure: what, where, and what to do. Valid until the thread's next call. */
const char *shore_error(void);

/* For code that wraps these calls: makes a message, formatted as by printf, what shore_error gives. Returns `status`.
 */
shore_status shore_fail(shore_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* This thread's last reply as JSON, with the time spent in each stage. Valid until the thread's next call. */
const char *shore_reply(void);

/* Frees what get, query or manage allocated. NULL is allowed. */
void shore_free(void *pointer);

#ifdef __cplusplus
}
#endif

#endif
