/* Converts between the rows of an HDU and records, and moves them from and to the file. */
#include "rows.h"

#include <endian.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    CELLS_SIZE = 16 << 20,
    SIGN_BIT = 0x80,
};

#define EACH_FIELD(field, layout) \
    for (struct field * (field) = (layout)->fields; (field) < (layout)->fields + (layout)->count; (field)++)

/* The boxes follow each other in C order, so each is one run of rows. */
static uint64_t offset_of(const struct rows *rows, const shore_box *box)
{
    uint64_t first = 0;

    for (uint32_t axis = 0; axis < rows->layout->rank; axis++)
        first = first * rows->layout->shape[axis] + box->start[axis];
    return rows->start + first * rows->layout->row_size;
}

/* Adding half the range to an integer inverts its top bit, and so does taking that away. */
static void shift_run(char *data, size_t size, size_t width, size_t top_byte)
{
    unsigned char mask[32] = {0};
    size_t done = 0;

    for (size_t i = top_byte; i < sizeof mask; i += width)
        mask[i] = SIGN_BIT;
    for (; done + sizeof mask <= size; done += sizeof mask) {
        for (size_t i = 0; i < sizeof mask; i++)
            data[done + i] = (char)(data[done + i] ^ mask[i]);
    }
    for (size_t i = 0; done + i < size; i++)
        data[done + i] = (char)(data[done + i] ^ mask[i]);
}

static void shift(const struct layout *layout, const struct field *field, char *records, uint64_t count)
{
    size_t width = field->code->width;
    size_t top_byte = layout->is_decoded && BYTE_ORDER == LITTLE_ENDIAN ? width - 1 : 0;

    if (layout->count == 1) {
        shift_run(records, count * layout->record_size, width, top_byte);
        return;
    }
    for (char *cell = records + field->row_offset; count > 0; count--, cell += layout->record_size) {
        for (uint64_t i = 0; i < field->count; i++)
            cell[i * width + top_byte] ^= (char)SIGN_BIT;
    }
}

/* A string ends at its first zero, and trailing blanks do not count. */
static void unpack_text(char *text, size_t width)
{
    size_t length = strnlen(text, width);

    while (length > 0 && text[length - 1] == ' ')
        length--;
    memset(text + length, 0, width - length);
}

static void unpack_field(const struct field *field, char *record)
{
    char *stored = record + field->row_offset;
    char *cell = record + field->record_offset;

    for (uint64_t i = 0; field->code->letter == 'L' && i < field->count; i++)
        cell[i] = (char)(stored[i] == 'T');
    for (uint64_t i = 0; field->code->letter == 'X' && i < field->count; i++)
        cell[i] = (char)((stored[i / 8] & (SIGN_BIT >> i % 8)) != 0);
    for (uint64_t i = 0; field->code->letter == 'A' && i < field->count; i += field->text_width)
        unpack_text(cell + i, field->text_width);
}

static bool has_own_form(const struct field *field)
{
    return !field->descriptor && strchr("LXA", field->code->letter);
}

void rows_unpack(const struct layout *layout, char *records, uint64_t count)
{
    EACH_FIELD(field, layout) {
        if (field->is_shifted)
            shift(layout, field, records, count);
        for (uint64_t row = 0; has_own_form(field) && row < count; row++)
            unpack_field(field, records + row * layout->record_size);
    }
}

/* Returns false for a string that FITS would change. */
static bool pack_field(const struct field *field, char *record)
{
    char *stored = record + field->row_offset;
    const char *cell = record + field->record_offset;

    for (uint64_t i = 0; field->code->letter == 'L' && i < field->count; i++)
        stored[i] = cell[i] ? 'T' : 'F';
    for (uint64_t i = 0; field->code->letter == 'X' && i < field->count; i++)
        stored[i / 8] = (char)((i % 8 ? stored[i / 8] : 0) | (cell[i] ? SIGN_BIT >> i % 8 : 0));
    for (uint64_t i = 0; field->code->letter == 'A' && i < field->count; i += field->text_width) {
        size_t length = strnlen(cell + i, field->text_width);
        bool is_padded = length == field->text_width ||
                         memcmp(cell + i + length, cell + i + length + 1, field->text_width - length - 1) == 0;
        if (!is_padded || (length > 0 && cell[i + length - 1] == ' '))
            return false;
    }
    return true;
}

/* Between the file's byte order and the host's. */
static void swap_cell(const struct field *field, char *data, size_t size)
{
    size_t unit = field->code->width / (strchr("CM", field->code->letter) ? 2 : 1);

    for (size_t start = 0; BYTE_ORDER == LITTLE_ENDIAN && start < size; start += unit) {
        for (size_t low = start, high = start + unit - 1; low < high; low++, high--) {
            char byte = data[low];
            data[low] = data[high];
            data[high] = byte;
        }
    }
}

/* A descriptor is two numbers: the elements, and where they start in the heap. */
static size_t number_size(const struct field *field)
{
    return field->descriptor == 'P' ? sizeof(uint32_t) : sizeof(uint64_t);
}

static uint64_t get_descriptor(const struct field *field, const char *record, size_t part)
{
    uint64_t number = 0;
    size_t size = field->count * number_size(field);

    memcpy((char *)&number + sizeof number - size, record + field->row_offset + part * size, size);
    return be64toh(number);
}

static void set_descriptor(const struct field *field, char *record, size_t part, uint64_t value)
{
    uint64_t number = htobe64(value);
    size_t size = field->count * number_size(field);

    memcpy(record + field->row_offset + part * size, (char *)&number + sizeof number - size, size);
}

static uint64_t cell_size(const struct field *field, const char *record)
{
    uint64_t elements = get_descriptor(field, record, 0);

    return field->code->letter == 'X' ? elements / 8 + (elements % 8 > 0)
                                      : shore_product((uint64_t[]){elements, field->code->width}, 2);
}

