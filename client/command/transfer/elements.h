/* A run of elements in the form in which a column holds them. */
#ifndef SHORE_COMMAND_ELEMENTS_H
#define SHORE_COMMAND_ELEMENTS_H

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

static inline char *element_at(const struct elements *elements, uint64_t index)
{
    return elements->data +
           (elements->offsets ? elements->offsets[index] : index * shore_datatype_size(elements->datatype));
}

static inline size_t element_length(const struct elements *elements, uint64_t index)
{
    return (size_t)(element_at(elements, index + 1) - element_at(elements, index));
}

static inline bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

#endif
