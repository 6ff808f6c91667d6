/* Makes the test of whether a STARE index lies in a region, a period or intervals. */
#include "zone.h"

#include <strings.h>

typedef const char *zone_maker(struct zone *zone, const char *name, const struct node *const *arguments, size_t count);

static const char *make_region(struct zone *zone, const char *name, const struct node *const *arguments, size_t count)
{
    SHORE_AUTO_FREE double *numbers = calloc(count + 1, sizeof *numbers);

    for (size_t i = 0; numbers && i < count; i++) {
        if (arguments[i]->kind == KIND_TEXT)
            return "a region takes numbers";
        numbers[i] = number_real(arguments[i]->kind, arguments[i]->value[0]);
    }

    const char *fault = numbers ? region_make(name, numbers, count, &zone->region) : stare_no_memory;
    return fault ? fault : cover_roughly(zone->region, &zone->inner, &zone->outer);
}

static const char *make_exact(struct zone *zone, const shore_stare_set *given)
{
    const char *fault = shore_stare_union(given, &(shore_stare_set){0}, &zone->inner);

    return fault ? fault : shore_stare_union(given, &(shore_stare_set){0}, &zone->outer);
}

static const char *make_period(struct zone *zone, const char *name, const struct node *const *arguments, size_t count)
{
    shore_stare_interval period;

    (void)name;
    if (count != 2 || arguments[0]->kind != KIND_TEXT || arguments[1]->kind != KIND_TEXT)
        return "a period takes two dates in quotes";

    const char *fault = shore_stare_period(arguments[0]->value->text, arguments[1]->value->text, &period);
    return fault ? fault : make_exact(zone, &(shore_stare_set){&period, 1});
}

static const char *make_intervals(struct zone *zone, const char *name, const struct node *const *arguments,
                                  size_t count)
{
    AUTO_SET given = {calloc(count / 2 + 1, sizeof *given.intervals), count / 2};

    (void)name;
    if (!given.intervals)
        return stare_no_memory;
    for (size_t i = 0; i < count; i += 2) {
        if (i + 1 == count || arguments[i]->kind != KIND_SIGNED || arguments[i + 1]->kind != KIND_SIGNED)
            return "intervals take the first and the last integer of each";
        given.intervals[i / 2] = (shore_stare_interval){arguments[i]->value->whole, arguments[i + 1]->value->whole};
    }
    return make_exact(zone, &given);
}

static void release(void *context)
{
    struct zone *zone = context;

    shore_stare_release(&zone->inner);
    shore_stare_release(&zone->outer);
    free(zone->region);
}

const struct node *build_zone(struct builder *builder, const char *where, const struct node *subject, const char *name,
                              const struct node *const *arguments, size_t count)
{
    static const struct {
        const char *name;
        zone_maker *make;
    } makers[] = {{"box", make_region},
                  {"circle", make_region},
                  {"polygon", make_region},
                  {"period", make_period},
                  {"intervals", make_intervals}};
    shore_task *task = builder->task;
    struct zone *zone = build_need(builder, task->host->allocate(task->arena, sizeof *zone));
    const char *fault = "`in` takes a list, such as [1, 2], or a box, circle, polygon, period or intervals";

    if (builder->status != SHORE_OK || (builder->status = task->host->defer(task->arena, release, zone)) != SHORE_OK)
        return NULL;
    for (size_t i = 0; i < SHORE_COUNT(makers); i++) {
        if (strcasecmp(name, makers[i].name) == 0)
            fault = makers[i].make(zone, makers[i].name, arguments, count);
    }
    if (fault)
        return build_failure(builder, fault == stare_no_memory ? SHORE_NO_MEMORY : SHORE_INVALID, where, "%s", fault);
    return build_node(
        builder, (struct node){FORM_MEMBERSHIP, .truth = true, .natural = true, .arguments = {subject}, .zone = zone});
}

bool zone_has(const struct zone *zone, int64_t index)
{
    if (!intervals_hold(&zone->outer, index, index))
        return false;
    return intervals_hold(&zone->inner, index, index) || cover_has(zone->region, index);
}
