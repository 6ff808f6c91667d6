/* Chooses how a region is cut: it is halved, always where that adds least work, until it is small enough. */
#include "pillars.h"

#include <math.h>
#include <sys/param.h>

/* Of all inputs. */
#define BLOCK_SIZE SHORE_KIB(640)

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
        read *= (double)MIN(roundup(reach_of(pillar[axis]), grain) + 2 * roundup(application->ghost[axis], grain),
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

void pillars_choose(const struct application *application, const shore_range *region, uint64_t most, uint64_t *sides)
{
    double block = (double)BLOCK_SIZE / (double)application->input_size;
    double tile_row = 1;
    shore_range pillar[SHORE_COLUMN_AXES];

    memcpy(pillar, region, application->axes * sizeof *pillar);
    for (uint32_t axis = 1; axis < application->axes; axis++)
        tile_row *= (double)(grain_of(application, axis) + 2 * application->ghost[axis]);

    /* A block has at least a row. Between indices that are far apart, nothing is computed. */
    shrink(application, pillar, 1, MAX(block, LEAST_MULTIPLE * tile_row));
    shrink(application, pillar, 0, MAX((double)most, block));
    while (halve_best(application, pillar, 0, cost_of(application, pillar)))
        continue;

    for (uint32_t axis = 0; axis < application->axes; axis++)
        sides[axis] = pillar[axis].count;
}

/* With ghost rows, each block reads a part of the next one's tiles, and moves the rows that it keeps. */
uint64_t pillars_block_rows(const struct application *application, const shore_range *pillar)
{
    uint64_t grain = grain_of(application, 0);
    uint64_t least = application->ghost[0] > 0 ? LEAST_MULTIPLE * MAX(application->ghost[0], grain) : grain;
    uint64_t rows = BLOCK_SIZE / application->input_size / (uint64_t)count_window(application, pillar, 1);

    return MIN(howmany(MAX(rows / grain * grain, least), pillar[0].step), pillar[0].count);
}
