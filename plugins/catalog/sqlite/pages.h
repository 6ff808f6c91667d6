/* An SQLite file system layer that keeps a checksum in each page of the database, which SQLite itself does not. */
#ifndef SHORE_SQLITE_PAGES_H
#define SHORE_SQLITE_PAGES_H

enum {
    PAGE_BYTES = 4096,
    PAGE_CHECKSUM_BYTES = 8
};

/* Registers the layer once, and returns its name. A page that fails its checksum gives SQLITE_IOERR_DATA. */
const char *pages_vfs(void);

#endif
