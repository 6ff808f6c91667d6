/* Translates between NumPy's description of a dtype and the types of <shore/format.h>. */
#ifndef SHORE_NPY_DTYPE_H
#define SHORE_NPY_DTYPE_H

#include <stdio.h>

#include <shore/format.h>

/* A new type for the `descr` of a header; NULL if it is malformed. */
json_t *dtype_parse(json_t *descr);

/* Whether this is an array of lengths. */
bool dtype_is_shape(json_t *shape);

/* Prints the `descr` for one element of a type. */
void dtype_print(FILE *header, json_t *type);

/* Prints the lengths in a JSON array, each followed by a comma, as the inside of a tuple. */
void dtype_print_lengths(FILE *header, json_t *shape);

#endif
