/* Writes, lists, renames and removes files and directories. A function that returns a status fails with fail(). */
#ifndef SHORE_CLIENT_FILES_H
#define SHORE_CLIENT_FILES_H

#include <dirent.h>
#include <unistd.h>

#include <shore/plugin.h>

/* Declares a descriptor, or -1, that is closed when it goes out of scope. */
#define AUTO_DESCRIPTOR __attribute__((cleanup(files_close))) int

static inline void files_close(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

bool files_exist(const char *directory, const char *name);

/* False, with errno set, if a write fails. */
bool files_write_all(int file, const char *bytes, size_t size);

/* The DT_ type of an entry, also where the file system does not give it. */
int files_entry_type(DIR *stream, const struct dirent *entry);

/* A new object that maps the encoded name of each entry to its DT_ type, less those that start with a dot. */
shore_status files_list(const char *directory, json_t **entries);

/* Creates a directory with a hidden name beside `path`. The caller frees *sibling. */
shore_status files_make_sibling(const char *path, char **sibling);

/* Renames a directory, unless `to` exists: SHORE_EXISTS. */
shore_status files_rename_new(const char *from, const char *to);

/* Removes what it can of a tree, without following links. It may run in a signal handler. */
void files_remove_tree(const char *path);

#endif
