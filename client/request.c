/* Turns the arguments of a call into a task dictionary. */
#include "request.h"

#include <errno.h>
#include <sys/param.h>

#include "core/error.h"
#include "core/options.h"

static shore_status set_name(json_t *dictionary, const char *key, const char *name)
{
    errno = 0;
    if (!name || json_object_set_new_nocheck(dictionary, key, json_string(name)) == 0)
        return SHORE_OK;
    return errno == ENOMEM ? fail_memory() : fail(SHORE_INVALID, "\"%s\" is not UTF-8", key);
}

/* SHORE_APPEND and SHORE_ALL_ROWS leave the key out. A number that JSON cannot hold is past the limit on rows anyway.
 */
static int set_number(json_t *dictionary, const char *key, uint64_t number)
{
    if (number != UINT64_MAX)
        return json_object_set_new_nocheck(dictionary, key, json_integer((json_int_t)MIN(number, INT64_MAX)));
    json_object_del(dictionary, key);
    return 0;
}

static shore_status set_arguments(json_t *dictionary, const char *operation, const shore_ref *at, const shore_ref *to)
{
    shore_status status = set_name(dictionary, "operation", operation);
    if (status != SHORE_OK || !at)
        return status;

    if (set_number(dictionary, "row", at->row) || set_number(dictionary, "rows", at->rows) ||
        (to && set_number(dictionary, "to_row", to->row)))
        return fail_memory();
    status = set_name(dictionary, "doid", at->doid);
    if (status == SHORE_OK)
        status = set_name(dictionary, "column", at->column);
    if (status == SHORE_OK && to)
        status = set_name(dictionary, "to_doid", to->doid);
    if (status == SHORE_OK && to)
        status = set_name(dictionary, "to_column", to->column);
    return status;
}

shore_status request_new(struct link *link, const char *operation, const shore_ref *at, const shore_ref *to,
                         const char *options, json_t **dictionary)
{
    json_auto_t *parsed = NULL;

    *dictionary = json_object();
    shore_status status = *dictionary ? set_arguments(*dictionary, operation, at, to) : fail_memory();
    if (status == SHORE_OK)
        status = options_parse(options, &parsed);
    return status == SHORE_OK ? link->prepare(link, *dictionary, parsed) : status;
}

json_t *request_for_rows(json_t *model, uint64_t row, uint64_t rows)
{
    json_auto_t *dictionary = json_object();

    if (json_object_update(dictionary, model) || set_number(dictionary, "row", row) ||
        set_number(dictionary, "rows", rows))
        return NULL;
    json_object_del(dictionary, "task_id");
    json_object_del(dictionary, "profiling");
    return json_incref(dictionary);
}

shore_status request_describe_cells(json_t *dictionary, const shore_cells *cells)
{
    const char *datatype = shore_datatype_name(cells->datatype);

    if (!datatype || cells->ndim > SHORE_MAX_DIMS)
        return SHORE_OK;
    if (json_object_set_new_nocheck(dictionary, "datatype", json_string_nocheck(datatype)) ||
        json_object_set_new_nocheck(dictionary, "shape", shore_shape_to_json(cells->shape, cells->ndim)))
        return fail_memory();
    return SHORE_OK;
}

shore_status request_blame(shore_status status, const char *operation, const shore_ref *at, const shore_ref *to)
{
    if (status == SHORE_OK)
        return SHORE_OK;

    fail(status, ": %s", error_message());
    const shore_ref *names[] = {to, at};
    for (size_t i = 0; i < SHORE_COUNT(names); i++) {
        const shore_ref *name = names[i];
        if (name && name->doid)
            fail(status, "%s %s%s%s%s", i == 0 ? " to" : "", name->doid, name->column ? "/" : "",
                 name->column ? name->column : "", error_message());
    }
    return fail(status, "%s%s", operation, error_message());
}
