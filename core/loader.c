/* Finds files on a search path, and loads plugins from it. */
#include "loader.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include <shore/builtin/json.h>

#include "error.h"

#define PLUGIN_SUFFIX ".so"

static bool in_program;

void loader_start_from_program(void)
{
    in_program = true;
}

shore_status loader_home(char **home)
{
    /* In an installation, and in a build directory. */
    const char *places[] = {in_program ? HOME_FROM_PROGRAMS : "shore", in_program ? "../.." : ".."};
    Dl_info library = {.dli_fname = "/proc/self/exe"};

    SHORE_AUTO_FREE char *file = in_program || dladdr(&in_program, &library) ? realpath(library.dli_fname, NULL) : NULL;
    if (!file)
        return fail_errno(errno, "cannot tell where SHORE is installed");

    const char *directory = dirname(file);
    for (size_t i = 0; i < SHORE_COUNT(places); i++) {
        char plugins[PATH_MAX];
        snprintf(plugins, sizeof plugins, "%s/%s/plugins", directory, places[i]);
        if (access(plugins, X_OK) == 0) {
            *home = realpath(dirname(plugins), NULL);
            return *home ? SHORE_OK : fail_memory();
        }
    }
    return fail(SHORE_BAD_CONFIG, "%s/%s/plugins is missing; install SHORE again", directory, places[0]);
}

json_t *loader_plugin_path(const char *home, json_t *configured)
{
    json_auto_t *path = json_array();

    for (const char *rest = secure_getenv("SHORE_PLUGIN_PATH"); rest && *rest; rest += strspn(rest, ":")) {
        size_t length = strcspn(rest, ":");
        if (length > 0 && json_array_append_new(path, json_stringn_nocheck(rest, length)) != 0)
            return NULL;
        rest += length;
    }
    if (configured && json_array_extend(path, configured) != 0)
        return NULL;

    char own[PATH_MAX];
    snprintf(own, sizeof own, "%s/plugins", home);
    return json_array_append_new(path, json_string_nocheck(own)) == 0 ? json_incref(path) : NULL;
}

shore_status loader_find(json_t *path, const char *prefix, const char *name, const char *suffix, char **file)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    size_t index;
    json_t *directory;

    if (!*name || name[strspn(name, allowed)])
        return fail(SHORE_INVALID, "\"%s\" is not a name of letters, digits, _ and -", name);

    json_array_foreach(path, index, directory) {
        if (asprintf(file, "%s/%s%s%s", json_string_value(directory), prefix, name, suffix) < 0) {
            *file = NULL;
            return fail_memory();
        }
        if (access(*file, R_OK) == 0)
            return SHORE_OK;
        free(*file);
    }
    *file = NULL;

    SHORE_AUTO_FREE char *searched = shore_json_text(path, 0);
    return fail(SHORE_NOT_FOUND, "there is no %s%s%s in %s", prefix, name, suffix, searched ? searched : "the path");
}

/* Adds NAME as a key of `names`, if `file` is PREFIX NAME SUFFIX. */
static int collect_name(json_t *names, const char *prefix, const char *suffix, const char *file)
{
    size_t start = strlen(prefix);
    const char *end = strrchr(file, '.');

    if (strncmp(file, prefix, start) != 0 || !end || end <= file + start || strcmp(end, suffix) != 0)
        return 0;
    return json_object_setn_new_nocheck(names, file + start, (size_t)(end - file) - start, json_null());
}

json_t *loader_list_files(json_t *path, const char *prefix, const char *suffix)
{
    json_auto_t *seen = json_object();
    json_auto_t *names = json_array();
    int failed = 0;
    size_t index;
    const char *name;
    json_t *value;

    json_array_foreach(path, index, value) {
        struct dirent **entries = NULL;
        int count = scandir(json_string_value(value), &entries, NULL, alphasort);
        for (int i = 0; i < count; i++) {
            failed |= collect_name(seen, prefix, suffix, entries[i]->d_name);
            free(entries[i]);
        }
        free(entries);
    }
    json_object_foreach(seen, name, value)
        failed |= json_array_append_new(names, json_string_nocheck(name));
    return failed ? NULL : json_incref(names);
}

typedef struct {
    char text[32];
} file_prefix;

static file_prefix prefix_of(const char *kind)
{
    file_prefix prefix;

    snprintf(prefix.text, sizeof prefix.text, "%s_", kind);
    return prefix;
}

json_t *loader_list(json_t *path, const char *kind)
{
    return loader_list_files(path, prefix_of(kind).text, PLUGIN_SUFFIX);
}

static shore_status check_descriptor(const shore_plugin *plugin, const char *file, const char *kind, const char *name)
{
    if (!plugin)
        return fail(SHORE_BAD_CONFIG, "%s exports no shore_plugin_descriptor", file);
    if (plugin->abi != SHORE_PLUGIN_ABI)
        return fail(plugin->abi > SHORE_PLUGIN_ABI ? SHORE_TOO_NEW : SHORE_BAD_CONFIG,
                    "%s has plugin ABI %u, but this SHORE has ABI %d", file, plugin->abi, SHORE_PLUGIN_ABI);
    if (plugin->size < sizeof *plugin || !plugin->kind || !plugin->name || strcmp(plugin->kind, kind) != 0 ||
        strcmp(plugin->name, name) != 0)
        return fail(SHORE_BAD_CONFIG, "%s does not describe itself as the %s \"%s\"", file, kind, name);
    return SHORE_OK;
}

shore_status loader_load(json_t *path, const char *kind, const char *name, void *descriptor, size_t size)
{
    SHORE_AUTO_FREE char *file = NULL;

    shore_status status = loader_find(path, prefix_of(kind).text, name, PLUGIN_SUFFIX, &file);
    if (status != SHORE_OK)
        return fail(status == SHORE_NO_MEMORY ? status : SHORE_BAD_CONFIG, "unknown %s plugin: %s", kind,
                    error_message());

    /* Never unloaded: the libraries behind plugins leave threads and fork handlers that point into them. */
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return fail(SHORE_BAD_CONFIG, "cannot load the %s plugin \"%s\": %s", kind, name, dlerror());

    const shore_plugin *plugin = dlsym(library, "shore_plugin_descriptor");
    status = check_descriptor(plugin, file, kind, name);
    if (status == SHORE_OK) {
        memset(descriptor, 0, size);
        memcpy(descriptor, plugin, MIN(size, plugin->size));
    }
    dlclose(library);
    return status;
}
