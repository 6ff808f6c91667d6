/* Loads the format plugins, and picks the one for a file. */
#include "formats.h"

#include <stdarg.h>
#include <strings.h>
#include <sys/stat.h>

#include "core/host.h"
#include "core/loader.h"
#include "join.h"
#include "output.h"

SHORE_PRINTF(3) static void host_log(const shore_host *host, shore_log_level level, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    va_list arguments;

    (void)host;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (level <= SHORE_LOG_WARNING)
        output_warning("%s", text);
}

static shore_host host;

/* Only the main thread calls a format, which keeps every thread model. */
static shore_status open_format(struct format *format, json_t *path, json_t *config)
{
    shore_format *descriptor = &format->descriptor;

    shore_status status = loader_load(path, "format", format->name, descriptor, sizeof *descriptor);
    if (status != SHORE_OK)
        return status;
    if (!descriptor->suffixes || !descriptor->recognize || !descriptor->import_file == !descriptor->import_directory)
        return fail(SHORE_BAD_CONFIG, "the format plugin \"%s\" is incomplete", format->name);

    host = host_services;
    host.log = host_log;
    format->instance = &host;
    return descriptor->plugin.open ? descriptor->plugin.open(&host, config, &format->instance) : SHORE_OK;
}

shore_status formats_open(struct formats *formats)
{
    SHORE_AUTO_FREE char *home = NULL;

    *formats = (struct formats){0};
    shore_status status = loader_home(&home);
    if (status != SHORE_OK)
        return status;

    json_auto_t *path = loader_plugin_path(home, NULL);
    formats->names = path ? loader_list(path, "format") : NULL;
    formats->config = json_object();
    formats->all = calloc(json_array_size(formats->names) + 1, sizeof *formats->all);
    if (!formats->names || !formats->config || !formats->all)
        return fail_memory();

    for (; formats->count < json_array_size(formats->names); formats->count++) {
        struct format *format = &formats->all[formats->count];
        format->name = json_string_value(json_array_get(formats->names, formats->count));
        failure_keep(&format->failure, open_format(format, path, formats->config));
    }
    return SHORE_OK;
}

void formats_close(struct formats *formats)
{
    for (size_t i = 0; i < formats->count; i++) {
        const struct format *format = &formats->all[i];
        if (format->failure.status == SHORE_OK && format->descriptor.plugin.close)
            format->descriptor.plugin.close(format->instance);
    }
    free(formats->all);
    json_decref(formats->names);
    json_decref(formats->config);
}

char *format_summary(const struct format *format)
{
    char *summary = join(format->name, " ", "(");

    for (const char *const *suffix = format->descriptor.suffixes; summary && *suffix; suffix++) {
        SHORE_AUTO_FREE char *start = summary;
        summary = join(start, *suffix, suffix[1] ? " " : ")");
    }
    return summary;
}

/* Fails with `problem`, and all that is known of each format. */
static shore_status refuse(const struct formats *formats, const char *problem)
{
    fail(SHORE_UNSUPPORTED, "%s; the formats are", problem);
    for (size_t i = 0; i < formats->count; i++) {
        const struct format *format = &formats->all[i];
        SHORE_AUTO_FREE char *summary = format->failure.status == SHORE_OK ? format_summary(format) : NULL;
        fail(SHORE_UNSUPPORTED, "%s%s %s", error_message(), i > 0 ? "," : "", summary ? summary : format->name);
    }
    return fail(SHORE_UNSUPPORTED, "%s%s", error_message(), formats->count > 0 ? "" : " missing");
}

/* The format with the highest score above 0, among those that have the name if one is given. */
static const struct format *pick(const struct formats *formats, const char *name,
                                 int (*score)(const struct format *, const void *), const void *subject)
{
    const struct format *best = NULL;
    int highest = 0;

    for (size_t i = 0; i < formats->count; i++) {
        const struct format *format = &formats->all[i];
        if (format->failure.status != SHORE_OK) {
            output_warning("left out a format: %s", format->failure.message);
            continue;
        }
        int points = !name || strcmp(name, format->name) == 0 ? score(format, subject) : 0;
        if (points > highest) {
            best = format;
            highest = points;
        }
    }
    return best;
}

static bool is_directory(const shore_file *file)
{
    struct stat facts;

    return fstat(file->descriptor, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static int score_content(const struct format *format, const void *file)
{
    if (is_directory(file) != (format->descriptor.import_directory != NULL))
        return 0;
    return format->descriptor.recognize(format->instance, file);
}

shore_status formats_pick_reader(const struct formats *formats, const char *name, const shore_file *file,
                                 const struct format **format)
{
    *format = pick(formats, name, score_content, file);
    if (*format)
        return SHORE_OK;
    if (name)
        return refuse(formats, "it is not of the format that --format names");
    return refuse(formats, is_directory(file) ? "it is a directory of no known format" : "it is of no known format");
}

/* Without a path it asks for a format that streams, and with an empty one for any that writes. */
static int score_path(const struct format *format, const void *path)
{
    if (!format->descriptor.export_file && !format->descriptor.export_directory)
        return 0;
    if (!path)
        return format->descriptor.streams;

    size_t length = strlen(path);
    for (const char *const *suffix = format->descriptor.suffixes; *suffix; suffix++) {
        if (length >= strlen(*suffix) && strcasecmp((const char *)path + length - strlen(*suffix), *suffix) == 0)
            return 1;
    }
    return length == 0;
}

shore_status formats_pick_writer(const struct formats *formats, const char *name, const char *path,
                                 const struct format **format)
{
    *format = pick(formats, name, score_path, name && path ? "" : path);
    if (*format)
        return SHORE_OK;
    if (!path)
        return refuse(formats, "it takes only a format that can be streamed");
    return refuse(formats, name ? "--format names no format" : "its suffix names no format");
}
