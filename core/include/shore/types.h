/* The types that programs and plugins share. Programs include <shore.h>, plugins <shore/plugin.h>. */
#ifndef SHORE_TYPES_H
#define SHORE_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define SHORE_MAX_DIMS 16
#define SHORE_APPEND UINT64_MAX
#define SHORE_ALL_ROWS UINT64_MAX

/* One fixed number per cause. Later versions may add causes. */
typedef enum {
    SHORE_OK = 0,
    SHORE_INVALID = 1,      /* a malformed argument, name or option */
    SHORE_NOT_FOUND = 2,    /* no such object, column or snapshot */
    SHORE_EXISTS = 3,       /* the target is already there */
    SHORE_MISMATCH = 4,     /* the datatype or shape is not the column's */
    SHORE_UNWRITTEN = 5,    /* rows that were never written, and no `fill` */
    SHORE_TOO_SMALL = 6,    /* the caller's buffer */
    SHORE_TOO_LARGE = 7,    /* past a stated limit, or a size that overflows */
    SHORE_DAMAGED = 8,      /* stored bytes are gone or fail their checksum */
    SHORE_NO_SPACE = 9,     /* a full disk, a quota or a file size limit */
    SHORE_NO_MEMORY = 10,   /* an allocation failed */
    SHORE_IO = 11,          /* any other failure of the system or a backend */
    SHORE_TIMEOUT = 12,     /* a wait passed its deadline */
    SHORE_BUSY = 13,        /* in use in a way that rules the call out, as a store that another host has open */
    SHORE_TOO_NEW = 14,     /* made by a later version of SHORE */
    SHORE_BAD_CONFIG = 15,  /* a configuration file, workflow or plugin cannot be used */
    SHORE_UNSUPPORTED = 16, /* well formed, but this installation cannot do it */
    SHORE_DENIED = 17,      /* no permission */
    SHORE_CHANGED = 18,     /* `expect` or a revision does not match, or the data was replaced meanwhile */
    SHORE_UNREACHABLE = 19, /* a daemon that owns the object, or might, does not answer */
    SHORE_ELSEWHERE = 20,   /* another daemon owns the object; libshore follows this unless the task is `local` */
} shore_status;

typedef enum {
    SHORE_BOOL = 1, /* one byte */
    SHORE_INT8,
    SHORE_UINT8,
    SHORE_INT16,
    SHORE_UINT16,
    SHORE_INT32,
    SHORE_UINT32,
    SHORE_INT64,
    SHORE_UINT64,
    SHORE_FLOAT32,
    SHORE_FLOAT64,
    SHORE_COMPLEX64,
    SHORE_COMPLEX128,
    SHORE_STRING, /* UTF-8 of any length, not terminated */
    SHORE_BYTES,  /* bytes of any length */
} shore_datatype;

/* The cells of a run of rows, in C order. A get sets datatype, ndim and shape, and never converts. */
typedef struct {
    shore_datatype datatype;
    uint32_t ndim;                  /* of one cell; 0 for a scalar column */
    uint64_t shape[SHORE_MAX_DIMS]; /* of one cell or, with `slice`, of the slice */
    uint64_t rows;                  /* set by get; put takes the count from the shore_ref */
    void *data;                     /* get: the caller's buffer, or NULL to have one allocated (shore_free) */
    size_t size;                    /* bytes of cells at data; set by get */
    size_t capacity;                /* get: bytes that the caller's buffer holds */
    uint64_t *offsets;              /* string and bytes: where each element starts in data, then the end;
                                       get allocates it (shore_free) */
    uint64_t reserved[4];           /* zero */
} shore_cells;

/* The name of a datatype in JSON and messages, such as "complex64"; NULL if it is not one. */
static inline const char *shore_datatype_name(shore_datatype datatype)
{
    static const char *const names[] = {"bool",    "int8",      "uint8",      "int16",  "uint16",
                                        "int32",   "uint32",    "int64",      "uint64", "float32",
                                        "float64", "complex64", "complex128", "string", "bytes"};

    return datatype >= SHORE_BOOL && datatype <= SHORE_BYTES ? names[datatype - SHORE_BOOL] : NULL;
}

/* The bytes in one element; 0 for strings and bytes, whose elements differ in length. */
static inline size_t shore_datatype_size(shore_datatype datatype)
{
    static const unsigned char sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16};

    return datatype >= SHORE_BOOL && datatype <= SHORE_COMPLEX128 ? sizes[datatype - SHORE_BOOL] : 0;
}

#endif
