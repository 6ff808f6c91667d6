/* A backend that packs extents into large files, called segments, and reads them with pread.
 *
 * The plugin says how a segment is written. Each thread that writes meanwhile gets one of its own, since a file takes
 * one write at a time.
 */
#ifndef SHORE_SEGMENTS_SEGMENTS_H
#define SHORE_SEGMENTS_SEGMENTS_H

#include <stdatomic.h>

#include "open_files.h"

#define FULL_SEGMENT SHORE_MIB(1024)

/* The start of a segment that is being written. */
struct segment {
    struct segment *next;
    const struct directory *directory;
    shore_locator name;
    uint64_t used; /* the end of its cells */
};

struct segment_kind {
    struct segment_form form;
    size_t size; /* of the struct that starts with a struct segment */

    /* For payloads like this one, of which a segment that is now full took `earlier` bytes. SHORE_EXISTS, with no
     * message, if the name is taken. After a failure it has nothing to close. */
    shore_status (*create)(struct segment *segment, const shore_payload *payload, uint64_t earlier);
    /* Optional: by default any payload does, and there is room until it has FULL_SEGMENT bytes. */
    bool (*suits)(const struct segment *segment, const shore_payload *payload);
    bool (*has_room)(const struct segment *segment, const shore_payload *payload);
    /* Sets the locator's offset and size. After a failure the segment is closed. */
    shore_status (*append)(struct segment *segment, const shore_payload *payload, shore_locator *locator);
    void (*close)(struct segment *segment);
};

struct segments {
    const struct segment_kind *kind;
    struct directory directory;
    struct open_files readable;
    pthread_mutex_t mutex;
    struct segment *idle; /* being written, but by no thread just now; the last used first */
    _Atomic uint64_t next_number;
};

/* Begins an instance with no directory yet, at the start of memory that segments_close frees. */
void segments_init(struct segments *segments, const shore_host *host, const struct segment_kind *kind);

/* An instance for the directory in the key "path". */
shore_status segments_open(const shore_host *host, json_t *config, const struct segment_kind *kind, void **instance);

/* Syncs all files of a segment that is a directory, and their names. */
shore_status segment_sync_inner(const struct directory *directory, const shore_locator *locator);

/* Callbacks. */
void segments_close(void *instance);
shore_status segments_attach(void *instance, const char *identity, bool create);
shore_status segments_write(void *instance, const shore_payload *payload, shore_locator *locator);
shore_status segments_read(void *instance, const shore_locator *locator, uint64_t offset, void *buffer, size_t size);
shore_status segments_remove(void *instance, const shore_locator *locator);
shore_status segments_list(void *instance, shore_file_visitor *visit, void *context);
shore_status segments_sync(void *instance, const shore_locator *locator);
void segments_release(void *instance, uint64_t writer);
shore_status segments_examine(void *instance, char *detail, size_t size);

/* For the descriptor of a local backend, which adds `examine`. */
#define SEGMENT_CALLBACKS                                                                             \
    .write = segments_write, .read = segments_read, .remove = segments_remove, .list = segments_list, \
    .sync = segments_sync, .release = segments_release, .attach = segments_attach

#endif
