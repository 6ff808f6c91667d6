/* The ABI of format plugins, which bring files into a store and out of it. They run in the `shore` command.
 *
 * A plugin only translates: it describes the arrays in a file as datasets, and reads or writes boxes of their records
 * as the file's library lays them out. The command chooses the boxes, takes records apart into columns, converts byte
 * order and text, bounds the memory, and makes the whole transfer atomic.
 *
 * An `object` is a path below the object that is being imported or exported: "" for that one, "/a/b" for a sub-object.
 * `metadata` is a JSON object with the keys `attributes`, `attribute_types` and `dimensions` of docs/api.md, all
 * optional. An object's may also have `details`, which are kept with it and handed back on export. No function here
 * keeps or takes over an argument.
 *
 * The type of a record is a JSON tree. Each node has
 *
 *   width        the bytes in one element
 *   shape        optional: the node is an array of such elements, in C order
 *   name, offset in a member: its name, and where it starts in its parent's element
 *
 * and is one of
 *
 *   members      a list of nodes
 *   unsupported  what it is, in the plural, if SHORE has no place for it; the command leaves it out and warns
 *   datatype     the name of the column's datatype, with these optional keys:
 *     swapped      true if the byte order is not the host's
 *     column       export: the column that the leaf stands for
 *     metadata     import: the column's, in place of the dataset's
 *     details      an object that is kept with the column and handed back on export, such as an enumeration's labels
 *     encoding     how an element is held, if not as in a column; strings and bytes must say
 *                    "half"      IEEE binary16, for float32; import only
 *                    "padded"    `width` bytes, less trailing zeros
 *                    "ucs4"      `width` / 4 code points, less trailing zeros
 *                    "opaque"    exactly `width` bytes
 *                    "pointer"   a `char *` to terminated text, or NULL
 *                    "sequence"  a shore_sequence
 */
#ifndef SHORE_FORMAT_H
#define SHORE_FORMAT_H

#include <shore/plugin.h>

/* More than a column can have, so that the command, and not each plugin, says what does not fit. */
#define SHORE_MAX_AXES 64

typedef struct {
    size_t size;
    void *data;
} shore_sequence;

/* An array of records. Its first axis becomes rows, and each leaf of its type a column. With "" for a name it is a
 * table, whose members become columns under their own names, and come back on export as datasets of their own. */
typedef struct {
    const char *name;
    json_t *type;
    json_t *metadata;   /* or NULL */
    bool is_null;       /* it has a type, but neither axes nor a record */
    bool fortran_order; /* import: the records of a box come with the first axis running fastest */
    uint32_t rank;      /* 0 for a scalar */
    uint64_t shape[SHORE_MAX_AXES];
    uint64_t tile[SHORE_MAX_AXES]; /* the shape of the pieces that are best moved whole, or zeros */
    uint64_t reserved[4];          /* zero */
} shore_dataset;

/* A part of a dataset that holds at least one record. A scalar's box has one axis. */
typedef struct {
    uint32_t rank;
    uint64_t start[SHORE_MAX_AXES];
    uint64_t count[SHORE_MAX_AXES];
} shore_box;

/* Fills, or writes out, the packed records of a box. What they point to must stay valid until the next call. A reader
 * that has no room for that returns SHORE_TOO_SMALL to be asked for smaller boxes, down to single records. */
typedef shore_status shore_box_function(void *context, const shore_box *box, void *records);

typedef shore_status shore_dataset_function(void *context, const shore_dataset *dataset);
typedef shore_status shore_attribute_function(void *context, const shore_dataset *attribute, const void *records);

/* One open file, by two ways to reach it. The path need not be the name that the user gave; the command adds that name
 * to warnings and errors. */
typedef struct {
    const char *path;
    int descriptor;
} shore_file;

/* What the command offers for one import. Nothing becomes visible unless the whole import succeeds. */
typedef struct shore_importer shore_importer;
struct shore_importer {
    size_t size;
    shore_file file;

    void (*warn)(const char *format, ...) SHORE_PRINTF(1);
    shore_status (*put_object)(shore_importer *importer, const char *object, json_t *metadata);
    shore_status (*put_dataset)(shore_importer *importer, const char *object, const shore_dataset *dataset,
                                shore_box_function *read, void *context);
    /* Adds a typed attribute to `metadata`. `owner` names the dataset or object in a warning. */
    shore_status (*add_attribute)(json_t *metadata, const char *owner, const shore_dataset *attribute, void *records);
};

/* What the command offers for one export, all from one state of the store. The file is empty. */
typedef struct shore_exporter shore_exporter;
struct shore_exporter {
    size_t size;
    shore_file file;

