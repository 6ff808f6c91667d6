/* Flattens the type of a dataset's records into fields, each of which is one column. */
#ifndef SHORE_COMMAND_RECORDS_RECORD_H
#define SHORE_COMMAND_RECORDS_RECORD_H

#include "strided.h"

/* As in <shore/format.h>. */
enum encoding {
    ENCODING_NATIVE,
    ENCODING_HALF,
    ENCODING_PADDED,
    ENCODING_UCS4,
    ENCODING_OPAQUE,
    ENCODING_POINTER,
    ENCODING_SEQUENCE,
};

/* NULL for ENCODING_NATIVE, which is also what any unknown name means. */
const char *encoding_name(enum encoding encoding);
enum encoding encoding_named(const char *name);

struct field {
    char *name;     /* the dataset's, and then those of the members, after dots */
    size_t padding; /* underscores that were added to the name, since it was taken */
    json_t *member; /* the names of the members that lead to it */
    json_t *type;   /* its leaf of the type */
    shore_datatype datatype;
    enum encoding encoding;
    bool swapped;
    size_t offset; /* of its first element in a record */
    size_t width;
    uint32_t rank; /* of the array that it is within one record */
    uint64_t shape[SHORE_MAX_DIMS];
    size_t stride[SHORE_MAX_DIMS];
};

struct record {
    struct field *fields;
    size_t count;
    size_t size;
    size_t cost; /* the memory that one record takes, with what is made of it */
    bool fortran_order;
};

#define AUTO_RECORD __attribute__((cleanup(record_clear))) struct record

/* Warns of each part that has no place in a column, as `kind` NAME `place`, and leaves it out. The record refers to
 * the dataset's type, and needs record_clear even after a failure. */
shore_status record_init(struct record *record, const shore_dataset *dataset, const char *kind, const char *place);
void record_clear(struct record *record);

/* The box in the field's column that a box of records covers. */
shore_box field_box(const struct field *field, const shore_box *box);

/* Where the field's elements lie in the records of a box. */
struct strided field_elements(const struct record *record, const struct field *field, const shore_box *box,
                              void *records);

#endif
