/* The log of one open store: standard error, a file or syslog. */
#include "log.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

#include "error.h"

static const struct {
    const char *name;
    int priority;
} levels[] = {
    [SHORE_LOG_ERROR] = {"error", LOG_ERR},
    [SHORE_LOG_WARNING] = {"warning", LOG_WARNING},
    [SHORE_LOG_INFO] = {"info", LOG_INFO},
    [SHORE_LOG_DEBUG] = {"debug", LOG_DEBUG},
};

int log_level_named(const char *name)
{
    for (size_t level = 0; name && level < SHORE_COUNT(levels); level++) {
        if (strcmp(name, levels[level].name) == 0)
            return (int)level;
    }
    return -1;
}

shore_status log_open(struct log *log, json_t *config)
{
    const char *target = json_string_value(json_object_get(config, "to"));

    log->level = (shore_log_level)log_level_named(json_string_value(json_object_get(config, "level")));
    log->to_syslog = strcmp(target, "syslog") == 0;
    if (log->to_syslog || strcmp(target, "stderr") == 0)
        return SHORE_OK;

    log->file = open(target, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    log->to_file = log->file >= 0;
    return log->to_file ? SHORE_OK : fail_errno(errno, "cannot open %s", target);
}

void log_close(struct log *log)
{
    if (log->to_file)
        close(log->file);
}

void log_write(const struct log *log, shore_log_level level, const char *format, va_list arguments)
{
    char message[ERROR_MESSAGE_SIZE];
    char stamp[32];
    struct tm date;

    if (level > log->level)
        return;

    /* Names are users' text, and must not forge a line. */
    vsnprintf(message, sizeof message, format, arguments);
    for (char *character = message; *character; character++) {
        if (iscntrl((unsigned char)*character))
            *character = '?';
    }

    if (log->to_syslog) {
        syslog(levels[level].priority, "shore: %s", message);
        return;
    }
    time_t now = time(NULL);
    (void)strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&now, &date));
    dprintf(log->to_file ? log->file : STDERR_FILENO, "%s shore[%d] %s: %s\n", stamp, (int)getpid(), levels[level].name,
            message);
}