static shore_status measure_cells(const struct rows *rows, const char *records, uint64_t count, uint64_t *total)
{
    const struct layout *layout = rows->layout;
    uint64_t heap_size = layout->data_size - MIN(layout->heap_offset, layout->data_size);

    EACH_FIELD(field, layout) {
        for (uint64_t row = 0; field->descriptor && row < count; row++) {
            const char *record = records + row * layout->record_size;
            uint64_t size = cell_size(field, record);
            if (size > 0 && (size > heap_size || get_descriptor(field, record, 1) > heap_size - size))
                return rows->file->host->fail(SHORE_DAMAGED, "field %zu of HDU %d points outside the heap",
                                              field->index, rows->file->number);
            *total += size;
            if (*total > CELLS_SIZE && count > 1)
                return SHORE_TOO_SMALL;
        }
    }
    return SHORE_OK;
}

static shore_status read_cells(struct rows *rows, char *records, uint64_t count)
{
    const struct layout *layout = rows->layout;
    uint64_t total = 0;

    shore_status status = measure_cells(rows, records, count, &total);
    if (status != SHORE_OK)
        return status;
    free(rows->cells);
    char *next = rows->cells = malloc(total + 1);
    if (!next)
        return file_out_of_memory(rows->file);

    EACH_FIELD(field, layout) {
        for (uint64_t row = 0; status == SHORE_OK && field->descriptor && row < count; row++) {
            char *record = records + row * layout->record_size;
            shore_sequence cell = {cell_size(field, record), next};
            status = file_read(rows->file, rows->start + layout->heap_offset + get_descriptor(field, record, 1), next,
                               cell.size);
            swap_cell(field, next, cell.size);
            memcpy(record + field->record_offset, &cell, sizeof cell);
            next += cell.size;
        }
    }
    return status;
}

shore_status rows_read(void *context, const shore_box *box, void *records)
{
    struct rows *rows = context;
    const struct layout *layout = rows->layout;
    uint64_t count = shore_product(box->count, box->rank);
    bool is_spread = layout->record_size > layout->row_size;

    shore_status status = file_read(rows->file, offset_of(rows, box), records, count * layout->row_size);
    if (status != SHORE_OK)
        return status;
    for (uint64_t row = count; is_spread && row-- > 0;)
        memmove((char *)records + row * layout->record_size, (char *)records + row * layout->row_size,
                layout->row_size);
    rows_unpack(layout, records, count);
    return is_spread ? read_cells(rows, records, count) : SHORE_OK;
}

static shore_status pack_cell(struct rows *rows, struct field *field, char *record, FILE *heap)
{
    const shore_host *host = rows->file->host;
    shore_sequence cell;

    memcpy(&cell, record + field->record_offset, sizeof cell);
    uint64_t elements = field->code->letter == 'X' ? cell.size * 8 : cell.size / field->code->width;
    if (cell.size % field->code->width != 0 || (field->count == 0 && cell.size > 0))
        return host->fail(SHORE_MISMATCH, "field %zu of HDU %d has a value of %zu bytes, which is no array of its type",
                          field->index, rows->file->number, cell.size);
    if (field->descriptor == 'P' && rows->heap_size + cell.size > INT32_MAX)
        return host->fail(SHORE_TOO_LARGE, "the heap of HDU %d has outgrown its 2 GiB", rows->file->number);

    set_descriptor(field, record, 0, elements);
    set_descriptor(field, record, 1, rows->heap_size);
    field->longest = MAX(field->longest, elements);
    rows->heap_size += cell.size;
    swap_cell(field, cell.data, cell.size);
    return cell.size == 0 || fwrite(cell.data, cell.size, 1, heap) ? SHORE_OK : file_out_of_memory(rows->file);
}

static shore_status write_cells(struct rows *rows, char *records, uint64_t count)
{
    const struct layout *layout = rows->layout;
    uint64_t offset = rows->start + layout->heap_offset + rows->heap_size;
    SHORE_AUTO_FREE char *cells = NULL;
    size_t size = 0;
    shore_status status = SHORE_OK;

    FILE *heap = open_memstream(&cells, &size);
    if (!heap)
        return file_out_of_memory(rows->file);
    EACH_FIELD(field, layout) {
        for (uint64_t row = 0; status == SHORE_OK && field->descriptor && row < count; row++)
            status = pack_cell(rows, field, records + row * layout->record_size, heap);
    }
    if (fclose(heap) != 0)
        return file_out_of_memory(rows->file);
    return status == SHORE_OK ? file_write(rows->file, offset, cells, size) : status;
}

shore_status rows_write(void *context, const shore_box *box, void *records)
{
    struct rows *rows = context;
    const struct layout *layout = rows->layout;
    uint64_t count = shore_product(box->count, box->rank);
    bool is_spread = layout->record_size > layout->row_size;

    EACH_FIELD(field, layout) {
        if (field->is_shifted)
            shift(layout, field, records, count);
        for (uint64_t row = 0; has_own_form(field) && row < count; row++) {
            if (!pack_field(field, (char *)records + row * layout->record_size))
                return rows->file->host->fail(
                    SHORE_UNSUPPORTED,
                    "field %zu of HDU %d has text with a zero byte or a trailing blank, which FITS drops", field->index,
                    rows->file->number);
        }
    }

    shore_status status = is_spread ? write_cells(rows, records, count) : SHORE_OK;
    for (uint64_t row = 0; is_spread && row < count; row++)
        memmove((char *)records + row * layout->row_size, (char *)records + row * layout->record_size,
                layout->row_size);
    return status == SHORE_OK ? file_write(rows->file, offset_of(rows, box), records, count * layout->row_size)
                              : status;
}
