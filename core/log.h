/* The log of one open store: standard error, a file or syslog. */
#ifndef SHORE_CORE_LOG_H
#define SHORE_CORE_LOG_H

#include <stdarg.h>

#include <shore/plugin.h>

struct log {
    shore_log_level level;
    bool to_syslog;
    bool to_file;
    int file;
};

/* The level with this name, or -1. */
int log_level_named(const char *name);

/* `config` is the checked value of the key `log`. */
shore_status log_open(struct log *log, json_t *config);
void log_close(struct log *log);

__attribute__((format(printf, 3, 0))) void log_write(const struct log *log, shore_log_level level, const char *format,
                                                     va_list arguments);

#endif
