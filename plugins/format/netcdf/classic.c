/* Checks a file of the classic formats, of which netCDF-C would read the missing end as zeros.
 *
 * Only the header says where each variable begins, and the library does not pass that on. */
#include "classic.h"

#include <errno.h>
#include <inttypes.h>
#include <netcdf.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WORD = 4,
    LONG_WORD = 8,
    WIDE_VERSION = 5,
};

struct header {
    FILE *stream;
    uint64_t file_size;
    int version;
    bool broken;

    uint64_t records;
    uint64_t *lengths; /* of the dimensions; 0 for that of the records */
    uint64_t dimensions;

    uint64_t fixed_end;
    uint64_t first_record_end;
    uint64_t record_size;
    uint64_t record_variables;
    uint64_t last_size; /* of a record variable, in one record and without padding */
};

int classic_version(const shore_file *file)
{
    char magic[WORD];

    if (pread(file->descriptor, magic, sizeof magic, 0) != sizeof magic || memcmp(magic, "CDF", 3) != 0)
        return 0;
    return magic[3] == 1 || magic[3] == 2 || magic[3] == WIDE_VERSION ? magic[3] : 0;
}

/* Sizes stop at UINT64_MAX, which no file reaches. */
static uint64_t plus(uint64_t one, uint64_t other)
{
    return one > UINT64_MAX - other ? UINT64_MAX : one + other;
}

static uint64_t times(uint64_t one, uint64_t other)
{
    return shore_product((uint64_t[]){one, other}, 2);
}

static uint64_t padded(uint64_t size)
{
    return plus(size, WORD - 1) / WORD * WORD;
}

static uint64_t read_number(struct header *header, int size)
{
    uint64_t number = 0;

    for (int i = 0; i < size; i++) {
        int byte = getc(header->stream);
        header->broken |= byte == EOF;
        number = number << 8 | (uint8_t)byte;
    }
    return header->broken ? 0 : number;
}

static uint64_t read_count(struct header *header)
{
    return read_number(header, header->version == WIDE_VERSION ? LONG_WORD : WORD);
}

static uint64_t read_type_size(struct header *header)
{
    uint64_t type = read_number(header, WORD);
    size_t size = 0;

    header->broken |= type > NC_UINT64 || nc_inq_type(0, (nc_type)type, NULL, &size) != NC_NOERR;
    return size;
}

static void skip_values(struct header *header, uint64_t width)
{
    uint64_t size = padded(times(read_count(header), width));

    header->broken |= size > header->file_size || fseeko(header->stream, (off_t)size, SEEK_CUR) != 0;
}

/* A list starts with a tag. */
static uint64_t read_list_length(struct header *header)
{
    read_number(header, WORD);
    uint64_t length = read_count(header);
    header->broken |= length > header->file_size / LONG_WORD;
    return header->broken ? 0 : length;
}

static void skip_attributes(struct header *header)
{
    for (uint64_t left = read_list_length(header); left > 0 && !header->broken; left--) {
        skip_values(header, 1);
        skip_values(header, read_type_size(header));
    }
}

static void read_dimensions(struct header *header)
{
    header->dimensions = read_list_length(header);
    header->lengths = calloc(header->dimensions + 1, sizeof *header->lengths);
    header->broken |= !header->lengths;
    for (uint64_t i = 0; i < header->dimensions && !header->broken; i++) {
        skip_values(header, 1);
        header->lengths[i] = read_count(header);
    }
}

static void read_variable(struct header *header)
{
    uint64_t size = 1;
    bool has_records = false;

    skip_values(header, 1);
    for (uint64_t left = read_count(header); left > 0 && !header->broken; left--) {
        uint64_t dimension = read_count(header);
        header->broken |= dimension >= header->dimensions;
        uint64_t length = header->broken ? 1 : header->lengths[dimension];
        has_records |= length == 0;
        size = times(size, MAX(length, 1));
    }
    skip_attributes(header);
    size = times(size, read_type_size(header));
    read_count(header); /* its size, which may have overflowed */
    uint64_t end = plus(read_number(header, header->version == 1 ? WORD : LONG_WORD), size);

    if (!has_records) {
        header->fixed_end = MAX(header->fixed_end, end);
        return;
    }
    header->first_record_end = MAX(header->first_record_end, end);
    header->record_size = plus(header->record_size, padded(size));
    header->record_variables++;
    header->last_size = size;
}

static uint64_t read_needed_size(struct header *header)
{
    read_number(header, WORD);
    header->records = read_count(header);
    read_dimensions(header);
    skip_attributes(header);
    for (uint64_t left = read_list_length(header); left > 0 && !header->broken; left--)
        read_variable(header);

    if (header->records == 0)
        return header->fixed_end;
    /* The records of a lone variable are not padded. */
    uint64_t stride = header->record_variables == 1 ? header->last_size : header->record_size;
    return MAX(header->fixed_end, plus(header->first_record_end, times(header->records - 1, stride)));
}

shore_status classic_check(const shore_host *host, const shore_file *file)
{
    struct stat facts;

    FILE *stream = fstat(file->descriptor, &facts) == 0 ? fopen(file->path, "re") : NULL;
    if (!stream)
        return host->fail_errno(errno, "cannot read it");

    struct header header = {stream, (uint64_t)facts.st_size, classic_version(file)};
    uint64_t needed = read_needed_size(&header);
    (void)fclose(stream);
    free(header.lengths);

    if (header.broken)
        return host->fail(SHORE_DAMAGED, "its netCDF header is truncated or damaged");
    if (needed > header.file_size)
        return host->fail(SHORE_DAMAGED, "it is truncated: it has %" PRIu64 " bytes, and its header describes %" PRIu64,
                          header.file_size, needed);
    return SHORE_OK;
}
