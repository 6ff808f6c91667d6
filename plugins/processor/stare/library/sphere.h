/* Points of the unit sphere. Distances are chords, which keep their precision when they are short. */
#ifndef SHORE_STARE_SPHERE_H
#define SHORE_STARE_SPHERE_H

#include <math.h>

#define RADIANS_PER_DEGREE (M_PI / 180)

struct point {
    double x;
    double y;
    double z;
};

static inline struct point sum_of(struct point a, struct point b)
{
    return (struct point){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct point scaled(struct point a, double factor)
{
    return (struct point){a.x * factor, a.y * factor, a.z * factor};
}

static inline struct point difference_of(struct point a, struct point b)
{
    return sum_of(a, scaled(b, -1));
}

static inline double dot(struct point a, struct point b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct point cross(struct point a, struct point b)
{
    return (struct point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double length_of(struct point a)
{
    return sqrt(dot(a, a));
}

static inline struct point normalized(struct point a)
{
    double length = length_of(a);

    return (struct point){a.x / length, a.y / length, a.z / length};
}

static inline double chord_between(struct point a, struct point b)
{
    return length_of(difference_of(a, b));
}

static inline double angle_between(struct point a, struct point b)
{
    return atan2(length_of(cross(a, b)), dot(a, b));
}

static inline struct point point_at(double lat, double lon)
{
    double phi = lat * RADIANS_PER_DEGREE;
    double lambda = fmod(lon, 360) * RADIANS_PER_DEGREE;

    return (struct point){cos(lambda) * cos(phi), sin(lambda) * cos(phi), sin(phi)};
}

/* In radians. */
static inline double latitude_of(struct point a)
{
    return atan2(a.z, sqrt(a.x * a.x + a.y * a.y));
}

#endif
