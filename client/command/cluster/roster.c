/* What a cluster's directory remembers from one `up` to the next. */
#include "roster.h"

#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

#include "folder.h"

#define ROSTER "roster.json"

enum {
    ROSTER_VERSION = 1
};

shore_status roster_load(const char *folder, struct roster *roster)
{
    folder_path path = folder_file(folder, ROSTER);
    json_error_t error;

    if (access(path.text, F_OK) != 0)
        return SHORE_OK;
    json_auto_t *content = json_load_file(path.text, 0, &error);
    if (json_integer_value(json_object_get(content, "version")) > ROSTER_VERSION)
        return fail(SHORE_TOO_NEW, "%s is from a later SHORE", path.text);
    if (!content || json_unpack_ex(content, &error, 0, "{s:i, s:i, s:i, s:O}", "nodes", &roster->nodes, "per_node",
                                   &roster->per_node, "seed", &roster->seed, "urls", &roster->urls) != 0)
        return fail(SHORE_DAMAGED, "%s: %s; remove the file, and give --nodes", path.text, error.text);
    return SHORE_OK;
}

shore_status roster_save(const char *folder, const struct roster *roster)
{
    folder_path path = folder_file(folder, ROSTER);
    json_auto_t *content = json_pack("{s:i, s:i, s:i, s:i, s:O}", "version", ROSTER_VERSION, "nodes", roster->nodes,
                                     "per_node", roster->per_node, "seed", roster->seed, "urls", roster->urls);

    if (!content)
        return fail_memory();
    return json_dump_file(content, path.text, JSON_INDENT(4)) == 0 ? SHORE_OK
                                                                   : fail_errno(errno, "cannot write %s", path.text);
}

void roster_clear(struct roster *roster)
{
    json_decref(roster->urls);
}

unsigned roster_free_port(const struct roster *roster, unsigned rank)
{
    const char *url = json_string_value(json_array_get(roster->urls, rank));
    const char *colon = url ? strrchr(url, ':') : NULL;
    uint16_t port = colon ? (uint16_t)strtoul(colon + 1, NULL, 10) : 0;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};

    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return 0;
    bool bound = setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                 bind(probe, (struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return bound ? port : 0;
}
