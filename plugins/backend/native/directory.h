/* The directory that holds a native backend's segments, and their names in it. */
#ifndef SHORE_NATIVE_DIRECTORY_H
#define SHORE_NATIVE_DIRECTORY_H

#include <limits.h>

#include <shore/backend.h>

struct directory {
    const shore_host *host;
    char path[PATH_MAX];
    int file;
};

typedef struct {
    char text[48];
} segment_name;

segment_name name_segment(uint64_t writer, uint64_t file);

/* `path` is absolute, or relative to the store. Refuses a directory that another store uses, and creates nothing. */
shore_status directory_open(struct directory *directory, const shore_host *host, const char *path);
void directory_close(struct directory *directory);

/* As `attach` in <shore/backend.h>. The directory counts as there only with its file `owner`, which a bare mount point
 * lacks. */
shore_status directory_attach(struct directory *directory, bool create);

shore_status directory_list(const struct directory *directory, shore_file_visitor *visit, void *context);

/* The bytes that segments may still take. */
uint64_t directory_room(const struct directory *directory);

/* Fails with errno's cause, as in "cannot ACTION PATH/SEGMENT: ...". */
shore_status directory_fail(const struct directory *directory, int number, const char *action, uint64_t writer,
                            uint64_t file);

#endif
