/* Imports the parts of an HDF5 file. `path` is where the part lies in the file, and names it in messages. */
#ifndef SHORE_HDF5_READ_H
#define SHORE_HDF5_READ_H

#include "library.h"

struct source {
    const shore_host *host;
    shore_importer *importer;
};

shore_status read_file(void *instance, shore_importer *importer);

/* Imports the dataset `name` of an open group into `object`. Nothing else may have the dataset open. */
shore_status read_dataset(const struct source *source, hid_t group, const char *path, const char *object,
                          const char *name);

/* Adds the attributes of a group or dataset to `metadata`. */
shore_status read_attributes(const struct source *source, hid_t owner, const char *path, json_t *metadata);

/* Removes an attribute that is the format's and not the user's from `metadata`. The caller owns it; NULL if absent. */
json_t *read_take_attribute(json_t *metadata, const char *name);

/* Sets the type, which the caller then owns, and the shape of a dataset or an attribute. */
shore_status read_description(const struct source *source, hid_t datatype, hid_t space, const char *path,
                              shore_dataset *dataset);

#endif
