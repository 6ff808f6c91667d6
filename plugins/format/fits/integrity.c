/* Finds out whether a FITS file is whole, and seals the HDUs of one that was written. */
#include "integrity.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "cards.h"

/* The bytes of data, without the padding, by the rule that holds for every kind of HDU. */
static uint64_t data_size(json_t *values)
{
    json_int_t rank = json_integer_value(json_object_get(values, "NAXIS"));
    json_t *groups = json_object_get(values, "GCOUNT");
    uint64_t elements = rank > 0;

    for (size_t axis = json_is_true(json_object_get(values, "GROUPS")) ? 2 : 1; (json_int_t)axis <= rank; axis++)
        elements *= (uint64_t)json_integer_value(values_get(values, "NAXIS", axis));
    elements += (uint64_t)json_integer_value(json_object_get(values, "PCOUNT"));
    elements *= groups ? (uint64_t)json_integer_value(groups) : 1;
    return elements * (uint64_t)llabs(json_integer_value(json_object_get(values, "BITPIX")) / 8);
}

/* Many programs change a file and leave its sums. So only data that has changed under an unchanged header is taken for
 * damage. The sums are in ones' complement, where that of a sealed HDU is zero. */
static shore_status check_sums(const struct file *file, shore_importer *importer, json_t *values, bool *sealed)
{
    const char *text = shore_type_text(values, "DATASUM");
    bool has_checksum = json_object_get(values, "CHECKSUM");
    unsigned long data = 0;
    unsigned long whole = 0;
    int error = 0;

    if (!*text && !has_checksum)
        return SHORE_OK;
    if (fits_get_chksum(file->fits, &data, &whole, &error))
        return file_check(file, error, "verify");

    uint64_t stated = *text ? strtoull(text, NULL, 10) % UINT32_MAX : data % UINT32_MAX;
    bool data_holds = stated == data % UINT32_MAX;
    bool header_holds = (whole + UINT32_MAX - data + stated) % UINT32_MAX == 0;
    *sealed = data_holds && (header_holds || !has_checksum);
    if (has_checksum && header_holds && !data_holds)
        return file->host->fail(SHORE_DAMAGED,
                                "the data of HDU %d does not match its DATASUM; if it was changed on purpose, update "
                                "the sums, as with `fitscheck --force --write`",
                                file->number);
    if (!*sealed)
        importer->warn("the checksums of HDU %d do not hold; it was changed after they were made", file->number);
    return SHORE_OK;
}

/* Tapes were filled up with zeros or blanks. */
static shore_status look_past(const struct file *file, uint64_t end, uint64_t size, bool *is_last)
{
    char block[BLOCK_SIZE] = "";
    size_t length = MIN(size - end, sizeof block);

    shore_status status = file_read(file, end, block, length);
    *is_last = length == 0 || ((block[0] == '\0' || block[0] == ' ') && memcmp(block, block + 1, length - 1) == 0);
    return status;
}

shore_status integrity_check(const struct file *file, shore_importer *importer, json_t *values, bool *sealed,
                             bool *is_last)
{
    LONGLONG start = 0;
    LONGLONG end = 0;
    struct stat facts;
    int error = 0;

    if (fstat(file->descriptor, &facts) != 0)
        return file->host->fail_errno(errno, "cannot read it");
    if (fits_get_hduaddrll(file->fits, NULL, &start, &end, &error))
        return file_check(file, error, "read");

    if (end > facts.st_size && (uint64_t)start + data_size(values) == (uint64_t)facts.st_size) {
        importer->warn("HDU %d, the last, lacks its padding", file->number);
        *is_last = true;
        return SHORE_OK;
    }
    if (end > facts.st_size || end < start)
        return file->host->fail(SHORE_DAMAGED, "it is truncated: it has %lld bytes, and HDU %d ends at %lld",
                                (long long)facts.st_size, file->number, end);

    shore_status status = look_past(file, (uint64_t)end, (uint64_t)facts.st_size, is_last);
    return status == SHORE_OK ? check_sums(file, importer, values, sealed) : status;
}

shore_status integrity_seal(struct file *file, json_t *numbers)
{
    int error = 0;

    if (json_array_size(numbers) == 0)
        return SHORE_OK;

    shore_status status = file_open(file, READWRITE);
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(numbers); i++) {
        file->number = (int)json_integer_value(json_array_get(numbers, i));
        fits_movabs_hdu(file->fits, file->number + 1, NULL, &error);
        status = file_check(file, fits_write_chksum(file->fits, &error), "seal");
    }
    shore_status closed = file_close(file);
    return status == SHORE_OK ? closed : status;
}
