/* A file that is to be read, with the format that its content calls for. */
#ifndef SHORE_COMMAND_TRANSFER_SOURCE_H
#define SHORE_COMMAND_TRANSFER_SOURCE_H

#include "formats.h"

struct source {
    const char *name; /* for messages */
    shore_file file;
    struct formats formats;
    const struct format *format;
    char descriptor_path[32];
};

#define AUTO_SOURCE __attribute__((cleanup(source_close))) struct source

/* "-" is standard input. The source must not move, and needs source_close even after a failure. */
shore_status source_open(struct source *source, const char *path, const char *format_name);
void source_close(struct source *source);

#endif
