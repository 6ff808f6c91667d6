/* `shore cluster`: starts a daemon on each of some nodes, shows them, and stops them. */
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/library.h"
#include "cluster/folder.h"
#include "cluster/launchers.h"
#include "cluster/roster.h"
#include "core/clock.h"
#include "flags.h"
#include "output.h"
#include "peer_table.h"

#define OPERANDS "up DIRECTORY [-- LAUNCHER_ARGUMENT...] | status DIRECTORY | down DIRECTORY"

/* In seconds. A job may wait in Slurm's queue. */
#define START_TIMEOUT 300.0
#define STOP_TIMEOUT 30.0

enum {
    DEFAULT_NODES = 2,
    MOST_DAEMONS = 4096
};

static double deadline(const struct invocation *invocation, double otherwise)
{
    json_t *timeout = flag_value(invocation, "timeout");

    return clock_now() + (timeout ? json_number_value(timeout) : otherwise);
}

static bool has_log(const char *folder, unsigned rank)
{
    return access(folder_log(folder, rank).text, F_OK) == 0;
}

static bool is_running(const char *folder)
{
    int file;

    if (folder_lock(folder, &file) != SHORE_OK)
        return false;
    if (file >= 0)
        close(file);
    return file < 0;
}

/* While the lock is held, the group that it names is still the launcher's. */
static void signal_launcher(const char *folder, int number)
{
    json_auto_t *note = json_load_file(folder_file(folder, "running").text, 0, NULL);
    char own_host[HOST_NAME_MAX + 1] = "";
    const char *host = "";
    int group = 0;

    gethostname(own_host, sizeof own_host);
    json_unpack(note, "{s:i, s:s}", "group", &group, "host", &host);
    if (group > 1 && strcmp(host, own_host) == 0 && is_running(folder))
        kill(-group, number);
}

static bool await_end(const char *folder, double until)
{
    while (is_running(folder)) {
        if (!folder_pause(until))
            return false;
    }
    return true;
}

static shore_status await_daemons(const struct launch *launch, pid_t launcher, double until)
{
    for (unsigned ready = 0;;) {
        bool ended = waitpid(launcher, NULL, WNOHANG) != 0;

        for (unsigned rank = ready; rank < launch->nodes * launch->per_node; rank++) {
            SHORE_AUTO_FREE char *url = NULL;
            shore_status status = folder_read_url(launch->folder, rank, &url);
            if (status != SHORE_OK)
                return status;
            ready += url && rank == ready;
        }
        if (ready == launch->nodes * launch->per_node)
            return SHORE_OK;
        if (ended || !folder_pause(until))
            return fail(ended ? SHORE_IO : SHORE_TIMEOUT,
                        "%s before daemon %u was ready; see %s and the daemons' logs beside it",
                        ended ? "the launcher ended" : "timed out", ready,
                        folder_file(launch->folder, "launcher.log").text);
    }
}

static shore_status start(struct invocation *invocation, const struct launch *launch)
{
    char host[HOST_NAME_MAX + 1] = "";
    pid_t launcher = 0;
    int lock;

    shore_status status = folder_lock(launch->folder, &lock);
    if (status != SHORE_OK || lock < 0)
        return status == SHORE_OK ? fail(SHORE_BUSY, "the cluster in %s is up already", launch->folder) : status;

    for (unsigned rank = 0; rank < MOST_DAEMONS; rank++)
        unlink(folder_log(launch->folder, rank).text);
    status = ftruncate(lock, 0) == 0 ? folder_furnish(launch->folder)
                                     : fail_errno(errno, "cannot write in %s", launch->folder);
    if (status == SHORE_OK)
        status = launcher_start(invocation, launch, &launcher);

    gethostname(host, sizeof host);
    json_auto_t *note = json_pack("{s:i, s:o}", "group", launcher, "host", error_to_json(host));
    json_dumpfd(note, lock, 0);
    close(lock);
    return status == SHORE_OK ? await_daemons(launch, launcher, deadline(invocation, START_TIMEOUT)) : status;
}

static void print_variables(FILE *stream, json_t *variables)
{
    const char *name;
    json_t *value;

    json_object_foreach(variables, name, value) {
        fprintf(stream, "export %s='", name);
        for (const char *next = json_string_value(value); *next; next++)
            *next == '\'' ? fputs("'\\''", stream) : fputc(*next, stream);
        fputs("'\n", stream);
    }
}

