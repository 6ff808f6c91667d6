/* A backend keeps the bytes of extents. It knows nothing of rows, slices, checksums or what is committed.
 *
 * It keeps them in files, or what it has in their place, each known by a lease and a number. The simplest kind sets
 * `largest_file`, and has a file for each write. The other kind packs many extents into a file, and says where.
 */
#ifndef SHORE_BACKEND_H
#define SHORE_BACKEND_H

#include <shore/extent.h>

/* As the size in a locator: through the end of the file. */
#define SHORE_TO_END UINT64_MAX

/* For the plugins that ship, and may change in any release: has a payload checksummed as far as `end`. The core does
 * what is left after the write. */
struct shore_digest {
    void (*advance)(struct shore_digest *digest, uint64_t end);
};

/* What a backend is given to write. */
typedef struct {
    const void *data;
    uint64_t size;
    bool durable; /* return only when the bytes would survive power loss */
    /* The bytes as an array of so many cells of numbers or bools. Strings, bytes and whatever is encoded come as
     * scalars of uint8. */
    uint64_t rows;
    shore_layout layout;
    struct shore_digest *digest; /* for the plugins that ship; or NULL */
} shore_payload;

/* Elements of a column that a mapping must leave to others. */
typedef struct {
    shore_run run;
    shore_range box[SHORE_MAX_DIMS];       /* as indices of the cell */
    shore_range in_extent[SHORE_MAX_DIMS]; /* as indices into the mapping's box */
} shore_hole;

/* Rows of a column that an extent gives, in its box. No two mappings give the same element. */
typedef struct {
    const shore_extent *extent;
    shore_run run;
    uint64_t skip; /* the row of the extent that shows at run.row */
    const shore_hole *holes;
    size_t hole_count;
} shore_mapping;

typedef struct {
    const char *path; /* within the published object: its sub-objects and its name, joined by `/` */
    shore_layout layout;
    uint64_t rows;
    const shore_mapping *mappings;
    size_t count;
    const void *reserved[2];
} shore_mapped_column;

typedef shore_status shore_file_visitor(void *context, uint64_t writer, uint64_t file);

typedef enum {
    SHORE_BACKEND_LOCAL,
    /* On servers, which may be away for a while. It has no `sync`, and gives up each call at host->deadline(). */
    SHORE_BACKEND_REMOTE,
    /* In memory that may be emptied. It is never asked for anything durable. */
    SHORE_BACKEND_VOLATILE,
} shore_backend_kind;

typedef struct {
    shore_plugin plugin; /* `open` checks the configuration, to which the core adds "name", and reaches for nothing */
    shore_backend_kind kind;

    /* If not 0, the core cuts extents into pieces of this size, gives each a file of its own, and removes only whole
     * files. Stored extents depend on it, so it never changes. It is at least 64 KiB. */
    uint64_t largest_file;

    /* Stores the bytes where no extent has ever been. On success they survive the end of this process. With
     * `largest_file` the locator names their file; otherwise it has only the writer, and the backend sets the rest. */
    shore_status (*write)(void *instance, const shore_payload *payload, shore_locator *locator);

    /* Reads `size` bytes from `offset` within what was written. SHORE_DAMAGED means that they are gone for good. */
    shore_status (*read)(void *instance, const shore_locator *locator, uint64_t offset, void *buffer, size_t size);

    /* Frees a range of a file as far as that is possible, and the file itself if the range is from 0 to SHORE_TO_END.
     * What is already gone is no failure. */
    shore_status (*remove)(void *instance, const shore_locator *locator);

    /* Visits every file, and stops at the visitor's first failure. The visitor does not call the backend. A local
     * backend may be asked before `attach`. */
    shore_status (*list)(void *instance, shore_file_visitor *visit, void *context);

    /* Optional, if writes are always durable: makes the locator's file durable, whichever process wrote it. */
    shore_status (*sync)(void *instance, const shore_locator *locator);

    /* Optional: nothing more will be written under this lease. */
    void (*release)(void *instance, uint64_t writer);

    /* Optional: tells whether the backend can be written now, with one line for `shore doctor`. */
    shore_status (*examine)(void *instance, char *detail, size_t size);

    /* Optional: finds the storage, before its first use, and again after a failure. If it is not there, the result is
     * SHORE_NOT_FOUND, or with `create` it is made. Storage that is merely away must not pass for empty, or its cells
     * would be taken for lost. `identity` is 16 random hexadecimal digits that the catalogue keeps for this backend, by
     * which stores that share a server keep apart. */
    shore_status (*attach)(void *instance, const char *identity, bool create);

    /* Optional: makes or replaces, atomically and durably, a file that shows these columns to other programs without
     * copying their cells, and gives its path. `name` is safe in a path. With `columns` NULL it removes the file. */
    shore_status (*publish)(void *instance, const char *name, const shore_mapped_column *columns, size_t count,
                            char *path, size_t size);
} shore_backend;

/* A file's lease and number as text, for a backend that needs a name for it. */
typedef struct {
    char text[40];
} shore_file_name;

static inline shore_file_name shore_name_file(const shore_locator *locator)
{
    shore_file_name name;

    snprintf(name.text, sizeof name.text, "%016llx-%llu", (unsigned long long)locator->writer,
             (unsigned long long)locator->file);
    return name;
}

/* Visits the file that has this name, and then the suffix. Any other name is not the collector's to remove. */
static inline shore_status shore_visit_name(const char *name, const char *suffix, shore_file_visitor *visit,
                                            void *context)
{
    char *rest;
    shore_locator locator = {.writer = strtoull(name, &rest, 16)};

    locator.file = *rest == '-' ? strtoull(rest + 1, NULL, 10) : 0;
    shore_file_name own = shore_name_file(&locator);
    if (strncmp(name, own.text, strlen(own.text)) != 0 || strcmp(name + strlen(own.text), suffix) != 0)
        return SHORE_OK;
    return visit(context, locator.writer, locator.file);
}

#endif
