/* Boxes and circles, and the choice of a shape by its name. */
#include "region.h"

#include <stdlib.h>
#include <string.h>

#include "intervals.h"
#include "mesh.h"
#include "polygon.h"

/* In radians. A pole is no edge, and so lies at infinity. */
struct box {
    struct region region; /* first */
    double south;
    double north;
    double middle;
    double half_width;
};

struct circle {
    struct region region; /* first */
    struct point center;
    double radius;
};

/* It keeps the sign. */
static double chord_of(double angle)
{
    return 2 * sin(fmin(angle, M_PI) / 2);
}

static double depth_in_box(const struct region *region, struct point point)
{
    const struct box *box = (const struct box *)region;
    double lat = latitude_of(point);
    double depth = fmin(lat - box->south, box->north - lat);

    if (box->half_width >= M_PI)
        return chord_of(depth);

    /* Beyond a quarter turn, the nearest point of a meridian is a pole. */
    double within = box->half_width - fabs(remainder(atan2(point.y, point.x) - box->middle, 2 * M_PI));
    double to_meridian = asin(cos(lat) * sin(fmin(fabs(within), M_PI / 2)));
    return chord_of(fmin(depth, copysign(to_meridian, within)));
}

static const char *make_box(const double *numbers, size_t count, struct region **region)
{
    if (count != 4)
        return "a box takes south, north, west and east";
    if (fabs(numbers[0]) > 90 || fabs(numbers[1]) > 90)
        return BAD_LATITUDE;
    if (numbers[0] > numbers[1])
        return "the south of a box lies north of its north";

    struct box *box = malloc(sizeof *box);
    if (!box)
        return stare_no_memory;

    double south = numbers[0] * RADIANS_PER_DEGREE;
    double north = numbers[1] * RADIANS_PER_DEGREE;
    double span = numbers[3] - numbers[2];
    double width = (span < 0 ? fmod(fmod(span, 360) + 360, 360) : fmin(span, 360)) * RADIANS_PER_DEGREE;
    *box = (struct box){{depth_in_box, width * (cos(south) + cos(north)) + (span < 360 ? 2 * (north - south) : 0)},
                        numbers[0] > -90 ? south : -INFINITY,
                        numbers[1] < 90 ? north : INFINITY,
                        fmod(numbers[2], 360) * RADIANS_PER_DEGREE + width / 2,
                        width / 2};
    *region = &box->region;
    return NULL;
}

static double depth_in_circle(const struct region *region, struct point point)
{
    const struct circle *circle = (const struct circle *)region;

    return chord_of(circle->radius - angle_between(circle->center, point));
}

static const char *make_circle(const double *numbers, size_t count, struct region **region)
{
    if (count != 3)
        return "a circle takes the latitude and the longitude of its center, and its radius";
    if (fabs(numbers[0]) > 90)
        return BAD_LATITUDE;
    if (numbers[2] < 0 || numbers[2] > 180)
        return "the radius of a circle must be from 0 to 180 degrees";

    struct circle *circle = malloc(sizeof *circle);
    if (!circle)
        return stare_no_memory;

    double radius = numbers[2] * RADIANS_PER_DEGREE;
    *circle = (struct circle){{depth_in_circle, 2 * M_PI * sin(radius)}, point_at(numbers[0], numbers[1]), radius};
    *region = &circle->region;
    return NULL;
}

const char *region_make(const char *shape, const double *numbers, size_t count, struct region **region)
{
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(numbers[i]))
            return "the numbers of a region must be finite";
    }
    if (strcmp(shape, "box") == 0)
        return make_box(numbers, count, region);
    if (strcmp(shape, "circle") == 0)
        return make_circle(numbers, count, region);
    if (strcmp(shape, "polygon") == 0)
        return polygon_make(numbers, count, region);
    return "a region is a box, a circle or a polygon";
}