static shore_status announce(const struct invocation *invocation, const char *folder)
{
    SHORE_AUTO_FREE char *url = NULL;
    folder_path path = folder_file(folder, "env");

    shore_status status = folder_read_url(folder, 0, &url);
    json_auto_t *variables =
        json_pack("{s:s, s:s, s:s}", "SHORE_URL", url, "SHORE_KEY", folder_file(folder, "admin").text,
                  "SHORE_SERVER_KEY", folder_file(folder, "key.pub").text);
    if (status != SHORE_OK || !variables)
        return status == SHORE_OK ? fail(SHORE_INVALID, "the directory's path is not UTF-8") : status;

    FILE *file = fopen(path.text, "we");
    if (file)
        print_variables(file, variables);
    if (!file || fclose(file) != 0)
        return fail_errno(errno, "cannot write %s", path.text);
    if (!flag_value(invocation, "json"))
        print_variables(stdout, variables);
    return output_report(invocation, json_incref(variables));
}

/* The daemons make one cluster only if the first one lists them all. */
static shore_status enlist(const struct launch *launch, int seed)
{
    AUTO_ROSTER roster = {(int)launch->nodes, (int)launch->per_node, seed, json_array()};
    size_t count = (size_t)launch->nodes * launch->per_node;
    json_auto_t *report = NULL;
    struct failure failure = {0};
    shore_t *store = NULL;

    failure_keep(&failure, folder_connect(launch->folder, 0, &store));
    if (store)
        failure_keep(&failure, library_manage(store, "peers", NULL, &report, json_pack("{s:b}", "local", true)));
    shore_close(store);
    if (failure.status != SHORE_OK)
        return failure_raise(&failure);

    size_t listed = json_array_size(json_object_get(report, "peers"));
    if (listed < count)
        return fail(SHORE_MISMATCH, "the stores belong to different clusters; see the daemons' logs in %s",
                    launch->folder);
    if (listed > count) {
        output_warning("the cluster has %zu daemons, so no object can be created; start as many, or use "
                       "`shore peers forget`",
                       listed);
        return SHORE_OK;
    }

    for (unsigned rank = 0; rank < count; rank++) {
        SHORE_AUTO_FREE char *url = NULL;
        if (folder_read_url(launch->folder, rank, &url) != SHORE_OK ||
            json_array_append_new(roster.urls, json_string(url)))
            return fail(SHORE_IO, "cannot read %s", folder_log(launch->folder, rank).text);
    }
    return roster_save(launch->folder, &roster);
}

static shore_status up(struct invocation *invocation, const char *folder)
{
    AUTO_ROSTER roster = {DEFAULT_NODES, 1};
    struct failure failure = {0};

    shore_status status = roster_load(folder, &roster);
    if (status != SHORE_OK)
        return status;

    const char *allocated = flag_value(invocation, "nodes") ? NULL : getenv("SLURM_JOB_NUM_NODES");
    uint64_t nodes =
        allocated ? strtoull(allocated, NULL, 10) : flag_count(invocation, "nodes", (uint64_t)roster.nodes);
    uint64_t per_node = flag_count(invocation, "per_node", (uint64_t)roster.per_node);
    if (nodes == 0 || per_node == 0 || nodes > MOST_DAEMONS / per_node)
        return misused(invocation, "--nodes and --per-node must make from 1 to %d daemons", MOST_DAEMONS);
    if (nodes * per_node <= (uint64_t)roster.seed)
        return fail(SHORE_INVALID, "the first %d daemons have left the cluster, so more are needed", roster.seed);

    struct launch launch = {folder, (unsigned)nodes, (unsigned)per_node};
    failure_keep(&failure, start(invocation, &launch));
    if (failure.status == SHORE_OK)
        failure_keep(&failure, enlist(&launch, roster.seed));
    if (failure.status == SHORE_OK)
        return announce(invocation, folder);
    if (failure.status != SHORE_BUSY) {
        signal_launcher(folder, SIGTERM);
        await_end(folder, clock_now() + STOP_TIMEOUT);
    }
    return failure_raise(&failure);
}

