/* The tie between a casacore table's directory and its object in a store. It needs no casacore, and both the storage
 * manager and the `shore` command use it. docs/format.md describes the files and attributes.
 *
 * A directory that was created for an object, attached to it, or moved since, is one of its homes. Any other directory
 * that names the object is a copy. A copy cannot be seen when it is made, so the object's state is pinned before it
 * changes, and the copy gets an object of its own, from that state, when it is first used.
 *
 * Functions fail with fail(), and keep no argument. Threads may call them for different `struct table`s.
 * table_create, table_claim and table_advance take GUARD_BRIEF themselves, and the first two may take that of the
 * tables around the directory, so their caller holds neither.
 */
#ifndef SHORE_CLIENT_TABLE_DIRECTORY_H
#define SHORE_CLIENT_TABLE_DIRECTORY_H

#include <shore.h>
#include <shore/builtin/casacore.h>
#include <shore/builtin/json.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the pointer, of the attributes below, and of the way in which cells are kept. */
#define TABLE_FORMAT 1

/* Files of the directory, besides TABLE_DAT. */
#define TABLE_POINTER "table.shore"
#define TABLE_GUARD "table.shorelock"

/* Attributes of the object, besides TABLE_DESCRIPTION. */
#define TABLE_MARK "_casacore"              /* `format`, and a random `id` */
#define TABLE_VERSION "_casacore_version"   /* counts the states that a copy may have */
#define TABLE_HOMES "_casacore_homes"       /* by the directory's identity: `host`, `path` and `version` */
#define TABLE_EPOCH "_casacore_epoch"       /* random; changes when row numbers or column names change meaning */
#define TABLE_REVISION "_casacore_revision" /* counts descriptions, from 0 for none */
#define TABLE_TURN "_casacore_turn"         /* changes whenever a process begins to merge slices */
#define TABLE_APPENDER "_casacore_appender" /* true while the only home may number new rows by itself */

/* The object below which tables get a doid when nobody names one. Only those are ever collected. */
#define TABLE_ROOT "casacore"

struct table {
    const char *directory; /* absolute; the caller's */
    shore_t *store;        /* the caller's, opened at the pointer's `url` */

    /* `format`, `url`, `doid`, `id`, `version`, `home` (the identity of the directory that it was written in), and
     * perhaps `options`, which every call on the object must be given: `draft`, `as_of`. The caller releases it. */
    json_t *pointer;
};

/* SHORE_NOT_FOUND only if the directory has no pointer. */
shore_status table_read_pointer(const char *directory, json_t **pointer);

/* Opens the store that a pointer names, but never creates it. */
shore_status table_open_store(json_t *pointer, shore_t **store);

/* The URL by which a process in any working directory finds the store at `url`, or for NULL the default store. The
 * store must exist. The caller frees the result. */
shore_status table_absolute_url(const char *url, char **absolute);

/* Makes an empty object for the directory, which exists, and sets table->pointer. Without a `doid` it is a sub-object
 * if the directory lies in another table's of the same store, whose `options` it then inherits. `options` may be NULL.
 */
shore_status table_create(struct table *table, const char *url, const char *doid, json_t *options);

/* Makes the directory a home, and records where it now is. For a copy that makes a new object, subtables included, and
 * changes table->pointer. A copy that may not be written gets `options` that read its state instead. A pointer that has
 * `options` is taken as it is. Unless `report` is NULL, it gets the query of the object, with its columns. */
shore_status table_claim(struct table *table, json_t **report);

/* Pins the object's state for the copies that may exist, and moves the directory on to the next version. */
shore_status table_advance(struct table *table);

/* Saves a description as `revision` + 1, or fails with SHORE_CHANGED if the object's is no longer `revision`. `files`
 * maps "table.dat" and "table.info" to their content, from table_encode; what the subdirectories hold is added here.
 * `options` are further options for the put, such as more `attributes`, or NULL. Hold GUARD_BRIEF. */
shore_status table_describe(struct table *table, json_int_t revision, json_t *files, json_t *managers, json_t *options);

/* Replaces each of these files of the directory atomically, where its content differs. Hold GUARD_BRIEF. */
shore_status table_write_files(const char *directory, json_t *files);

/* The same, less the files in subdirectories. Those change without a new description, so the directory knows best. */
shore_status table_write_own_files(const char *directory, json_t *files);

/* Bytes as a JSON string, and back. NULL if memory ran out or, for table_decode, the text is no such string. The caller
 * frees the bytes. */
json_t *table_encode(const void *bytes, size_t size);
void *table_decode(json_t *text, size_t *size);

/* A new JSON string of 16 random hexadecimal digits; NULL after fail(). */
json_t *table_new_id(void);

/* The guard is a file of GUARD_SIZE bytes, zeros at first, that the users of a directory map, and whose bytes they
 * lock. It is only ever opened for writing, so a process that opens it for reading is making a copy. */
enum {
    GUARD_SIZE = 128
};

enum guard_lock {
    GUARD_BRIEF,    /* while the pointer or the description is changed */
    GUARD_WRITERS,  /* shared while a process has changes that it has not flushed */
    GUARD_CREATORS, /* shared while a process has a table open that it created */
    GUARD_CHANGERS, /* shared while a process has a table open that it has changed */
    GUARD_APPENDERS /* shared while a process numbers new rows with the guard's counter */
};

/* Creates the guard if it is missing. SHORE_DENIED if the directory may not be written. */
shore_status guard_open(const char *directory, int *descriptor);

/* Sets an open file description's lock to F_RDLCK, F_WRLCK or F_UNLCK. SHORE_TIMEOUT after `seconds`, which may be 0.
 */
shore_status guard_lock(int descriptor, enum guard_lock lock, short type, double seconds);

#ifdef __cplusplus
}
#endif

#endif
