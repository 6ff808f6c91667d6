/* What a column or an object was in its file, where it does not say so itself: kept in an attribute, for export. */
#ifndef SHORE_COMMAND_RECORDS_ORIGIN_H
#define SHORE_COMMAND_RECORDS_ORIGIN_H

#include "array/window.h"
#include "record.h"

#define ORIGIN_ATTRIBUTE "_shore_origin"

/* The attribute of a described column or object, or NULL. */
static inline json_t *origin_in(json_t *description)
{
    return json_object_get(json_object_get(description, "attributes"), ORIGIN_ATTRIBUTE);
}

/* The attribute's value: a new object, which is empty if there is nothing to say. NULL if memory ran out. */
json_t *origin_describe(const shore_dataset *dataset, const struct field *field);

/* New copies of an object's metadata, with its `details` moved into the attribute, and back. NULL if memory ran out. */
json_t *origin_stow_details(json_t *metadata);
json_t *origin_fetch_details(json_t *metadata);

/* The pointers are borrowed from the attribute. */
struct origin {
    json_t *member;     /* NULL unless the column is one */
    size_t name_length; /* the start of the column's name that is its dataset's */
    uint32_t rank;      /* the first axes of the column, which are the dataset's and not an element's */
    bool is_scalar;
    bool is_null;
    enum encoding encoding;
    size_t width;
    json_t *details;
};

/* Believes as much of `attribute` as still fits the column, which may have been renamed or written to since. */
struct origin origin_read(json_t *attribute, const struct window *column, bool fixed_width);

#endif
