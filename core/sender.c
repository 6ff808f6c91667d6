/* Who sends a task, as a shore_task has it. */
#include "sender.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#include "error.h"

enum {
    LONGEST_NAME = 255,
    PASSWD_SIZE = 4096
};

/* As Open MPI, MPICH and srun give it. */
static json_t *mpi_size(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};

    for (size_t i = 0; i < SHORE_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            return json_integer(strtol(value, NULL, 10));
    }
    return NULL;
}

static json_t *user_name(void)
{
    char buffer[PASSWD_SIZE];
    struct passwd entry;
    struct passwd *found = NULL;

    getpwuid_r(geteuid(), &entry, buffer, sizeof buffer, &found);
    return found ? error_to_json(found->pw_name) : json_sprintf("%u", geteuid());
}

json_t *sender_describe(void)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host);
    json_auto_t *sender = json_pack("{s:o, s:o, s:o, s:o*}", "user", user_name(), "host", error_to_json(host),
                                    "program", error_to_json(program_invocation_short_name), "mpi_size", mpi_size());
    return sender_accept(sender);
}

static json_t *name_in(json_t *claim, const char *key)
{
    json_t *name = json_object_get(claim, key);

    return json_is_string(name) && json_string_length(name) <= LONGEST_NAME ? name : NULL;
}

json_t *sender_accept(json_t *claim)
{
    json_t *size = json_object_get(claim, "mpi_size");
    bool sized = json_integer_value(size) > 0 && json_integer_value(size) <= INT_MAX;

    return json_pack("{s:O*, s:O*, s:O*, s:O*}", "user", name_in(claim, "user"), "host", name_in(claim, "host"),
                     "program", name_in(claim, "program"), "mpi_size", sized ? size : NULL);
}
