/* Finds indices by a coordinate of strings. */
#include "names.h"

#include <sys/param.h>

/* Gives the range from the first index that has the name through the last. */
static shore_status find_name(const shore_host *host, const shore_source *coordinate, const shore_cells *names,
                              json_t *name, shore_run *found)
{
    size_t length = json_string_length(name);

    if (!json_is_string(name))
        return host->fail(SHORE_INVALID, "the coordinate \"%s\" is of strings, so \"from\" and \"to\" must be",
                          coordinate->labels.origin.column);
    *found = (shore_run){0};
    for (uint64_t i = 0; i < names->rows; i++) {
        if (names->offsets[i + 1] - names->offsets[i] != length ||
            (length > 0 && memcmp((const char *)names->data + names->offsets[i], json_string_value(name), length) != 0))
            continue;
        found->row = found->rows > 0 ? found->row : i;
        found->rows = i + 1 - found->row;
    }
    return found->rows > 0 ? SHORE_OK
                           : host->fail(SHORE_INVALID, "the coordinate \"%s\" has no \"%s\"",
                                        coordinate->labels.origin.column, json_string_value(name));
}

shore_status names_choose(shore_task *task, const shore_source *coordinate, json_t *from, json_t *to,
                          shore_range *chosen)
{
    shore_run first = {0};
    shore_run last = {coordinate->rows};
    shore_cells names = {0};

    shore_status status = task->core->fetch(task->core, coordinate, &(shore_range){0, coordinate->rows, 1}, &names);
    if (status != SHORE_OK)
        return status;
    if (from)
        status = find_name(task->host, coordinate, &names, from, &first);
    if (status == SHORE_OK && to)
        status = find_name(task->host, coordinate, &names, to, &last);
    free(names.data);
    free(names.offsets);

    uint64_t start = MIN(first.row, last.row);
    *chosen = (shore_range){start, MAX(first.row + first.rows, last.row + last.rows) - start, 1};
    return status;
}
