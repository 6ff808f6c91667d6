/* Loads the format plugins, and picks the one for a file. */
#ifndef SHORE_COMMAND_TRANSFER_FORMATS_H
#define SHORE_COMMAND_TRANSFER_FORMATS_H

#include <shore/format.h>

#include "core/error.h"

struct format {
    const char *name;
    shore_format descriptor;
    void *instance;
    struct failure failure; /* why it cannot be used, if so */
};

struct formats {
    struct format *all;
    size_t count;
    json_t *names;
    json_t *config;
};

#define AUTO_FORMATS __attribute__((cleanup(formats_close))) struct formats

/* A plugin that does not load is no failure. Picking a format warns of it, and leaves it out. */
shore_status formats_open(struct formats *formats);
void formats_close(struct formats *formats);

/* `name`, from --format, settles it unless it is NULL. */
shore_status formats_pick_reader(const struct formats *formats, const char *name, const shore_file *file,
                                 const struct format **format);
/* By the suffix of `path`, or for a stream if that is NULL. */
shore_status formats_pick_writer(const struct formats *formats, const char *name, const char *path,
                                 const struct format **format);

/* Such as "hdf5 (.h5 .hdf5)". The caller frees the text. */
char *format_summary(const struct format *format);

#endif
