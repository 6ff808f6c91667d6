/* Chooses how a region is cut: it is halved, always where that adds least work, until it is small enough. */
#include "pillars.h"

#include <math.h>
#include <sys/param.h>

/* Of all inputs. */
#define BLOCK_SIZE SHORE_KIB(1280)

/* What a stretch of an extent reads besides itself, since checksums are of blocks. A call of a worker costs as much. */
#define WASTE SHORE_KIB(32)

/* A pillar or a block may be so many times what is read for one element, however much that is. */
enum {
    LEAST_MULTIPLE = 4
};

static uint64_t grain_of(const struct application *application, uint32_t axis)
{
    return MAX(application->input->grain[axis], 1);
}

/* The elements of a pillar's window, on the axes from `first` on. */
static double count_window(const struct application *application, const shore_range *pillar, uint32_t first)
{
    double elements = 1;

    for (uint32_t axis = first; axis < application->axes; axis++)
        elements *= (double)(reach_of(pillar[axis]) + 2 * application->ghost[axis]);
    return elements;
}

/* The elements that are read and computed for each that is wanted. */
static double cost_of(const struct application *application, const shore_range *pillar)
{
    double waste = (double)WASTE / (double)application->input->element_size;
    double wanted = 1;
    double whole = 1;
    double read = 1;

    for (uint32_t axis = application->axes; axis-- > 0;) {
        uint64_t grain = grain_of(application, axis);
        bool is_stretch = read == whole;

        wanted *= (double)pillar[axis].count;
        whole *= (double)shore_axis_length(application->input, axis);
        read *= (double)MIN(roundup(reach_of(pillar[axis]), grain) + roundup(2 * application->ghost[axis], grain),
                            shore_axis_length(application->input, axis));
        read = is_stretch ? MIN(read + waste, whole) : read;
    }
    return (read + count_window(application, pillar, 0) + waste) / wanted;
}

static uint64_t halve(shore_range side, uint64_t grain)
{
    uint64_t half = howmany(side.count, 2);

    return side.step == 1 && side.count > grain ? roundup(half, grain) : half;
}

/* Halves the best of the axes from `first` on, if that costs less than `dearest`. */
static bool halve_best(const struct application *application, shore_range *pillar, uint32_t first, double dearest)
{
    shore_range *best = NULL;

    for (uint32_t axis = first; axis < application->axes; axis++) {
        uint64_t count = pillar[axis].count;

        pillar[axis].count = halve(pillar[axis], grain_of(application, axis));
        double cost = cost_of(application, pillar);
        pillar[axis].count = count;
        if (count > 1 && cost < dearest) {
            dearest = cost;
            best = &pillar[axis];
        }
    }
    if (best)
        best->count = halve(*best, grain_of(application, (uint32_t)(best - pillar)));
    return best;
}

static void shrink(const struct application *application, shore_range *pillar, uint32_t first, double most)
{
    shore_range point[SHORE_COLUMN_AXES];

    for (uint32_t axis = 0; axis < application->axes; axis++)
        point[axis] = (shore_range){0, 1, 1};
    most = MAX(most, LEAST_MULTIPLE * count_window(application, point, first));
    while (count_window(application, pillar, first) > most && halve_best(application, pillar, first, INFINITY))
        continue;
}

/* Blocks are cut from the leading axis, so one index of that must fit in a block, unless tiles are larger. */
static uint32_t choose_lead(const struct application *application, shore_range *pillar, double block)
{
    uint32_t lead = 0;
    double tile = 1;

    while (application->ghost[lead] == 0 && MIN(grain_of(application, lead), pillar[lead].count) == 1 &&
           count_window(application, pillar, lead + 1) > block)
        pillar[lead++].count = 1;

    for (uint32_t axis = lead + 1; axis < application->axes; axis++)
        tile *= (double)(grain_of(application, axis) + 2 * application->ghost[axis]);
    shrink(application, pillar, lead + 1, MAX(block, LEAST_MULTIPLE * tile));
    return lead;
}

/* It is whole tiles, and much more than what it keeps, which has to be moved. */
static uint64_t choose_height(const struct application *application, const shore_range *pillar, uint32_t lead,
                              double block)
{
    uint64_t grain = grain_of(application, lead);
    uint64_t fitting = (uint64_t)(block / count_window(application, pillar, lead + 1));
    uint64_t power = UINT64_C(1) << (uint64_t)log2((double)MAX(fitting / grain, 1));

    return howmany(roundup(MAX(power * grain, LEAST_MULTIPLE * application->ghost[lead]), grain), pillar[lead].step);
}

struct pillars pillars_choose(const struct application *application, const shore_range *region, uint64_t most)
{
    double block = (double)BLOCK_SIZE / (double)application->input_size;
    shore_range pillar[SHORE_COLUMN_AXES];

    memcpy(pillar, region, application->axes * sizeof *pillar);
    struct pillars pillars = {.lead = choose_lead(application, pillar, block)};
    shrink(application, pillar, 0, MAX((double)most, block));

    /* Between indices that are far apart, nothing need be computed. */
    while (halve_best(application, pillar, 0, cost_of(application, pillar)))
        continue;

    for (uint32_t axis = 0; axis < application->axes; axis++)
        pillars.sides[axis] = pillar[axis].count;
    pillars.height = choose_height(application, pillar, pillars.lead, block);
    return pillars;
}

/* Each cut comes early by the ghost zone. So a window ends with a tile or a checksum's block, and not just after it. */
size_t pillars_find(const struct application *application, const struct pillars *pillars, const shore_range *region,
                    size_t index, shore_range *pillar)
{
    size_t count = application->core->cut(region, application->axes, pillars->sides, 1, index, pillar);

    for (uint32_t axis = 0; axis < application->axes; axis++) {
        uint64_t early = application->ghost[axis] < pillars->sides[axis] ? application->ghost[axis] : 0;
        uint64_t first = pillar[axis].start;
        uint64_t end = first + pillar[axis].count;

        first -= first > 0 ? early : 0;
        end -= end < region[axis].count ? early : 0;
        pillar[axis] = (shore_range){region[axis].start + first * region[axis].step, end - first, region[axis].step};
    }
    return count;
}

shore_range pillars_next_block(const struct application *application, const struct pillars *pillars, shore_range along,
                               uint64_t done)
{
    uint64_t start = along.start + done * along.step;
    uint64_t past = along.step == 1 && along.count > pillars->height
                        ? (start + application->ghost[pillars->lead]) % pillars->height
                        : 0;

    return (shore_range){start, MIN(pillars->height - past, along.count - done), along.step};
}
