/* Narrows a window to the rows and the slice that the command line asks for. */
#include "selection.h"

#include <inttypes.h>
#include <sys/param.h>

#include "client/library.h"

static shore_status narrow_rows(struct window *window, const struct invocation *invocation)
{
    uint64_t present = window->box.count[0];
    uint64_t row = flag_count(invocation, "row", 0);
    uint64_t rows = flag_count(invocation, "rows", present - MIN(row, present));

    if (row + rows > present && !window->fill)
        return fail(SHORE_UNWRITTEN, "%s/%s has only %" PRIu64 " rows", window->doid, window->column, present);
    window->box.start[0] = row;
    window->box.count[0] = rows;
    return SHORE_OK;
}

/* An empty number leaves *number as it is. A negative one counts from `end`. */
static bool parse_number(const char *text, int64_t end, int64_t *number)
{
    char *rest;

    if (!text || !text[strspn(text, " ")])
        return true;
    *number = strtoll(text, &rest, 10);
    if (*number < 0)
        *number += end;
    return !rest[strspn(rest, " ")];
}

static bool narrow_axis(struct window *window, uint32_t axis, char *text)
{
    int64_t length = (int64_t)window->box.count[axis];
    bool is_index = !strchr(text, ':') && text[strspn(text, " ")];
    int64_t start = 0;
    int64_t stop = length;
    int64_t step = 1;

    if (!parse_number(strsep(&text, ":"), length, &start) || !parse_number(strsep(&text, ":"), length, &stop) ||
        !parse_number(strsep(&text, ":"), 0, &step) || text || start < 0 || start > length - is_index)
        return false;
    if (is_index)
        stop = start + 1;
    if (stop < start || stop > length || step < 1)
        return false;

    window->box.start[axis] = (uint64_t)start;
    window->box.count[axis] = howmany((uint64_t)(stop - start), (uint64_t)step);
    window->step[axis] = (uint64_t)step;
    return true;
}

shore_status selection_slice(struct window *window, const char *slice)
{
    if (!slice)
        return SHORE_OK;

    SHORE_AUTO_FREE char *copy = strdup(slice);
    if (!copy)
        return fail_memory();

    window->sliced = true;
    char *rest = copy;
    for (uint32_t axis = 1; rest; axis++) {
        if (axis == window->box.rank)
            return fail(SHORE_INVALID, "the slice %s has more axes than the %" PRIu32 " of a cell of %s/%s", slice,
                        axis - 1, window->doid, window->column);
        if (!narrow_axis(window, axis, strsep(&rest, ",")))
            return fail(SHORE_INVALID,
                        "part %" PRIu32 " of the slice %s is not INDEX or START:STOP:STEP within a length of %" PRIu64,
                        axis, slice, window->box.count[axis]);
    }
    return SHORE_OK;
}

shore_status selection_open(struct window *window, const struct invocation *invocation, json_t *options,
                            json_t **description)
{
    json_auto_t *column = NULL;

    *window = (struct window){invocation->store, operand(invocation, 0), operand(invocation, 1), options,
                              .fill = flag_value(invocation, "fill")};
    shore_status status = library_query(window->store, window->doid, window->column, &column, json_incref(options));
    if (status != SHORE_OK)
        return status;
    if (description)
        *description = json_incref(column);

    window_cover(window, column);
    status = narrow_rows(window, invocation);
    return status == SHORE_OK ? selection_slice(window, flag_text(invocation, "slice")) : status;
}
