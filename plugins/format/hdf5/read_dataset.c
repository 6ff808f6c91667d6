/* Imports one HDF5 dataset. */
#include "read.h"
#include "types.h"

enum {
    ARENA_SIZE = 16 << 20
};

/* Holds the values of variable length in one box, and so bounds them, which the size of the box cannot. */
struct arena {
    char *memory;
    size_t size;
    size_t used;
    bool overflowed;
};

struct reader {
    const shore_host *host;
    const char *path;
    hid_t dataset;
    hid_t space;
    json_t *type;
    struct arena arena;
};

static void *arena_allocate(size_t size, void *context)
{
    struct arena *arena = context;

    if (!arena->memory)
        arena->memory = malloc(arena->size);
    if (!arena->memory)
        return NULL;
    if (size > arena->size - arena->used) {
        arena->overflowed = true;
        return NULL;
    }
    arena->used += size;
    return arena->memory + arena->used - size;
}

static void arena_keep(void *pointer, void *context)
{
    (void)pointer;
    (void)context;
}

static shore_status read_box(void *context, const shore_box *box, void *records)
{
    struct reader *reader = context;
    struct arena *arena = &reader->arena;
    AUTO_ID datatype = type_build(reader->type);
    AUTO_ID packed = library_select(reader->space, box);
    AUTO_ID transfer = H5Pcreate(H5P_DATASET_XFER);

    arena->used = 0;
    arena->overflowed = false;
    /* HDF5 leaves the records of chunks that were never written as they are, if the dataset has no fill value. */
    memset(records, 0, shore_product(box->count, box->rank) * shore_type_size(reader->type));
    if (H5Pset_vlen_mem_manager(transfer, arena_allocate, arena, arena_keep, NULL) >= 0 &&
        H5Dread(reader->dataset, datatype, packed, reader->space, transfer, records) >= 0)
        return SHORE_OK;
    if (!arena->overflowed)
        return library_fail(reader->host, "read", reader->path);

    library_forget_failure();
    if (shore_product(box->count, box->rank) > 1)
        return SHORE_TOO_SMALL;
    free(arena->memory);
    *arena = (struct arena){.size = 2 * arena->size};
    return read_box(context, box, records);
}

static void read_tile(hid_t id, shore_dataset *dataset)
{
    AUTO_ID creation = H5Dget_create_plist(id);
    hsize_t lengths[H5S_MAX_RANK];

    int rank = H5Pget_layout(creation) == H5D_CHUNKED ? H5Pget_chunk(creation, H5S_MAX_RANK, lengths) : 0;
    for (int axis = 0; axis < rank; axis++)
        dataset->tile[axis] = lengths[axis];
}

/* Makes the labels of the axes, where there is one for each, the dimension names. */
static void read_dimensions(const shore_dataset *dataset)
{
    json_t *labels = json_object_get(json_object_get(dataset->metadata, "attributes"), LABELS_ATTRIBUTE);
    size_t axis;
    json_t *label;

    if (json_array_size(labels) != dataset->rank || !json_is_string(json_array_get(labels, 0)))
        return;

    json_array_foreach(labels, axis, label) {
        if (json_string_length(label) == 0)
            json_array_set_new(labels, axis, json_null());
    }
    json_object_set_new(dataset->metadata, "dimensions", read_take_attribute(dataset->metadata, LABELS_ATTRIBUTE));
}

/* A compressed chunk that is larger than a box must stay in memory until all its boxes are read, so the cache gets one
 * slot of any size. Only the first opening of a dataset can set that. */
static hid_t open_dataset(hid_t group, const char *name)
{
    hid_t id = H5Dopen2(group, name, H5P_DEFAULT);
    AUTO_ID creation = H5Dget_create_plist(id);
    if (H5Pget_nfilters(creation) <= 0)
        return id;

    AUTO_ID access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Dclose(id);
    H5Pset_chunk_cache(access, 1, UINT32_MAX, 1);
    return H5Dopen2(group, name, access);
}

shore_status read_dataset(const struct source *source, hid_t group, const char *path, const char *object,
                          const char *name)
{
    AUTO_ID id = open_dataset(group, name);
    AUTO_ID datatype = H5Dget_type(id);
    AUTO_ID space = H5Dget_space(id);
    json_auto_t *metadata = json_object();
    shore_dataset dataset = {.name = name, .metadata = metadata};

    shore_status status = read_description(source, datatype, space, path, &dataset);
    json_auto_t *type = dataset.type;
    if (status == SHORE_OK)
        status = read_attributes(source, id, path, metadata);
    if (status != SHORE_OK)
        return status;

    json_auto_t *true_name = read_take_attribute(metadata, NAME_ATTRIBUTE);
    if (json_string_length(true_name) > 0)
        dataset.name = json_string_value(true_name);
    read_dimensions(&dataset);
    read_tile(id, &dataset);

    struct reader reader = {source->host, path, id, space, type, {.size = ARENA_SIZE}};
    status = source->importer->put_dataset(source->importer, object, &dataset, read_box, &reader);
    free(reader.arena.memory);
    return status;
}
