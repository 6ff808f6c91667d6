/* Writes an object that holds one dataset as a .npy file. */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "dtype.h"
#include "npy.h"

enum {
    DATA_ALIGNMENT = 64
};

struct writer {
    const shore_host *host;
    shore_exporter *exporter;
    size_t datasets;
    size_t record_size;
};

static shore_status write_exactly(const struct writer *writer, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(writer->exporter->file.descriptor, (const char *)data + done, size - done);
        if (written < 0)
            return writer->host->fail_errno(errno, "cannot write it");
        done += (size_t)written;
    }
    return SHORE_OK;
}

/* The caller frees the text. NULL if memory ran out. */
static char *format_dictionary(const shore_dataset *dataset)
{
    char *text = NULL;
    size_t size = 0;

    FILE *header = open_memstream(&text, &size);
    if (!header)
        return NULL;

    fputs("{'descr': ", header);
    dtype_print(header, dataset->type);
    fputs(", 'fortran_order': False, 'shape': (", header);
    for (uint32_t axis = 0; axis < dataset->rank; axis++)
        fprintf(header, "%" PRIu64 ", ", dataset->shape[axis]);
    if (dataset->is_null)
        fputs("0, ", header);
    dtype_print_lengths(header, json_object_get(dataset->type, "shape"));
    fputs("), }", header);

    if (fclose(header) == 0)
        return text;
    free(text);
    return NULL;
}

/* Readers other than NumPy often know only the first version. */
static int lowest_version(const char *dictionary)
{
    for (const char *byte = dictionary; *byte; byte++) {
        if ((unsigned char)*byte > SCHAR_MAX)
            return NPY_UTF8_VERSION;
    }
    return strlen(dictionary) + DATA_ALIGNMENT <= UINT16_MAX ? NPY_SHORT_VERSION : NPY_UTF8_VERSION;
}

static shore_status write_header(const struct writer *writer, const shore_dataset *dataset)
{
    SHORE_AUTO_FREE char *dictionary = format_dictionary(dataset);
    if (!dictionary)
        return writer->host->fail_errno(ENOMEM, "cannot write its header");

    int version = lowest_version(dictionary);
    size_t offset = npy_header_offset(version);
    size_t size = roundup(offset + strlen(dictionary) + 1, DATA_ALIGNMENT) - offset;
    uint32_t length = htole32((uint32_t)size);

    SHORE_AUTO_FREE char *header = calloc(offset + size + 1, 1);
    if (!header)
        return writer->host->fail_errno(ENOMEM, "cannot write its header");
    memcpy(header, NPY_MAGIC, NPY_MAGIC_SIZE);
    header[NPY_MAGIC_SIZE] = (char)version;
    memcpy(header + NPY_LENGTH_OFFSET, &length, offset - NPY_LENGTH_OFFSET);
    snprintf(header + offset, size + 1, "%-*s\n", (int)size - 1, dictionary);
    return write_exactly(writer, header, offset + size);
}

static shore_status write_box(void *context, const shore_box *box, void *records)
{
    const struct writer *writer = context;

    return write_exactly(writer, records, shore_product(box->count, box->rank) * writer->record_size);
}

static void warn_of_metadata(const shore_exporter *exporter, const char *owner, json_t *metadata)
{
    const char *name;
    json_t *value;

    json_object_foreach(json_object_get(metadata, "attributes"), name, value)
        exporter->warn("left out the attribute %s of %s: a .npy file has no attributes", name, owner);
    if (json_object_get(metadata, "dimensions"))
        exporter->warn("left out the dimension names of %s: a .npy file has none", owner);
}

static shore_status write_dataset(void *context, const shore_dataset *dataset)
{
    struct writer *writer = context;

    warn_of_metadata(writer->exporter, dataset->name, dataset->metadata);
    writer->record_size = shore_type_size(dataset->type);

    shore_status status = write_header(writer, dataset);
    if (status != SHORE_OK)
        return status;
    return writer->exporter->get_dataset(writer->exporter, dataset, write_box, writer);
}

static shore_status count_dataset(void *context, const shore_dataset *dataset)
{
    struct writer *writer = context;

    (void)dataset;
    writer->datasets++;
    return SHORE_OK;
}

shore_status npy_export(void *instance, shore_exporter *exporter)
{
    struct writer writer = {.host = instance, .exporter = exporter};
    json_auto_t *object = NULL;

    shore_status status = exporter->get_object(exporter, "", &object);
    if (status == SHORE_OK)
        status = exporter->each_dataset(exporter, "", count_dataset, &writer);
    if (status != SHORE_OK)
        return status;

    size_t children = json_array_size(json_object_get(object, "objects"));
    if (writer.datasets != 1 || children > 0)
        return writer.host->fail(SHORE_UNSUPPORTED,
                                 "a .npy file holds one array, but the object has %zu arrays and %zu sub-objects; "
                                 "choose another format, or a column with `shore get`",
                                 writer.datasets, children);

    warn_of_metadata(exporter, "the object", object);
    return exporter->each_dataset(exporter, "", write_dataset, &writer);
}