static shore_status show(struct invocation *invocation, const char *folder)
{
    shore_status status = fail(SHORE_NOT_FOUND, "the cluster in %s has no daemon yet", folder);

    if (!is_running(folder))
        return fail(SHORE_NOT_FOUND, "the cluster in %s is down", folder);
    for (unsigned rank = 0; status != SHORE_OK && has_log(folder, rank); rank++)
        status = folder_connect(folder, rank, &invocation->store);
    return status == SHORE_OK ? peer_table_show(invocation) : status;
}

/* The first that answers has not left, and so is the one to join at the next start. */
static bool tell_all_to_stop(const char *folder)
{
    AUTO_ROSTER roster = {0};
    unsigned told = 0;
    unsigned rank = 0;

    for (; has_log(folder, rank) && is_running(folder); rank++) {
        shore_t *store = NULL;
        bool stops = folder_connect(folder, rank, &store) == SHORE_OK &&
                     shore_manage(store, "stop", NULL, NULL, NULL) == SHORE_OK;
        shore_close(store);
        if (stops && told++ == 0 && roster_load(folder, &roster) == SHORE_OK && roster.urls) {
            roster.seed = (int)rank;
            if (roster_save(folder, &roster) != SHORE_OK)
                output_warning("%s", error_message());
        }
    }
    return told > 0 && told == rank;
}

static shore_status down(struct invocation *invocation, const char *folder)
{
    if (tell_all_to_stop(folder) && await_end(folder, deadline(invocation, STOP_TIMEOUT)))
        return SHORE_OK;

    signal_launcher(folder, SIGTERM);
    if (await_end(folder, deadline(invocation, STOP_TIMEOUT)))
        return SHORE_OK;
    return fail(SHORE_TIMEOUT, "the launcher has not ended; %s names its process group",
                folder_file(folder, "running").text);
}

static shore_status run(struct invocation *invocation)
{
    const char *action = operand(invocation, 0);
    const char *named = operand(invocation, 1);
    bool starts = strcmp(action, "up") == 0;

    if (strcmp(action, "node") == 0)
        return launcher_run_node(invocation, named);
    if (!starts && (invocation->operand_count > 2 || (strcmp(action, "status") != 0 && strcmp(action, "down") != 0)))
        return misused(invocation, "cluster takes " OPERANDS);
    if (starts && launcher_check(invocation) != SHORE_OK)
        return SHORE_INVALID;
    if (starts && mkdir(named, 0700) != 0 && errno != EEXIST)
        return fail_errno(errno, "cannot create %s", named);
    if (!starts && access(folder_file(named, "running").text, F_OK) != 0)
        return fail(SHORE_NOT_FOUND, "%s holds no cluster; `shore cluster up` makes one", named);

    SHORE_AUTO_FREE char *folder = realpath(named, NULL);
    if (!folder)
        return fail_errno(errno, "cannot find %s", named);
    if (starts)
        return up(invocation, folder);
    return strcmp(action, "down") == 0 ? down(invocation, folder) : show(invocation, folder);
}

const struct command cluster_command = {
    .name = "cluster",
    .operands = OPERANDS,
    .fewest_operands = 2,
    .most_operands = INT_MAX,
    .summary = "start, show or stop a daemon on each of several nodes",
    .description =
        "up starts daemons that are each other's peers, and prints the variables that lead a client to them:\n"
        "  eval \"$(shore cluster up my-cluster --nodes 3)\"\n"
        "DIRECTORY, which every node must see, gets their keys, configuration, logs and stores. down keeps it,\n"
        "so a later up has the same daemons and objects. status exits with 1 unless all are up.",
    .flags =
        (const struct flag[]){
            {"launcher", "NAME", "local, slurm or mpirun (default: slurm within a job, else local)"},
            {"nodes", "N", "how many nodes (default: those of the Slurm job, else as before, else 2)", parse_count},
            {"per-node", "N", "daemons on each (default: as before, else 1)", parse_count},
            {"stores", "DIRECTORY", "where each node keeps its store, such as on its own disk"},
            {"listen", "URL", "for each daemon (default: the port it had, or a free one; for local, on loopback)"},
            {0}},
    .run = run,
};
