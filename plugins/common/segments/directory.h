/* The directory that holds a backend's segments, and their names in it. */
#ifndef SHORE_SEGMENTS_DIRECTORY_H
#define SHORE_SEGMENTS_DIRECTORY_H

#include <limits.h>

#include <shore/backend.h>

/* Where the cells lie in a segment. Locators count from the first of them. */
struct segment_form {
    const char *suffix;
    const char *inner; /* if a segment is a directory, `/` and the name of the file with the cells; else "" */
    uint64_t header_size;
    bool keeps_length; /* since its library refuses a file that is cut short */
};

struct directory {
    const shore_host *host;
    const struct segment_form *form;
    uint64_t capacity; /* for all its segments; 0 if only the disk limits them */
    char path[PATH_MAX];
    int file;
};

typedef struct {
    char text[64];
} segment_name;

segment_name name_segment(const struct directory *directory, const shore_locator *locator);
/* The file that has its cells. */
segment_name name_cells(const struct directory *directory, const shore_locator *locator);

/* `path` is absolute, or relative to the store. Refuses a directory that another store uses, and creates nothing. */
shore_status directory_open(struct directory *directory, const char *path);
void directory_close(struct directory *directory);

/* As `attach` in <shore/backend.h>. The directory counts as there only with its file `owner`, which a bare mount point
 * lacks. */
shore_status directory_attach(struct directory *directory, bool create);

shore_status directory_list(const struct directory *directory, shore_file_visitor *visit, void *context);

/* The bytes that segments take, and those that they may still take. */
uint64_t directory_use(const struct directory *directory);
uint64_t directory_room(const struct directory *directory);

/* Frees a range of the cells in a segment's file. Returns an errno, or 0. */
int directory_free_range(const struct directory *directory, int file, uint64_t offset, uint64_t size);

/* Calls a function on each file of a segment that is a directory. Returns the first errno that it gives, or 0. */
int directory_each_inner(const struct directory *directory, const shore_locator *locator,
                         int (*act)(int segment, const char *name));

/* Fails with errno's cause, as in "cannot ACTION PATH/SEGMENT: ...". */
shore_status directory_fail(const struct directory *directory, int number, const char *action,
                            const shore_locator *locator);

#endif
