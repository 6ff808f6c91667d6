/* The http monitor: a live page, /metrics and /health. Nothing that it serves changes the store. */
#include <microhttpd.h>

#include <shore/builtin/json.h>
#include <shore/builtin/monitor.h>

#include "address.h"
#include "metrics.h"

enum {
    MOST_CONNECTIONS = 32,
    IDLE_SECONDS = 10
};

#define JSON_TYPE "application/json"
#define TEXT_TYPE "text/plain; charset=utf-8"
#define POLICY                                                                                              \
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; " \
    "frame-ancestors 'none'"

static const unsigned char page[] = {
#include "page.html.bytes"
    , 0};

static const unsigned char script[] = {
#include "page.js.bytes"
    , 0};

struct monitor {
    const shore_host *host;
    shore_informant *informant;
    struct address address;
    struct MHD_Daemon *server;
};

struct answer {
    unsigned code;
    const char *type;
    char *body; /* allocated; NULL if memory ran out */
};

static struct answer refusal(unsigned code, const char *text)
{
    return (struct answer){code, TEXT_TYPE, strdup(text)};
}

/* Takes over `value`. */
static struct answer json_answer(unsigned code, json_t *value)
{
    json_auto_t *owned = value;

    return (struct answer){code, JSON_TYPE, shore_json_text(owned, JSON_COMPACT)};
}

static struct answer answer_state(json_t *report)
{
    return json_answer(MHD_HTTP_OK, json_incref(report));
}

static struct answer answer_metrics(json_t *report)
{
    return (struct answer){MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", metrics_format(report)};
}

static struct answer answer_health(json_t *report)
{
    json_t *outages = json_object_get(report, "outages");

    return json_answer(MHD_HTTP_OK, json_pack("{s:s, s:O*}", "status", json_array_size(outages) > 0 ? "degraded" : "ok",
                                              "outages", outages));
}

static struct answer answer_from_report(const struct monitor *monitor, bool with_columns,
                                        struct answer (*show)(json_t *))
{
    const shore_host *host = monitor->host;
    json_auto_t *report = NULL;

    if (monitor->informant->report(monitor->informant, with_columns, &report) == SHORE_OK)
        return show(report);
    return json_answer(MHD_HTTP_SERVICE_UNAVAILABLE,
                       json_pack("{s:s, s:o}", "status", "failed", "error", host->text_to_json(host->error())));
}

static struct answer answer_path(const struct monitor *monitor, const char *path)
{
    if (strcmp(path, "/") == 0)
        return (struct answer){MHD_HTTP_OK, "text/html; charset=utf-8", strdup((const char *)page)};
    if (strcmp(path, "/page.js") == 0)
        return (struct answer){MHD_HTTP_OK, "text/javascript; charset=utf-8", strdup((const char *)script)};
    if (strcmp(path, "/state") == 0)
        return answer_from_report(monitor, true, answer_state);
    if (strcmp(path, "/metrics") == 0)
        return answer_from_report(monitor, false, answer_metrics);
    if (strcmp(path, "/health") == 0)
        return answer_from_report(monitor, false, answer_health);
    return refusal(MHD_HTTP_NOT_FOUND, "There are /, /metrics, /health and /state.\n");
}

static struct answer answer_request(const struct monitor *monitor, struct MHD_Connection *connection,
                                    const char *method, const char *path)
{
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return refusal(MHD_HTTP_METHOD_NOT_ALLOWED, "The monitor is read-only.\n");
    if (!address_is_meant(&monitor->address,
                          MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST)))
        return refusal(MHD_HTTP_FORBIDDEN, "Ask for the monitor by its address, or by the name given to --monitor.\n");
    return answer_path(monitor, path);
}

/* NOLINTBEGIN(readability-non-const-parameter): the library sets the type */
static enum MHD_Result serve(void *instance, struct MHD_Connection *connection, const char *path, const char *method,
                             const char *version, const char *upload, size_t *upload_size, void **request)
/* NOLINTEND(readability-non-const-parameter) */
{
    struct answer answer = answer_request(instance, connection, method, path);
    struct MHD_Response *response =
        answer.body ? MHD_create_response_from_buffer(strlen(answer.body), answer.body, MHD_RESPMEM_MUST_FREE) : NULL;

    (void)version, (void)upload, (void)upload_size, (void)request;
    if (!response) {
        free(answer.body);
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answer.type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "Content-Security-Policy", POLICY);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");

    enum MHD_Result result = MHD_queue_response(connection, answer.code, response);
    MHD_destroy_response(response);
    return result;
}

static shore_status http_listen(void *instance, const char *address, shore_informant *informant, char **url)
{
    struct monitor *monitor = instance;

    shore_status status = address_listen(monitor->host, address, &monitor->address, url);
    if (status != SHORE_OK)
        return status;

    monitor->informant = informant;
    monitor->server = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, 0, NULL, NULL,
                                       serve, monitor, MHD_OPTION_LISTEN_SOCKET, monitor->address.listener,
                                       MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                                       MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    return monitor->server ? SHORE_OK : monitor->host->fail(SHORE_IO, "libmicrohttpd does not start");
}

static shore_status http_open(const shore_host *host, json_t *config, void **instance)
{
    shore_status status = shore_check_keys(host, config, (const char *[]){"plugin", NULL});
    if (status != SHORE_OK)
        return status;

    struct monitor *monitor = calloc(1, sizeof *monitor);
    if (!monitor)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    monitor->host = host;
    *instance = monitor;
    return SHORE_OK;
}

/* The library closes the listener. */
static void http_close(void *instance)
{
    struct monitor *monitor = instance;

    if (monitor->server)
        MHD_stop_daemon(monitor->server);
    free(monitor);
}

SHORE_EXPORT const shore_monitor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(monitor, "http"), .open = http_open, .close = http_close},
    .listen = http_listen,
};
