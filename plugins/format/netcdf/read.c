/* Imports the groups and variables of a netCDF file. */
#include "read.h"

#include <errno.h>
#include <netcdf_mem.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "classic.h"
#include "dimensions.h"
#include "stored.h"
#include "types.h"

enum {
    /* The library allocates strings and sequences as it meets them, so only their number can be bounded. */
    MOST_ALLOCATIONS = 16384,
    BUFFER_SIZE = 128 << 10,
};

struct variable {
    const struct source *source;
    const char *path;
    int group;
    int id;
    nc_type type;
    bool allocates;
    size_t element_size; /* of a sequence */
    size_t width;
    uint64_t stored[SHORE_MAX_AXES]; /* the lengths up to which netCDF-C can be asked */

    /* The records of the last box, if they point to the library's memory. */
    void *held;
    size_t held_count;
};

static void release_held(struct variable *variable)
{
    if (variable->held)
        nc_reclaim_data_all(variable->group, variable->type, variable->held, variable->held_count);
    variable->held = NULL;
}

static int read_allocated(struct variable *variable, const size_t *start, const size_t *count, size_t total,
                          void *records)
{
    release_held(variable);
    variable->held = calloc(total, variable->width);
    variable->held_count = total;

    int error = variable->held ? nc_get_vara(variable->group, variable->id, start, count, variable->held) : NC_ENOMEM;
    if (error)
        return error;
    memcpy(records, variable->held, total * variable->width);
    for (size_t i = 0; variable->element_size > 1 && i < total; i++)
        ((shore_sequence *)records)[i].size *= variable->element_size;
    return NC_NOERR;
}

static shore_status fill_box(const struct variable *variable, uint64_t total, char *records)
{
    memset(records, 0, variable->width);
    int error = variable->allocates ? NC_NOERR : nc_inq_var_fill(variable->group, variable->id, NULL, records);
    for (uint64_t i = 1; i < total; i++)
        memcpy(records + i * variable->width, records, variable->width);
    return library_check(variable->source->host, error, "read", variable->path);
}

static shore_status read_box(void *context, const shore_box *box, void *records)
{
    struct variable *variable = context;
    const struct source *source = variable->source;
    uint64_t total = shore_product(box->count, box->rank);
    bool is_whole = true;

    for (uint32_t axis = 0; axis < box->rank; axis++) {
        if (box->start[axis] >= variable->stored[axis])
            return fill_box(variable, total, records);
        is_whole &= box->start[axis] + box->count[axis] <= variable->stored[axis];
    }
    if (!is_whole || (variable->allocates && total > MOST_ALLOCATIONS))
        return SHORE_TOO_SMALL;

    int error = variable->allocates ? read_allocated(variable, box->start, box->count, total, records)
                                    : nc_get_vara(variable->group, variable->id, box->start, box->count, records);
    if (source->mapping)
        madvise(source->mapping, source->size, MADV_DONTNEED);
    return library_check(source->host, error, "read", variable->path);
}

static bool has_pointers(json_t *type)
{
    const char *encoding = shore_type_text(type, "encoding");
    bool found =
        strcmp(encoding, "pointer") == 0 || strcmp(encoding, "sequence") == 0 || json_object_get(type, "unsupported");
    size_t index;
    json_t *member;

    json_array_foreach(json_object_get(type, "members"), index, member)
        found |= has_pointers(member);
    return found;
}

/* Notes how the variable is stored, so that export can do the same, and which value then means that nothing was. */
static void read_storage(const struct variable *variable, shore_dataset *dataset)
{
    int storage = NC_CONTIGUOUS;
    int shuffle = 0;
    int level = 0;
    int unfilled = 0;
    json_auto_t *chunks = json_array();
    json_auto_t *details = json_object();

    nc_inq_var_chunking(variable->group, variable->id, &storage, dataset->tile);
    nc_inq_var_deflate(variable->group, variable->id, &shuffle, NULL, &level);
    nc_inq_var_fill(variable->group, variable->id, &unfilled, NULL);
    for (uint32_t axis = 0; axis < dataset->rank; axis++)
        json_array_append_new(chunks, json_integer((json_int_t)dataset->tile[axis]));

    if (storage == NC_CHUNKED)
        json_object_update_new(details,
                               json_pack("{sO si sb}", "chunks", chunks, "deflate", level, "shuffle", shuffle));
    else
        memset(dataset->tile, 0, sizeof dataset->tile);
    if (nc_inq_attid(variable->group, variable->id, _FillValue, NULL) != NC_NOERR)
        json_object_set_new(details, "default_fill", type_default_fill(variable->type));
    if (unfilled && !variable->allocates)
        json_object_set(details, "unfilled", json_true());

    json_auto_t *addition = json_pack("{sO}", "details", details);
    if (json_object_size(details) > 0 && !json_object_get(dataset->type, "members"))
        json_object_update_recursive(dataset->type, addition);
}

