/* Where a command keeps what it needs only while it runs. */
#ifndef SHORE_COMMAND_FILES_TEMPORARY_H
#define SHORE_COMMAND_FILES_TEMPORARY_H

#include <shore/types.h>

const char *temporary_directory(void);

/* Opens a new file there, which has no name. */
shore_status temporary_file(int *descriptor);

#endif
