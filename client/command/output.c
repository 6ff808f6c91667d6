/* Everything that the command prints. */
#include "output.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

#include <shore/builtin/json.h>

#include "core/clock.h"

#define PROGRESS_SECONDS 0.2
#define BAR "####################"
#define ERASE_LINE "\r\033[K"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static const char *warning_subject;
static json_t *warnings;
static bool is_held;

static struct {
    double started;
    double updated;
    uint64_t bytes;
    bool visible;
} progress;

static void clear_progress(void)
{
    if (progress.visible)
        fputs(ERASE_LINE, stderr);
    progress.visible = false;
}

static bool is_terminal(FILE *stream)
{
    static int known[STDERR_FILENO + 1];
    int *answer = &known[fileno(stream)];

    if (!*answer)
        *answer = isatty(fileno(stream)) ? 1 : -1;
    return *answer > 0;
}

/* The escapes are JSON's, so JSON stays valid. */
void output_text(FILE *stream, const char *text)
{
    enum {
        C1_LEAD = 0xC2,
        C1_FIRST = 0x80,
        C1_LAST = 0x9F
    };

    if (!is_terminal(stream)) {
        fputs(text, stream);
        return;
    }
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        bool is_c1 = byte[0] == C1_LEAD && byte[1] >= C1_FIRST && byte[1] <= C1_LAST;
        byte += is_c1;
        fprintf(stream, is_c1 || iscntrl(*byte) ? "\\u%04x" : "%c", *byte);
    }
}

static char *format_text(const char *format, va_list arguments)
{
    char *text;

    return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

void output_line(FILE *stream, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    SHORE_AUTO_FREE char *text = format_text(format, arguments);
    va_end(arguments);

    clear_progress();
    output_text(stream, text ? text : "out of memory");
    fputc('\n', stream);
}

shore_status output_json(json_t *value)
{
    SHORE_AUTO_FREE char *text = shore_json_text(value, JSON_INDENT(2));

    if (!text)
        return fail_memory();
    for (char *rest = text; rest;)
        output_line(stdout, "%s", strsep(&rest, "\n"));
    return SHORE_OK;
}

shore_status output_report(const struct invocation *invocation, json_t *report)
{
    json_auto_t *owned = report;

    return flag_value(invocation, "json") ? output_json(owned) : SHORE_OK;
}

void output_set_subject(const char *subject)
{
    warning_subject = subject;
}

json_t *output_warnings(void)
{
    if (!warnings)
        warnings = json_array();
    return warnings;
}

void output_warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    SHORE_AUTO_FREE char *text = format_text(format, arguments);
    va_end(arguments);
    if (!text)
        return;

    if (!is_held)
        output_line(stderr, "shore: warning: %s%s%s", warning_subject ? warning_subject : "",
                    warning_subject ? ": " : "", text);
    json_array_append_new(output_warnings(), error_to_json(text));
}

void output_hold(void)
{
    is_held = true;
}

void output_progress(const char *what, double fraction, uint64_t bytes)
{
    if (is_held || !is_terminal(stderr))
        return;

    double now = clock_now();
    if (progress.started == 0)
        progress.started = progress.updated = now;
    progress.bytes += bytes;
    if (now - progress.updated < PROGRESS_SECONDS)
        return;

    fprintf(stderr, ERASE_LINE WRAP_OFF "[%-*.*s] %3.0f%%, %s, %s/s: ", (int)strlen(BAR), (int)(fraction * strlen(BAR)),
            BAR, 100 * fraction, output_size((double)progress.bytes).text,
            output_size((double)progress.bytes / (now - progress.started)).text);
    output_text(stderr, what);
    fputs(WRAP_ON, stderr);
    progress.updated = now;
    progress.visible = true;
}

struct size_text output_size(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct size_text size;
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < SHORE_COUNT(units); unit++)
        bytes /= 1024;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return size;
}

shore_status output_flush(void)
{
    return fflush(stdout) == 0 && !ferror(stdout) ? SHORE_OK : fail_errno(errno, "cannot write to standard output");
}

shore_status output_finish(void)
{
    clear_progress();
    json_decref(warnings);
    warnings = NULL;
    return output_flush();
}
