/* `shore run`: starts an unmodified casacore program whose new tables are kept in the store. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "chosen_store.h"
#include "client/address.h"
#include "core/loader.h"
#include "flags.h"
#include "join.h"

#define PRELOAD_LIBRARY "libshore_preload.so"

/* The dynamic loader splits LD_PRELOAD at these, and knows no way to quote them. */
#define PRELOAD_SEPARATORS ": "

/* As a shell has them. */
enum {
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127
};

static shore_status set_variable(const char *name, const char *value)
{
    return !value || setenv(name, value, true) == 0 ? SHORE_OK : fail_memory();
}

static bool is_preload(const char *entry, const char *own)
{
    const char *slash = strrchr(entry, '/');

    (void)own;
    return strcmp(slash ? slash + 1 : entry, PRELOAD_LIBRARY) == 0;
}

static bool is_same(const char *entry, const char *own)
{
    return strcmp(entry, own) == 0;
}

struct search_path {
    const char *variable;
    const char *separators;
    bool (*is_replaced)(const char *entry, const char *own);
    bool own_first;
};

static shore_status add_entry(const struct search_path *path, const char *own)
{
    const char *present = getenv(path->variable);
    SHORE_AUTO_FREE char *entries = strdup(present ? present : "");
    SHORE_AUTO_FREE char *others = strdup("");

    for (char *rest = entries; rest && others;) {
        const char *entry = strsep(&rest, path->separators);
        if (*entry && !path->is_replaced(entry, own)) {
            SHORE_AUTO_FREE char *start = others;
            others = join(start, *start ? ":" : "", entry);
        }
    }
    if (!entries || !others)
        return fail_memory();

    const char *separator = *others ? ":" : "";
    SHORE_AUTO_FREE char *value = path->own_first ? join(own, separator, others) : join(others, separator, own);
    return value ? set_variable(path->variable, value) : fail_memory();
}

static bool preload_can_hold(const char *path)
{
    static const char *const expanded[] = {"$ORIGIN", "$LIB", "$PLATFORM", "${"};

    for (size_t i = 0; i < SHORE_COUNT(expanded); i++) {
        if (strstr(path, expanded[i]))
            return false;
    }
    return !strpbrk(path, PRELOAD_SEPARATORS);
}

/* The library goes last, since a sanitizer's runtime must be first. It replaces that of any other installation, and
 * the storage manager that belongs to it is found first. */
static shore_status export_libraries(void)
{
    SHORE_AUTO_FREE char *home = NULL;

    shore_status status = loader_home(&home);
    if (status != SHORE_OK)
        return status;

    SHORE_AUTO_FREE char *preload = join(home, "/", PRELOAD_LIBRARY);
    if (!preload)
        return fail_memory();
    if (access(preload, R_OK) != 0)
        return errno == ENOENT ? fail(SHORE_UNSUPPORTED,
                                      "there is no %s: this SHORE was built without casacore, or is not installed; "
                                      "install casacore's headers, then build and install SHORE again",
                                      preload)
                               : fail_errno(errno, "cannot read %s", preload);
    if (!preload_can_hold(preload))
        return fail(SHORE_UNSUPPORTED,
                    "LD_PRELOAD cannot hold %s; move SHORE to a path without a space, a colon or a dollar sign",
                    preload);

    status = add_entry(&(struct search_path){"LD_PRELOAD", PRELOAD_SEPARATORS, is_preload, false}, preload);
    if (status != SHORE_OK)
        return status;
    return add_entry(&(struct search_path){"CASACORE_LDPATH", ":", is_same, true}, dirname(home));
}

/* The paths are absolute, since the program may change its working directory. */
static shore_status export_address(const struct invocation *invocation)
{
    json_auto_t *options = PICK_FLAGS(invocation, "config", "key", "server_key");
    struct address address = {0};

    shore_status status = options ? address_read(&address, flag_text(invocation, "url"), options) : fail_memory();
    if (status == SHORE_OK) {
        address_anchor(&address);
        status = set_variable("SHORE_URL", address.url);
    }
    if (status == SHORE_OK)
        status = set_variable("SHORE_CONFIG", address.settings.config);
    if (status == SHORE_OK)
        status = set_variable("SHORE_KEY", address.settings.key);
    if (status == SHORE_OK)
        status = set_variable("SHORE_SERVER_KEY", address.settings.server_key);
    address_clear(&address);
    return status;
}

/* The program would meet the same errors only at its first table, perhaps after hours. */
static shore_status try_store(struct invocation *invocation)
{
    shore_status status = chosen_store_open(invocation, STORE_CREATED);

    return status == SHORE_OK ? chosen_store_close(invocation) : status;
}

static shore_status run(struct invocation *invocation)
{
    const char *program = operand(invocation, 0);

    shore_status status = export_libraries();
    if (status == SHORE_OK)
        status = try_store(invocation);
    if (status == SHORE_OK)
        status = export_address(invocation);
    if (status != SHORE_OK)
        return status;

    execvp(program, invocation->operands);
    invocation->failure_exit = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    if (errno == ENOENT && !strchr(program, '/'))
        return fail(SHORE_NOT_FOUND, "cannot run %s: there is no such command", program);
    return fail_errno(errno, "cannot run %s", program);
}

const struct command run_command = {
    .name = "run",
    .operands = "-- COMMAND [ARGUMENT]...",
    .fewest_operands = 1,
    .most_operands = INT_MAX,
    .flags_come_first = true,
    .summary = "run a casacore program with its new tables in the store",
    .description =
        "Runs an unmodified program, and all that it starts, so that the cells of every casacore table that\n"
        "they create go to the store. Existing tables stay where they are. The exit status is the\n"
        "program's, or 127 if it is not found and 126 if it cannot be started.",
    .run = run,
};
