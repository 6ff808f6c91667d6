/* A run of elements in the form in which a column holds them. */
#ifndef SHORE_COMMAND_ARRAY_ELEMENTS_H
#define SHORE_COMMAND_ARRAY_ELEMENTS_H

#include <math.h>
#include <shore.h>
#include <shore/plugin.h>

struct elements {
    shore_datatype datatype;
    uint64_t count;
    char *data;
    size_t size;
    uint64_t *offsets; /* owned; as in shore_cells */
    void *memory;      /* `data`, if it came from malloc */
    /* `data` and `offsets`, if they came from libshore. */
    void *library_data;
    uint64_t *library_offsets;
};

#define AUTO_ELEMENTS __attribute__((cleanup(elements_clear))) struct elements

static inline void elements_clear(struct elements *elements)
{
    if (!elements->library_offsets)
        free(elements->offsets);
    shore_free(elements->library_offsets);
    shore_free(elements->library_data);
    free(elements->memory);
}

/* Strings and bytes. */
static inline bool is_variable(shore_datatype datatype)
{
    return shore_datatype_size(datatype) == 0;
}

static inline bool is_float(shore_datatype datatype)
{
    return datatype == SHORE_FLOAT32 || datatype == SHORE_FLOAT64;
}

/* Of single precision. */
static inline bool is_single(shore_datatype datatype)
{
    return datatype == SHORE_FLOAT32 || datatype == SHORE_COMPLEX64;
}

static inline bool is_complex(shore_datatype datatype)
{
    return datatype == SHORE_COMPLEX64 || datatype == SHORE_COMPLEX128;
}

static inline char *element_at(const struct elements *elements, uint64_t index)
{
    return elements->data +
           (elements->offsets ? elements->offsets[index] : index * shore_datatype_size(elements->datatype));
}

static inline size_t element_length(const struct elements *elements, uint64_t index)
{
    return (size_t)(element_at(elements, index + 1) - element_at(elements, index));
}

/* A bool, an integer or a float; NaN for any other datatype. */
static inline double element_number(const struct elements *elements, uint64_t index)
{
    const void *data = elements->data;

    switch (elements->datatype) {
    case SHORE_BOOL:
    case SHORE_UINT8:
        return ((const uint8_t *)data)[index];
    case SHORE_INT8:
        return ((const int8_t *)data)[index];
    case SHORE_UINT16:
        return ((const uint16_t *)data)[index];
    case SHORE_INT16:
        return ((const int16_t *)data)[index];
    case SHORE_UINT32:
        return ((const uint32_t *)data)[index];
    case SHORE_INT32:
        return ((const int32_t *)data)[index];
    case SHORE_UINT64:
        return (double)((const uint64_t *)data)[index];
    case SHORE_INT64:
        return (double)((const int64_t *)data)[index];
    case SHORE_FLOAT32:
        return ((const float *)data)[index];
    case SHORE_FLOAT64:
        return ((const double *)data)[index];
    default:
        return NAN;
    }
}

static inline bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

#endif
