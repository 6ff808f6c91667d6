/* A file that is being written, and that gets its name only once it is whole and on the disk. */
#ifndef SHORE_COMMAND_FILES_TARGET_H
#define SHORE_COMMAND_FILES_TARGET_H

#include <shore/format.h>

struct target {
    const char *path; /* NULL for standard output */
    bool overwrite;
    shore_file file;
    char *temporary; /* a hidden name beside `path` */
    bool has_temporary_name;
    char descriptor_path[32];
};

#define AUTO_TARGET __attribute__((cleanup(target_close))) struct target

/* The target starts zeroed, and must not move. With `named`, the file has a hidden name from the start. */
shore_status target_open(struct target *target, const char *path, bool overwrite, bool named);
shore_status target_publish(struct target *target);

/* Removes the file unless it was published. */
void target_close(struct target *target);

#endif
