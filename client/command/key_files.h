/* Makes the files of a pair of keys. */
#ifndef SHORE_COMMAND_KEY_FILES_H
#define SHORE_COMMAND_KEY_FILES_H

#include <shore/network.h>

/* Writes PATH and PATH.pub, or neither. `config_file` may be NULL. */
shore_status key_files_make(const char *path, const char *config_file, shore_key *public);

#endif
