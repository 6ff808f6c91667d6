/* Each thread's last error message. */
#ifndef SHORE_CORE_ERROR_H
#define SHORE_CORE_ERROR_H

#include <shore/plugin.h>

enum {
    ERROR_MESSAGE_SIZE = 2048
};

/* Sets this thread's message and returns `status`. An argument may be error_message(), to put context before it. */
shore_status fail(shore_status status, const char *format, ...) SHORE_PRINTF(2);

/* Sets the message, adds the text of the errno `number`, and returns the status that fits it. */
shore_status fail_errno(int number, const char *format, ...) SHORE_PRINTF(2);

static inline shore_status fail_memory(void)
{
    fail(SHORE_NO_MEMORY, "out of memory");
    return SHORE_NO_MEMORY;
}

const char *error_message(void);

/* A message as a new JSON string. Paths need not be UTF-8; if it is not, its bytes beyond ASCII become `?`. */
json_t *error_to_json(const char *text);

/* A failure kept for another thread, or for later. */
struct failure {
    shore_status status;
    char message[ERROR_MESSAGE_SIZE];
};

/* Records `status` with this thread's message, unless it is SHORE_OK or an earlier failure is held. */
void failure_keep(struct failure *failure, shore_status status);

/* Makes the failure, if there is one, this thread's, and returns its status. */
shore_status failure_raise(const struct failure *failure);

#endif
