/* shored: serves a store to clients until it is told to stop. */
#include <getopt.h>
#include <malloc.h>
#include <signal.h>

#include "../clock.h"
#include "../error.h"
#include "../loader.h"
#include "control.h"
#include "descriptors.h"
#include "monitoring.h"
#include "workers.h"

enum {
    EXIT_USAGE = 2,
    MALLOC_ARENAS = 4
};

/* Frames and pieces come from the heap, and stay there between uses, since fresh pages are slow. */
#define LARGEST_FROM_HEAP SHORE_MIB(2)
#define KEPT_ON_HEAP SHORE_MIB(8)

static const char usage[] =
    "Usage: shored --store DIR [--listen URL]... [--config FILE] [--monitor [HOST:]PORT] [--insecure]\n\n"
    "Serves a SHORE store, and prints a line that starts with `ready` once it does.\n\n"
    "  --store DIR    the store's directory, which is created if it is missing\n"
    "  --listen URL   ipc://PATH, for this user alone, or tcp://HOST:PORT; by default ipc://DIR/shored.sock\n"
    "  --config FILE  read after the store's config.json; by default $SHORE_CONFIG\n"
    "  --monitor [HOST:]PORT\n"
    "                 serve a live page, /metrics and /health over HTTP, with no password; HOST is 127.0.0.1\n"
    "  --insecure     let anyone who can reach a TCP port read, write and delete everything, unencrypted\n"
    "  --help, --version\n\n"
    "SIGHUP reloads the workflows and the clients' keys. SIGTERM and SIGINT stop it.";

struct arguments {
    const char *store;
    json_t *urls;
    const char *monitor;
    const char *information; /* to print, instead of serving */
};

static shore_status parse(int count, char **words, struct arguments *arguments, struct daemon *daemon)
{
    static const struct option options[] = {
        {"store", required_argument, NULL, 's'},  {"listen", required_argument, NULL, 'l'},
        {"config", required_argument, NULL, 'c'}, {"monitor", required_argument, NULL, 'm'},
        {"insecure", no_argument, NULL, 'i'},     {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},      {NULL},
    };

    daemon->config_file = secure_getenv("SHORE_CONFIG");
    for (int option; (option = getopt_long(count, words, ":h", options, NULL)) != -1;) {
        if (option == ':' || option == '?')
            return fail(SHORE_INVALID, option == ':' ? "%s needs a value" : "unknown option %s", words[optind - 1]);
        if (option == 's')
            arguments->store = optarg;
        else if (option == 'c')
            daemon->config_file = optarg;
        else if (option == 'm')
            arguments->monitor = optarg;
        else if (option == 'i')
            daemon->guard.insecure = true;
        else if (option != 'l')
            arguments->information = option == 'h' ? usage : "shored " SHORE_VERSION;
        else if (json_array_append_new(arguments->urls, json_string_nocheck(optarg)) != 0)
            return fail_memory();
    }

    if (daemon->config_file && !*daemon->config_file)
        daemon->config_file = NULL;
    if (optind < count)
        return fail(SHORE_INVALID, "unexpected argument \"%s\"", words[optind]);
    if (!arguments->information && (!arguments->store || !*arguments->store))
        return fail(SHORE_INVALID, "--store DIR is needed");
    return SHORE_OK;
}

static shore_status listen_on(struct daemon *daemon, const char *url)
{
    SHORE_AUTO_FREE char *location = NULL;

    shore_status status = daemon->networks.message.listen(daemon_network(daemon), url, &daemon->guard, &location);
    if (status != SHORE_OK)
        return fail(status, "--listen %s: %s", url, error_message());
    return json_array_append_new(daemon->locations, error_to_json(location)) == 0 ? SHORE_OK : fail_memory();
}

/* The first that serves more than the daemon's own user, if there is one. */
static const char *widest_location(json_t *locations)
{
    size_t index;
    json_t *location;

    json_array_foreach(locations, index, location) {
        if (strncmp(json_string_value(location), "ipc://", strlen("ipc://")) != 0)
            return json_string_value(location);
    }
    return json_string_value(json_array_get(locations, 0));
}

static shore_status listen_on_all(struct daemon *daemon, json_t *urls)
{
    SHORE_AUTO_FREE char *own = NULL;
    shore_status status = SHORE_OK;

    if (json_array_size(urls) == 0)
        status =
            asprintf(&own, "ipc://%s/shored.sock", daemon->host->store) < 0 ? fail_memory() : listen_on(daemon, own);
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(urls); i++)
        status = listen_on(daemon, json_string_value(json_array_get(urls, i)));
    if (status == SHORE_OK)
        daemon->engine->store.host.location = widest_location(daemon->locations);
    return status;
}

