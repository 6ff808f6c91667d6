/* A store's directory, and the file in it that states the version of the stored format. */
#ifndef SHORE_CORE_DIRECTORY_H
#define SHORE_CORE_DIRECTORY_H

#include <shore/builtin/catalog.h>

/* Creates the directory and its parents if they are missing, and refuses a store of a later format. The caller frees
 * *absolute. *is_new says that the directory is not marked as a store yet. */
shore_status directory_open(const char *path, char **absolute, bool *is_new, shore_identity *catalog);

bool directory_is_marked(const char *path);
bool directory_has(const char *path, const char *name);

/* Marks the directory as a store, once it has a catalogue. */
shore_status directory_mark(const char *absolute, shore_identity catalog);

#endif
