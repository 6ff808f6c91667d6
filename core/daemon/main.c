/* shored: serves a store to clients until it is told to stop. */
#include <malloc.h>
#include <signal.h>

#include "../clock.h"
#include "../error.h"
#include "../loader.h"
#include "arguments.h"
#include "control.h"
#include "descriptors.h"
#include "launch.h"
#include "monitoring.h"
#include "rights.h"
#include "workers.h"

enum {
    EXIT_USAGE = 2,
    MALLOC_ARENAS = 4
};

/* Frames and pieces come from the heap, and stay there between uses, since fresh pages are slow. */
#define LARGEST_FROM_HEAP SHORE_MIB(2)
#define KEPT_ON_HEAP SHORE_MIB(8)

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

static shore_status listen_on_all(struct daemon *daemon, json_t *urls, bool launched)
{
    SHORE_AUTO_FREE char *own = NULL;
    shore_status status = SHORE_OK;

    if (json_array_size(urls) == 0)
        status =
            asprintf(&own, "ipc://%s/shored.sock", daemon->host->store) < 0 ? fail_memory() : listen_on(daemon, own);
    if (status == SHORE_OK && json_array_size(urls) == 0 && launched)
        status = listen_on(daemon, "tcp://*:0");
    for (size_t i = 0; status == SHORE_OK && i < json_array_size(urls); i++)
        status = listen_on(daemon, json_string_value(json_array_get(urls, i)));
    if (status == SHORE_OK)
        daemon->engine->store.site.host.location = widest_location(daemon->locations);
    return status;
}

/* Half of the memory is left for the network, the catalogue and the program itself. */
static shore_status configure(struct daemon *daemon)
{
    struct settings *settings = &daemon->settings;
    json_auto_t *report = json_object();

    shore_status status = settings_read(settings, &daemon->engine->store.site.config);
    if (status != SHORE_OK)
        return status;

    settings->connections = descriptors_share(settings->connections);
    daemon->tasks.size = settings->memory / 8 * 3;
    daemon->mappings.size = settings->memory / 8;
    daemon->guard.keys = settings->has_keys ? &settings->keys : NULL;
    daemon->guard.admits = rights_admit;
    daemon->guard.context = daemon;

    daemon->owner_rights =
        json_pack("{s:s, s:b, s:b, s:b}", "name", "owner", "admin", true, "control", true, "peer", true);
    daemon->stranger_rights = json_pack("{s:s, s:b, s:b}", "name", "anonymous", "admin", true, "peer", true);
    if (!daemon->owner_rights || !daemon->stranger_rights)
        return fail_memory();
    return control_load_workflows(daemon, report);
}

static shore_status start(struct daemon *daemon, const struct arguments *arguments, struct launch *launch,
                          struct monitoring *monitoring)
{
    const char *store = launch->store ? launch->store : arguments->store;
    shore_messenger fellows = {launch->url ? &launch->network : NULL, launch->instance.state, launch->url};

    shore_status status = engine_open(&daemon->engine, store, daemon->config_file);
    if (status != SHORE_OK)
        return fail(status, "open %s: %s", store, error_message());
    daemon->host = &daemon->engine->store.site.host;

    status = configure(daemon);
    if (status == SHORE_OK)
        status = networks_open(&daemon->networks, &daemon->engine->store.site.config, daemon->host);
    if (status == SHORE_OK && launch->url)
        status = launch_share_key(launch, daemon);
    if (status == SHORE_OK)
        status = listen_on_all(daemon, arguments->urls, launch->url);
    if (status == SHORE_OK)
        status = routing_start(daemon, fellows);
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

static sigset_t awaited_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

static shore_status run(struct daemon *daemon, json_t *peers, const struct monitoring *monitoring)
{
    const struct routing *routing = &daemon->routing;
    sigset_t signals = awaited_signals();
    int number;

    shore_status status = routing->router.join(routing->instance.state, peers);
    if (status != SHORE_OK)
        return status;

    announce(daemon, monitoring);
    engine_maintain(daemon->engine);
    while (sigwait(&signals, &number) == 0 && number == SIGHUP) {
        json_auto_t *report = json_object();
        control_run(daemon, "reload", report);
    }
    routing->router.leave(routing->instance.state);
    return SHORE_OK;
}

static shore_status serve(struct daemon *daemon, const struct arguments *arguments, struct launch *launch)
{
    struct failure failure = {0};
    struct monitoring monitoring = {0};

    failure_keep(&failure, start(daemon, arguments, launch, &monitoring));
    if (failure.status == SHORE_OK) {
        failure_keep(&failure, run(daemon, arguments->peers, &monitoring));
        workers_stop(daemon);
    }

    monitoring_stop(&monitoring);
    instance_close(&daemon->routing.instance);
    networks_close(&daemon->networks);
    if (daemon->engine)
        engine_close(daemon->engine);
    json_decref(daemon->settings.clients);
    json_decref(daemon->owner_rights);
    json_decref(daemon->stranger_rights);
    return failure_raise(&failure);
}

static shore_status launch_and_serve(struct daemon *daemon, const struct arguments *arguments)
{
    static struct launch launch; /* after a failure it stays open */
    bool launched = launch_is_present() && !arguments->no_mpi && json_array_size(arguments->peers) == 0;
    sigset_t signals = awaited_signals();

    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    daemon->config_file = arguments->config_file;
    daemon->guard.insecure = arguments->insecure;

    shore_status status =
        launched ? launch_begin(&launch, arguments->store, arguments->config_file, arguments->peers) : SHORE_OK;
    if (status == SHORE_OK)
        status = serve(daemon, arguments, &launch);
    if (status == SHORE_OK && launched)
        launch_end(&launch);
    return status;
}

int main(int count, char **words)
{
    json_auto_t *urls = json_array();
    json_auto_t *locations = json_array();
    json_auto_t *peers = json_array();
    struct arguments arguments = {urls, peers};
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
    /* The daemon is a client only of its peers, with its own key. */
    unsetenv("SHORE_KEY");
    unsetenv("SHORE_SERVER_KEY");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    mallopt(M_ARENA_MAX, MALLOC_ARENAS);
    mallopt(M_MMAP_THRESHOLD, LARGEST_FROM_HEAP);
    mallopt(M_TRIM_THRESHOLD, KEPT_ON_HEAP);

    if (arguments_parse(count, words, &arguments) != SHORE_OK) {
        fprintf(stderr, "shored: %s; see `shored --help`\n", error_message());
        return EXIT_USAGE;
    }
    if (arguments.information) {
        puts(arguments.information);
        return EXIT_SUCCESS;
    }
    if (launch_and_serve(&daemon, &arguments) == SHORE_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "shored: %s\n", error_message());
    return EXIT_FAILURE;
}
