/* Reads, through CFITSIO, the HDUs that are not stored as plain numbers: compressed images and ASCII tables. */
#ifndef SHORE_FITS_DECODED_H
#define SHORE_FITS_DECODED_H

#include "rows.h"

/* If the present HDU is one of these, makes `values` those of the plain image or binary table that it stands for, and
 * returns the function that reads it, for a `struct rows`. For an image it also sets `tile`. Otherwise NULL. */
shore_box_function *decoded_adapt(const struct file *file, json_t *values, uint64_t *tile);

#endif
