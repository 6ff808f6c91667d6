/* The programs that start a cluster's daemons. */
#include "launchers.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <spawn.h>
#include <unistd.h>

#include "folder.h"
#include "roster.h"

#define RUN_EACH "n=$1; shift; while [ $n -gt 0 ]; do n=$((n - 1)); SHORE_RANK=$n \"$@\" & done; wait"

/* The new list of words that start so many daemons. */
typedef json_t *command_maker(const struct launch *launch);

static json_t *local_command(const struct launch *launch)
{
    return json_pack("[s, s, s, s, o]", "sh", "-c", RUN_EACH, "sh",
                     json_sprintf("%u", launch->nodes * launch->per_node));
}

/* Other steps of the job run beside them, and one daemon's end is not the others'. */
static json_t *slurm_command(const struct launch *launch)
{
    return json_pack("[s, s, s, s, s, s, o, o]", "srun", "--job-name=shore", "--overlap", "--cpu-bind=none",
                     "--mpi=none", "--kill-on-bad-exit=0", json_sprintf("--nodes=%u", launch->nodes),
                     json_sprintf("--ntasks=%u", launch->nodes * launch->per_node));
}

static json_t *mpirun_command(const struct launch *launch)
{
    return json_pack("[s, s, s, s, s, o, s, o]", "mpirun", "--oversubscribe", "--bind-to", "none", "-n",
                     json_sprintf("%u", launch->nodes * launch->per_node), "--map-by",
                     json_sprintf("ppr:%u:node", launch->per_node));
}

static const struct launcher {
    const char *name;
    command_maker *command;
    const char *rank; /* the variable */
    const char *host; /* to listen on, without --listen */
    bool introduces;  /* the daemons to each other */
} launchers[] = {
    {"local", local_command, "SHORE_RANK", "127.0.0.1"},
    {"slurm", slurm_command, "SLURM_PROCID", "*"},
    {"mpirun", mpirun_command, "OMPI_COMM_WORLD_RANK", "*", true},
};

static const struct launcher *find_launcher(struct invocation *invocation)
{
    const char *name = flag_text(invocation, "launcher");

    if (!name)
        name = getenv("SLURM_JOB_ID") ? "slurm" : "local";
    for (size_t i = 0; i < SHORE_COUNT(launchers); i++) {
        if (strcmp(launchers[i].name, name) == 0)
            return &launchers[i];
    }
    misused(invocation, "--launcher must be local, slurm or mpirun");
    return NULL;
}

static shore_status spawn(json_t *words, const char *log, pid_t *process)
{
    SHORE_AUTO_FREE char **arguments = calloc(json_array_size(words) + 1, sizeof *arguments);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    if (!arguments || !words)
        return fail_memory();
    for (size_t i = 0; i < json_array_size(words); i++)
        arguments[i] = (char *)json_string_value(json_array_get(words, i));

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    int number = arguments[0] ? posix_spawnp(process, arguments[0], &actions, &attributes, arguments, environ) : EINVAL;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return number == 0 ? SHORE_OK : fail_errno(number, "cannot run %s", arguments[0]);
}

shore_status launcher_check(struct invocation *invocation)
{
    const struct launcher *launcher = find_launcher(invocation);

    if (launcher && launcher->command == local_command && invocation->operand_count > 2)
        return misused(invocation, "further arguments are for srun or mpirun, but the launcher is local");
    return launcher ? SHORE_OK : SHORE_INVALID;
}

shore_status launcher_start(struct invocation *invocation, const struct launch *launch, pid_t *process)
{
    const struct launcher *launcher = find_launcher(invocation);
    SHORE_AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    const char *stores = flag_text(invocation, "stores");
    const char *listen = flag_text(invocation, "listen");

    if (!launcher)
        return SHORE_INVALID;

    json_auto_t *words = launcher->command(launch);
    int failed = 0;
    for (int i = 2; i < invocation->operand_count; i++)
        failed |= json_array_append_new(words, json_string_nocheck(operand(invocation, i)));

    const char *node[] = {program,      "cluster",      "node",     launch->folder,
                          "--launcher", launcher->name, "--stores", stores ? stores : launch->folder,
                          "--listen",   listen};
    for (size_t i = 0; i < SHORE_COUNT(node) - (listen ? 0 : 2); i++)
        failed |= json_array_append_new(words, json_string_nocheck(node[i]));
    return failed ? fail_memory() : spawn(words, folder_file(launch->folder, "launcher.log").text, process);
}

static shore_status become_daemon(const struct invocation *invocation, const char *folder, unsigned rank,
                                  const char *listen, const char *seed, bool introduced)
{
    SHORE_AUTO_FREE char *own = realpath("/proc/self/exe", NULL);
    folder_path log = folder_log(folder, rank);
    folder_path store;

    int file = open(log.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (!own || file < 0 || dup2(file, STDOUT_FILENO) < 0 || dup2(file, STDERR_FILENO) < 0)
        return fail_errno(errno, "cannot write %s", log.text);

    folder_path program = folder_file(dirname(own), "shored");
    const char *alone = introduced ? NULL : "--no-mpi";
    snprintf(store.text, sizeof store.text, "%s/node-%u", flag_text(invocation, "stores"), rank);
    execl(program.text, program.text, "--store", store.text, "--config", folder_file(folder, "daemon.json").text,
          "--listen", listen, seed ? "--peer" : alone, seed, NULL);
    return fail_errno(errno, "cannot run %s", program.text);
}

shore_status launcher_run_node(struct invocation *invocation, const char *folder)
{
    const struct launcher *launcher = find_launcher(invocation);
    const char *variable = launcher ? getenv(launcher->rank) : NULL;
    SHORE_AUTO_FREE char *seed = NULL;
    AUTO_ROSTER roster = {0};
    char own_url[sizeof "tcp://127.0.0.1:65535"];

    if (!variable || !flag_text(invocation, "stores"))
        return misused(invocation, "`shore cluster node` is for `shore cluster up` to run");

    unsigned rank = (unsigned)strtoul(variable, NULL, 10);
    shore_status status = roster_load(folder, &roster);
    bool waits = status == SHORE_OK && rank != (unsigned)roster.seed && !launcher->introduces;
    while (waits && (status = folder_read_url(folder, (unsigned)roster.seed, &seed)) == SHORE_OK && !seed)
        folder_pause(INFINITY);
    if (status != SHORE_OK)
        return status;

    /* A casacore table has the URL of its daemon. */
    snprintf(own_url, sizeof own_url, "tcp://%s:%u", launcher->host, roster_free_port(&roster, rank));
    const char *listen = flag_text(invocation, "listen") ? flag_text(invocation, "listen") : own_url;
    return become_daemon(invocation, folder, rank, listen, seed, launcher->introduces);
}
