/* `shore gc --tables`: lists the casacore tables and pins that no directory needs, asks, and drops them. */
#include "gc_tables.h"

#include <strings.h>
#include <unistd.h>

#include "client/table_directory/garbage.h"
#include "client/table_directory/members.h"
#include "client/table_directory/object.h"
#include "output.h"

/* A list with the `name`, `doid`, `version` and `directories` of each. NULL if memory ran out. */
static json_t *describe(json_t *reports)
{
    json_auto_t *list = json_array();
    const char *name;
    const char *identity;
    json_t *report;
    json_t *home;
    int failed = 0;

    json_object_foreach(reports, name, report) {
        json_t *directories = json_array();
        json_object_foreach(object_attribute(report, TABLE_HOMES), identity, home)
            failed |= json_array_append_new(directories, json_string(member_text(home, "path")));
        failed |=
            json_array_append_new(list, json_pack("{ss ss sI so}", "name", name, "doid", member_text(report, "doid"),
                                                  "version", object_version(report), "directories", directories));
    }
    return failed ? NULL : json_incref(list);
}

static shore_status print(FILE *stream, const char *kind, json_t *reports)
{
    json_auto_t *list = describe(reports);
    size_t index;
    json_t *item;

    json_array_foreach(list, index, item) {
        json_t *directories = json_object_get(item, "directories");
        const char *last = json_string_value(json_array_get(directories, json_array_size(directories) - 1));
        output_line(stream, "%-5s %s%s%s", kind, member_text(item, "name"), last ? "  last seen at " : "",
                    last ? last : "");
    }
    return list ? SHORE_OK : fail_memory();
}

static shore_status ask(void)
{
    char answer[8] = "";

    if (!isatty(STDIN_FILENO))
        return fail(SHORE_INVALID, "nothing was dropped, since there is no terminal to ask at; give --yes");
    fputs("Directories that were not found, as in archives or on unmounted disks, will not open any more.\n"
          "Drop these? [y/N] ",
          stderr);
    if (fgets(answer, sizeof answer, stdin) && (strcasecmp(answer, "y\n") == 0 || strcasecmp(answer, "yes\n") == 0))
        return SHORE_OK;
    return fail(SHORE_INVALID, "nothing was dropped");
}

static shore_status list_and_drop(const struct invocation *invocation, struct garbage *garbage)
{
    bool is_dry = flag_value(invocation, "dry_run");
    bool must_ask = !is_dry && !flag_value(invocation, "yes");
    FILE *stream = flag_value(invocation, "json") ? stderr : stdout;

    shore_status status = print(stream, "table", garbage->unneeded.tables);
    if (status == SHORE_OK)
        status = print(stream, "pin", garbage->unneeded.pins);
    if (status == SHORE_OK)
        status = output_flush();
    if (json_array_size(garbage->unread) > 0)
        output_warning("%zu directories could not be searched, such as %s; a copy in one of them is not seen",
                       json_array_size(garbage->unread), json_string_value(json_array_get(garbage->unread, 0)));

    if (status == SHORE_OK && must_ask)
        status = ask();
    return status == SHORE_OK && !is_dry ? garbage_drop(invocation->store, invocation->operands, garbage) : status;
}

shore_status gc_tables(const struct invocation *invocation, json_t **report)
{
    AUTO_GARBAGE garbage = {0};

    shore_status status = garbage_find(invocation->store, invocation->operands, &garbage);
    if (status == SHORE_OK && !garbage_is_empty(&garbage))
        status = list_and_drop(invocation, &garbage);
    if (status != SHORE_OK)
        return status;

    size_t tables = json_object_size(garbage.unneeded.tables);
    size_t pins = json_object_size(garbage.unneeded.pins);
    if (!flag_value(invocation, "json"))
        output_line(stdout, "%s %zu table%s and %zu pin%s",
                    flag_value(invocation, "dry_run") ? "would drop" : "dropped", tables, tables == 1 ? "" : "s", pins,
                    pins == 1 ? "" : "s");
    *report = json_pack("{so so sO}", "tables", describe(garbage.unneeded.tables), "pins",
                        describe(garbage.unneeded.pins), "warnings", output_warnings());
    return *report ? SHORE_OK : fail_memory();
}