/* Half of the memory is left for the network, the catalogue and the program itself. */
static shore_status configure(struct daemon *daemon)
{
    struct settings *settings = &daemon->settings;
    json_auto_t *report = json_object();

    shore_status status = settings_read(settings, &daemon->engine->store.config);
    if (status != SHORE_OK)
        return status;

    settings->connections = descriptors_share(settings->connections);
    daemon->tasks.size = settings->memory / 8 * 3;
    daemon->mappings.size = settings->memory / 8;
    daemon->guard.keys = settings->has_keys ? &settings->keys : NULL;
    daemon->guard.admits = control_admits;
    daemon->guard.context = daemon;

    daemon->owner_rights = json_pack("{s:s, s:b, s:b}", "name", "owner", "admin", true, "control", true);
    daemon->stranger_rights = json_pack("{s:s, s:b}", "name", "anonymous", "admin", true);
    if (!daemon->owner_rights || !daemon->stranger_rights)
        return fail_memory();
    return control_load_workflows(daemon, report);
}

static shore_status start(struct daemon *daemon, const struct arguments *arguments, struct monitoring *monitoring)
{
    shore_status status = engine_open(&daemon->engine, arguments->store, daemon->config_file);
    if (status != SHORE_OK)
        return fail(status, "open %s: %s", arguments->store, error_message());
    daemon->host = &daemon->engine->store.host;

    status = configure(daemon);
    if (status == SHORE_OK)
        status = networks_open(&daemon->networks, &daemon->engine->store.config, daemon->host);
    if (status == SHORE_OK)
        status = listen_on_all(daemon, arguments->urls);
    if (status == SHORE_OK && arguments->monitor)
        status = monitoring_start(monitoring, daemon, arguments->monitor);
    return status == SHORE_OK ? workers_start(daemon) : status;
}

static void announce(const struct daemon *daemon, const struct monitoring *monitoring)
{
    size_t index;
    json_t *location;

    if (daemon->guard.insecure)
        daemon->host->log(daemon->host, SHORE_LOG_WARNING,
                          "--insecure: anyone who reaches a TCP port may do anything with the store");
    printf("ready");
    json_array_foreach(daemon->locations, index, location)
        printf(" %s", json_string_value(location));
    if (monitoring->url)
        printf(" %s", monitoring->url);
    printf("\n");
    (void)fflush(stdout);
}

static shore_status serve(struct daemon *daemon, const struct arguments *arguments)
{
    struct failure failure = {0};
    struct monitoring monitoring = {0};
    sigset_t signals;
    int number;

    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    failure_keep(&failure, start(daemon, arguments, &monitoring));
    if (failure.status == SHORE_OK) {
        announce(daemon, &monitoring);
        engine_maintain(daemon->engine);
        while (sigwait(&signals, &number) == 0 && number == SIGHUP) {
            json_auto_t *report = json_object();
            control_run(daemon, "reload", report);
        }
        workers_stop(daemon);
    }

    monitoring_stop(&monitoring);
    networks_close(&daemon->networks);
    if (daemon->engine)
        engine_close(daemon->engine);
    json_decref(daemon->settings.clients);
    json_decref(daemon->owner_rights);
    json_decref(daemon->stranger_rights);
    return failure_raise(&failure);
}

int main(int count, char **words)
{
    json_auto_t *urls = json_array();
    json_auto_t *locations = json_array();
    struct arguments arguments = {.urls = urls};
    struct daemon daemon = {
        .locations = locations,
        .started = clock_now(),
        .reception = PTHREAD_MUTEX_INITIALIZER,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .queue = TAILQ_HEAD_INITIALIZER(daemon.queue),
        .parked = TAILQ_HEAD_INITIALIZER(daemon.parked),
        .vacancy = PTHREAD_COND_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };

    loader_start_from_program();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    mallopt(M_ARENA_MAX, MALLOC_ARENAS);
    mallopt(M_MMAP_THRESHOLD, LARGEST_FROM_HEAP);
    mallopt(M_TRIM_THRESHOLD, KEPT_ON_HEAP);

    if (parse(count, words, &arguments, &daemon) != SHORE_OK) {
        fprintf(stderr, "shored: %s; see `shored --help`\n", error_message());
        return EXIT_USAGE;
    }
    if (arguments.information) {
        puts(arguments.information);
        return EXIT_SUCCESS;
    }
    if (serve(&daemon, &arguments) == SHORE_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "shored: %s\n", error_message());
    return EXIT_FAILURE;
}
