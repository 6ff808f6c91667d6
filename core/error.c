/* Each thread's last error message. */
#include "error.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[ERROR_MESSAGE_SIZE];

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* A message that is too long keeps its start and its end, since the cause comes last, and stays valid UTF-8. */
static void set_message(const char *format, va_list arguments)
{
    enum {
        KEPT = ERROR_MESSAGE_SIZE / 2 - 4
    };
    char *text;

    int length = vasprintf(&text, format, arguments);
    if (length < 0) {
        snprintf(message, sizeof message, "out of memory");
        return;
    }

    if (length < ERROR_MESSAGE_SIZE) {
        memcpy(message, text, (size_t)length + 1);
    } else {
        int head = KEPT;
        int tail = length - KEPT;
        while (head > 0 && continues_character(text[head]))
            head--;
        while (continues_character(text[tail]))
            tail++;
        snprintf(message, sizeof message, "%.*s...%s", head, text, text + tail);
    }
    free(text);
}

shore_status fail(shore_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
    return status;
}

static shore_status status_of_errno(int number)
{
    switch (number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return SHORE_NO_SPACE;
    case ENOMEM:
        return SHORE_NO_MEMORY;
    case EACCES:
    case EPERM:
    case EROFS:
        return SHORE_DENIED;
    case ETIMEDOUT:
        return SHORE_TIMEOUT;
    default:
        return SHORE_IO;
    }
}

shore_status fail_errno(int number, const char *format, ...)
{
    va_list arguments;
    char text[128];

    va_start(arguments, format);
    set_message(format, arguments);
    va_end(arguments);
    return fail(status_of_errno(number), "%s: %s", message, strerror_r(number, text, sizeof text));
}

const char *error_message(void)
{
    return message;
}

json_t *error_to_json(const char *text)
{
    char plain[ERROR_MESSAGE_SIZE];

    json_t *string = json_string(text);
    if (string)
        return string;

    snprintf(plain, sizeof plain, "%s", text);
    for (char *character = plain; *character; character++) {
        if (!isascii(*character))
            *character = '?';
    }
    return json_string(plain);
}

void failure_keep(struct failure *failure, shore_status status)
{
    if (status == SHORE_OK || failure->status != SHORE_OK)
        return;
    failure->status = status;
    snprintf(failure->message, sizeof failure->message, "%s", message);
}

shore_status failure_raise(const struct failure *failure)
{
    return failure->status == SHORE_OK ? SHORE_OK : fail(failure->status, "%s", failure->message);
}
