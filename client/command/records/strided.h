/* Copies elements between a strided array and packed C order. */
#ifndef SHORE_COMMAND_RECORDS_STRIDED_H
#define SHORE_COMMAND_RECORDS_STRIDED_H

#include <shore/format.h>

struct strided {
    char *first;
    size_t width; /* of an element */
    uint32_t rank;
    uint64_t count[SHORE_MAX_AXES];
    size_t stride[SHORE_MAX_AXES]; /* in bytes */
};

/* Whether the elements already lie in packed C order. */
bool strided_is_packed(const struct strided *array);

void strided_gather(const struct strided *array, void *packed);
void strided_scatter(const struct strided *array, const void *packed);

#endif
