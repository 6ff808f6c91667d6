/* Reads a .npy file as the dataset `data`. */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "../../common/read_fully.h"
#include "dtype.h"
#include "literal.h"
#include "npy.h"

enum {
    MAX_HEADER_SIZE = 1 << 20,
    /* A read this long costs little more than its bytes. */
    RUN_SIZE = 32 << 10,
};

struct reader {
    const shore_host *host;
    int descriptor;
    shore_dataset dataset;
    uint64_t data_offset;
    size_t record_size;
};

static shore_status read_exactly(const struct reader *reader, char *buffer, size_t size, uint64_t offset)
{
    ssize_t got = read_fully(reader->descriptor, buffer, size, offset);

    if (got < 0)
        return reader->host->fail_errno(errno, "cannot read it");
    if ((size_t)got < size)
        return reader->host->fail(SHORE_DAMAGED, "it is truncated before byte %" PRIu64, offset + size);
    return SHORE_OK;
}

static shore_status read_header(struct reader *reader, json_t **header)
{
    char start[NPY_LENGTH_OFFSET + sizeof(uint32_t)];
    uint32_t size = 0;

    shore_status status = read_exactly(reader, start, sizeof start, 0);
    if (status != SHORE_OK)
        return status;

    int version = (unsigned char)start[NPY_MAGIC_SIZE];
    if (version < NPY_SHORT_VERSION || version > NPY_UTF8_VERSION)
        return reader->host->fail(SHORE_UNSUPPORTED, "it has the unknown .npy version %d", version);

    size_t offset = npy_header_offset(version);
    memcpy(&size, start + NPY_LENGTH_OFFSET, offset - NPY_LENGTH_OFFSET);
    size = le32toh(size);
    if (size > MAX_HEADER_SIZE)
        return reader->host->fail(SHORE_DAMAGED, "its header claims to be %" PRIu32 " bytes long", size);
    reader->data_offset = offset + size;

    SHORE_AUTO_FREE char *text = calloc((size_t)size + 1, 1);
    if (!text)
        return reader->host->fail_errno(ENOMEM, "cannot read its header");
    status = read_exactly(reader, text, size, offset);
    *header = literal_parse(text, version == NPY_UTF8_VERSION);
    return status;
}

static bool parse_shape(json_t *shape, shore_dataset *dataset)
{
    size_t axis;
    json_t *length;

    if (!dtype_is_shape(shape) || json_array_size(shape) > SHORE_MAX_AXES)
        return false;
    json_array_foreach(shape, axis, length)
        dataset->shape[dataset->rank++] = (uint64_t)json_integer_value(length);
    return true;
}

static shore_status parse_header(struct reader *reader, json_t *header)
{
    json_t *descr;
    json_t *shape;
    int fortran_order;

    if (json_unpack(header, "{so sb so}", "descr", &descr, "fortran_order", &fortran_order, "shape", &shape) != 0 ||
        !parse_shape(shape, &reader->dataset))
        return reader->host->fail(SHORE_DAMAGED, "its header is damaged");
    reader->dataset.fortran_order = fortran_order;

    reader->dataset.type = dtype_parse(descr);
    if (!reader->dataset.type) {
        SHORE_AUTO_FREE char *text = json_dumps(descr, JSON_ENCODE_ANY);
        return reader->host->fail(SHORE_UNSUPPORTED, "its dtype %s is malformed or holds pickled Python objects",
                                  text ? text : "");
    }

    const char *unsupported = shore_type_text(reader->dataset.type, "unsupported");
    if (*unsupported)
        return reader->host->fail(SHORE_UNSUPPORTED, "SHORE has no place for its %s", unsupported);
    reader->record_size = shore_type_size(reader->dataset.type);
    return SHORE_OK;
}

static shore_status check_size(const struct reader *reader, const shore_importer *importer)
{
    const uint64_t factors[] = {shore_product(reader->dataset.shape, reader->dataset.rank), reader->record_size};
    uint64_t needed = shore_product(factors, SHORE_COUNT(factors));
    struct stat file;

    if (fstat(reader->descriptor, &file) != 0)
        return reader->host->fail_errno(errno, "cannot read it");

    uint64_t present = (uint64_t)file.st_size - reader->data_offset;
    if (present < needed)
        return reader->host->fail(SHORE_DAMAGED,
                                  "it is truncated: %" PRIu64 " bytes of data are there, and its shape needs %" PRIu64,
                                  present, needed);
    if (present > needed)
        importer->warn("left out the %" PRIu64 " bytes that follow the array", present - needed);
    return SHORE_OK;
}

/* Boxes grow along the last axis first, so in Fortran order they would be read a record at a time. */
static void choose_fortran_tile(struct reader *reader)
{
    uint64_t wanted = howmany(RUN_SIZE, MAX(reader->record_size, 1));

    for (uint32_t axis = 0; axis < reader->dataset.rank; axis++) {
        reader->dataset.tile[axis] = MAX(MIN(wanted, reader->dataset.shape[axis]), 1);
        wanted = howmany(wanted, reader->dataset.tile[axis]);
    }
}

/* The axis that runs fastest in the file has the place 0. */
static uint32_t axis_at(const shore_dataset *dataset, uint32_t place)
{
    return dataset->fortran_order ? place : dataset->rank - 1 - place;
}

/* The bytes of a box that follow each other in the file. */
static size_t run_size(const struct reader *reader, const shore_box *box)
{
    size_t size = reader->record_size;

    for (uint32_t place = 0; place < reader->dataset.rank; place++) {
        uint32_t axis = axis_at(&reader->dataset, place);
        size *= box->count[axis];
        if (box->count[axis] != reader->dataset.shape[axis])
            break;
    }
    return size;
}

static uint64_t record_offset(const struct reader *reader, const shore_box *box, uint64_t record)
{
    uint64_t offset = reader->data_offset;
    uint64_t stride = reader->record_size;

    for (uint32_t place = 0; place < reader->dataset.rank; place++) {
        uint32_t axis = axis_at(&reader->dataset, place);
        offset += (box->start[axis] + record % box->count[axis]) * stride;
        record /= box->count[axis];
        stride *= reader->dataset.shape[axis];
    }
    return offset;
}

static shore_status read_box(void *context, const shore_box *box, void *records)
{
    const struct reader *reader = context;
    size_t size = shore_product(box->count, box->rank) * reader->record_size;
    size_t run = run_size(reader, box);
    shore_status status = SHORE_OK;

    for (size_t done = 0; status == SHORE_OK && done < size; done += run)
        status =
            read_exactly(reader, (char *)records + done, run, record_offset(reader, box, done / reader->record_size));
    return status;
}

shore_status npy_import(void *instance, shore_importer *importer)
{
    struct reader reader = {.host = instance, .descriptor = importer->file.descriptor, .dataset.name = "data"};
    json_auto_t *header = NULL;

    shore_status status = read_header(&reader, &header);
    if (status == SHORE_OK)
        status = parse_header(&reader, header);
    if (status == SHORE_OK)
        status = check_size(&reader, importer);
    if (status == SHORE_OK) {
        if (reader.dataset.fortran_order)
            choose_fortran_tile(&reader);
        status = importer->put_dataset(importer, "", &reader.dataset, read_box, &reader);
    }
    json_decref(reader.dataset.type);
    return status;
}