static int read_shape(const struct variable *variable, shore_dataset *dataset)
{
    int dimensions[NC_MAX_VAR_DIMS];
    json_auto_t *names = json_array();
    int rank = 0;

    int error = nc_inq_varndims(variable->group, variable->id, &rank);
    if (!error)
        error = rank > SHORE_MAX_AXES ? NC_EMAXDIMS : nc_inq_vardimid(variable->group, variable->id, dimensions);
    for (int axis = 0; !error && axis < rank; axis++) {
        char name[NC_MAX_NAME + 1];
        error = nc_inq_dim(variable->group, dimensions[axis], name, &dataset->shape[axis]);
        if (!error && json_array_append_new(names, json_string(name)) != 0)
            error = NC_EBADNAME;
    }

    dataset->rank = (uint32_t)rank;
    if (!error && rank > 0 && json_object_set(dataset->metadata, "dimensions", names) != 0)
        return NC_ENOMEM;
    return error;
}

static shore_status read_variable(const struct source *source, int group, int id, const char *object)
{
    char name[NC_MAX_NAME + 1] = "";
    json_auto_t *metadata = json_object();
    struct variable variable = {source, .group = group, .id = id};

    int error = nc_inq_var(group, id, name, &variable.type, NULL, NULL, NULL);
    SHORE_AUTO_FREE char *path = library_join(object, name);
    if (!path)
        return library_check(source->host, NC_ENOMEM, "read", name);

    json_auto_t *type = error ? NULL : type_describe(group, variable.type);
    shore_dataset dataset = {name, type, metadata};
    if (!error)
        error = type ? read_shape(&variable, &dataset) : NC_EBADTYPE;
    shore_status status =
        error ? library_check(source->host, error, "read", path) : read_attributes(source, group, id, path, metadata);
    if (status != SHORE_OK)
        return status;

    variable.path = path;
    variable.allocates = has_pointers(type);
    variable.element_size = type_element_size(type);
    variable.width = shore_type_size(type);
    read_storage(&variable, &dataset);
    if (!stored_lengths(&source->importer->file, group, id, variable.stored))
        return source->host->fail(SHORE_IO, "cannot read %s: HDF5 cannot open it to tell how much of it is written",
                                  path);

    library_cache_chunk(group, id, true);
    status = source->importer->put_dataset(source->importer, object, &dataset, read_box, &variable);
    library_cache_chunk(group, id, false);
    release_held(&variable);
    return status;
}

static shore_status read_group(const struct source *source, int group, const char *object);

static shore_status read_subgroups(const struct source *source, int group, const char *object)
{
    int count = 0;

    int error = nc_inq_grps(group, &count, NULL);
    SHORE_AUTO_FREE int *ids = calloc((size_t)count + 1, sizeof *ids);
    if (!error)
        error = ids ? nc_inq_grps(group, NULL, ids) : NC_ENOMEM;

    shore_status status = library_check(source->host, error, "list the groups of", *object ? object : "/");
    for (int i = 0; ids && status == SHORE_OK && i < count; i++) {
        size_t length = 0;
        nc_inq_grpname_len(ids[i], &length);
        SHORE_AUTO_FREE char *path = malloc(length + 1);
        error = path ? nc_inq_grpname_full(ids[i], NULL, path) : NC_ENOMEM;
        status = error ? library_check(source->host, error, "name a group of", "it") : read_group(source, ids[i], path);
    }
    return status;
}

static shore_status read_group(const struct source *source, int group, const char *object)
{
    const char *name = *object ? object : "/";
    int format = 0;
    int count = 0;

    nc_inq_format(group, &format);
    json_auto_t *details = json_pack("{ss*}", "netcdf", *object ? NULL : library_kind_name(format));
    json_auto_t *metadata = json_pack("{sO}", "details", details);

    int error = metadata ? dimensions_describe(group, details) : NC_ENOMEM;
    if (!error)
        error = nc_inq_nvars(group, &count);
    shore_status status = library_check(source->host, error, "read", name);
    if (status == SHORE_OK)
        status = read_attributes(source, group, NC_GLOBAL, name, metadata);
    if (status == SHORE_OK)
        status = source->importer->put_object(source->importer, object, metadata);

    for (int id = 0; status == SHORE_OK && id < count; id++)
        status = read_variable(source, group, id, object);
    return status == SHORE_OK ? read_subgroups(source, group, object) : status;
}

/* HDF5 opens a file that has no name, as after a pipe, only as a piece of memory. */
static int open_file(struct source *source, int *root)
{
    const shore_file *file = &source->importer->file;
    struct stat facts;

    if (fstat(file->descriptor, &facts) != 0)
        return errno;
    if (facts.st_nlink > 0 || classic_version(file))
        return nc__open(library_path(file).text, NC_NOWRITE, &(size_t){BUFFER_SIZE}, root);

    void *mapping = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_SHARED, file->descriptor, 0);
    if (mapping == MAP_FAILED)
        return errno;
    source->mapping = mapping;
    source->size = (size_t)facts.st_size;
    return nc_open_mem("input", NC_NOWRITE, source->size, mapping, root);
}

shore_status read_file(void *instance, shore_importer *importer)
{
    struct source source = {instance, importer};
    int root = 0;

    shore_status status = classic_version(&importer->file) ? classic_check(source.host, &importer->file) : SHORE_OK;
    if (status == SHORE_OK)
        status = library_check(source.host, open_file(&source, &root), "open", "it as netCDF");
    if (status == SHORE_OK) {
        status = read_group(&source, root, "");
        nc_close(root);
    }
    if (source.mapping)
        munmap(source.mapping, source.size);
    return status;
}
