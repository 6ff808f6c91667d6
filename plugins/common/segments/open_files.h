/* The few segments that are kept open for reading. Thread-safe. */
#ifndef SHORE_SEGMENTS_OPEN_FILES_H
#define SHORE_SEGMENTS_OPEN_FILES_H

#include <pthread.h>

#include "directory.h"

enum {
    OPEN_FILES = 32
};

struct open_files {
    const struct directory *directory;
    pthread_mutex_t mutex;
    uint64_t clock;
    struct open_file {
        uint64_t writer; /* 0: the place is free */
        uint64_t number;
        int file;
        unsigned users;
        uint64_t last_use;
    } places[OPEN_FILES];
};

void open_files_init(struct open_files *files, const struct directory *directory);
void open_files_close(struct open_files *files);

/* A descriptor to give back with open_files_return, or -1 with errno set. */
int open_files_borrow(struct open_files *files, const shore_locator *locator);
void open_files_return(struct open_files *files, int file);

#endif