    void (*warn)(const char *format, ...) SHORE_PRINTF(1);
    /* The object's metadata, with the names of its sub-objects under `objects`. The caller owns *description. */
    shore_status (*get_object)(shore_exporter *exporter, const char *object, json_t **description);
    /* Visits the object's columns, those that were imported as members of one dataset together. */
    shore_status (*each_dataset)(shore_exporter *exporter, const char *object, shore_dataset_function *visit,
                                 void *context);
    /* Hands over all records of a dataset of the object last visited, in boxes that follow each other in C order unless
     * it has a tile. The plugin may make the dataset itself, of leaves that it was shown, and may change their
     * `offset`, `shape` and `swapped`, and the `encoding` and `width` of strings and bytes. */
    shore_status (*get_dataset)(shore_exporter *exporter, const shore_dataset *dataset, shore_box_function *write,
                                void *context);
    shore_status (*each_attribute)(json_t *metadata, const char *owner, shore_attribute_function *visit, void *context);
};

/* One import or export of a format whose files are directories. Such a plugin calls libshore itself, and warns through
 * the host's log. The paths are absolute. */
typedef struct {
    size_t size;
    struct shore *store;
    const char *doid;      /* import writes the handle's draft of this name, which the command publishes */
    const char *directory; /* export creates it, and the command syncs it and gives it its name */
    const char *scratch;   /* an empty directory, which the command removes */
    json_t *description;   /* export: the query of the object */
    const char *options;   /* export: JSON for every read, which keeps them all in one state */
    size_t columns;        /* import: the plugin sets it to the number that it wrote */
} shore_directory_transfer;

/* Answers of `recognize`. The highest wins, unless the user names the format. */
enum {
    SHORE_READABLE = 1, /* the plugin could read the file, but it is of another format */
    SHORE_RECOGNIZED,
    SHORE_RECOGNIZED_ABOVE, /* it is of this format, which is built on another */
};

typedef struct {
    shore_plugin plugin;
    const char *const *suffixes; /* such as ".h5", then NULL: the files that export gives to this format */
    bool streams;     /* a file is one dataset, and export only appends to the descriptor, which may be a pipe */
    bool fixed_width; /* export cannot take the encodings "pointer" and "sequence" */
    bool needs_name;  /* export cannot write a file that has no name yet */

    /* One of the answers above, or 0 if the file is not of this format. */
    int (*recognize)(void *instance, const shore_file *file);
    shore_status (*import_file)(void *instance, shore_importer *importer);
    /* Optional. The command syncs the file and names it. */
    shore_status (*export_file)(void *instance, shore_exporter *exporter);

    /* A format of directories has these two in place of the two above, and is asked to recognize only directories. */
    shore_status (*import_directory)(void *instance, shore_directory_transfer *transfer);
    shore_status (*export_directory)(void *instance, shore_directory_transfer *transfer);
} shore_format;

/* The bytes that a node of a type takes, with all its elements; SIZE_MAX if that overflows. */
static inline size_t shore_type_size(json_t *type)
{
    size_t size = (size_t)json_integer_value(json_object_get(type, "width"));
    size_t axis;
    json_t *length;

    json_array_foreach(json_object_get(type, "shape"), axis, length) {
        if (__builtin_mul_overflow(size, json_integer_value(length), &size))
            return SIZE_MAX;
    }
    return size;
}

/* A key of a type's node as a string; "" if it has none. */
static inline const char *shore_type_text(json_t *type, const char *key)
{
    const char *text = json_string_value(json_object_get(type, key));

    return text ? text : "";
}

/* What a leaf's `details` have under a key, or NULL. */
static inline json_t *shore_type_detail(json_t *type, const char *key)
{
    return json_object_get(json_object_get(type, "details"), key);
}

/* Adds `member` to the end of a compound type, and takes over the reference even if that fails. NULL for `member` or
 * `name` is a failure, and so is a name that is not UTF-8. */
static inline bool shore_type_append(json_t *compound, const char *name, json_t *member)
{
    json_auto_t *owned = member;
    json_int_t offset = json_integer_value(json_object_get(compound, "width"));
    json_int_t end = 0;

    return !__builtin_add_overflow(offset, shore_type_size(owned), &end) &&
           json_object_update_new(owned, json_pack("{ss sI}", "name", name, "offset", offset)) == 0 &&
           json_array_append(json_object_get(compound, "members"), owned) == 0 &&
           json_object_set_new(compound, "width", json_integer(end)) == 0;
}

/* The records in `rank` axes of these lengths; UINT64_MAX if that overflows. */
static inline uint64_t shore_product(const uint64_t *lengths, uint32_t rank)
{
    uint64_t product = 1;

    for (uint32_t axis = 0; axis < rank; axis++) {
        if (__builtin_mul_overflow(product, lengths[axis], &product))
            product = UINT64_MAX;
    }
    return product;
}

#endif
