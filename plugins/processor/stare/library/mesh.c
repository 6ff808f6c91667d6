/* Finds the trixels that points lie in. Which of two gets a point on their edge depends on rounding, so the order of
 * the arithmetic here is part of the index. */
#include "mesh.h"

#include <sys/param.h>

#include <shore/builtin/services.h>

/* The octahedron is turned, so that no pole is a corner of a trixel. */
#define TURN (M_PI / 4 - 12e-9)

/* A point that is so little beyond an edge is still within it. */
#define TOLERANCE (-5e-19)

/* Any further is a fill value that was not declared. */
#define FURTHEST_LONGITUDE 720

/* So many points descend the mesh side by side, in the lanes of vectors. */
enum {
    BATCH = 64
};

struct points {
    double x[BATCH];
    double y[BATCH];
    double z[BATCH];
};

struct batch {
    struct points points;
    struct points corners[3];
    int64_t digits[BATCH];
};

static struct point turned(struct point vertex)
{
    struct point axis = normalized((struct point){1, 1, 0});

    return normalized(sum_of(sum_of(scaled(vertex, cos(TURN)), scaled(cross(axis, vertex), sin(TURN))),
                             scaled(axis, dot(axis, vertex) * (1 - cos(TURN)))));
}

struct trixel trixel_face(int face)
{
    static const struct point vertices[] = {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}};
    static const int faces[FACES][3] = {{1, 5, 2}, {2, 5, 3}, {3, 5, 4}, {4, 5, 1},
                                        {1, 0, 4}, {4, 0, 3}, {3, 0, 2}, {2, 0, 1}};
    const int *corners = faces[face];

    return (struct trixel){{turned(vertices[corners[0]]), turned(vertices[corners[1]]), turned(vertices[corners[2]])},
                           (int64_t)face << bits_below(0)};
}

static inline struct point midpoint(struct point a, struct point b)
{
    return normalized(sum_of(a, b));
}

void trixel_divide(const struct trixel *trixel, struct trixel children[CHILDREN])
{
    const struct point *v = trixel->corners;
    struct point w[] = {midpoint(v[1], v[2]), midpoint(v[0], v[2]), midpoint(v[0], v[1])};
    int level = trixel->level + 1;
    int64_t size = INT64_C(1) << bits_below(level);

    children[0] = (struct trixel){{v[0], w[2], w[1]}, trixel->first, level};
    children[1] = (struct trixel){{v[1], w[0], w[2]}, trixel->first + size, level};
    children[2] = (struct trixel){{v[2], w[1], w[0]}, trixel->first + 2 * size, level};
    children[3] = (struct trixel){{w[0], w[1], w[2]}, trixel->first + 3 * size, level};
}

struct trixel trixel_around(int64_t index, int level)
{
    struct trixel trixel = trixel_face((int)(index >> bits_below(0)) % FACES);

    while (trixel.level < level) {
        struct trixel children[CHILDREN];

        trixel_divide(&trixel, children);
        trixel = children[(index >> bits_below(trixel.level + 1)) % CHILDREN];
    }
    return trixel;
}

static inline double lesser(double one, double other)
{
    return one < other ? one : other;
}

/* All triangles that hold the point fit it equally, so the first of the best is the one to take. */
static inline double fit(struct point point, struct point a, struct point b, struct point c)
{
    return lesser(lesser(dot(cross(a, b), point), dot(cross(b, c), point)), lesser(dot(cross(c, a), point), TOLERANCE));
}

static inline struct point lane(const struct points *points, size_t i)
{
    return (struct point){points->x[i], points->y[i], points->z[i]};
}

static inline void set_lane(struct points *points, size_t i, struct point point)
{
    points->x[i] = point.x;
    points->y[i] = point.y;
    points->z[i] = point.z;
}

static inline struct point either(bool first, struct point one, struct point other)
{
    return (struct point){first ? one.x : other.x, first ? one.y : other.y, first ? one.z : other.z};
}

static void enter(struct batch *batch, size_t i, struct point point, const struct trixel *faces)
{
    double best = -INFINITY;

    set_lane(&batch->points, i, point);
    for (int face = 0; face < FACES && best < TOLERANCE; face++) {
        const struct point *corners = faces[face].corners;
        double own = fit(point, corners[0], corners[1], corners[2]);

        if (own <= best)
            continue;
        best = own;
        batch->digits[i] = face;
        for (size_t corner = 0; corner < 3; corner++)
            set_lane(&batch->corners[corner], i, corners[corner]);
    }
}

/* Takes each point to its child among those of trixel_divide, without a branch. */
SHORE_VECTORIZED static void descend(struct batch *batch, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct point point = lane(&batch->points, i);
        struct point v0 = lane(&batch->corners[0], i);
        struct point v1 = lane(&batch->corners[1], i);
        struct point v2 = lane(&batch->corners[2], i);
        struct point w0 = midpoint(v1, v2);
        struct point w1 = midpoint(v0, v2);
        struct point w2 = midpoint(v0, v1);
        double fits[] = {fit(point, v0, w2, w1), fit(point, v1, w0, w2), fit(point, v2, w1, w0),
                         fit(point, w0, w1, w2)};

        bool second = fits[1] > fits[0];
        bool fourth = fits[3] > fits[2];
        bool later = (fourth ? fits[3] : fits[2]) > (second ? fits[1] : fits[0]);
        set_lane(&batch->corners[0], i, either(later, either(fourth, w0, v2), either(second, v1, v0)));
        set_lane(&batch->corners[1], i, either(later, w1, either(second, w0, w2)));
        set_lane(&batch->corners[2], i, either(later, either(fourth, w2, w0), either(second, w2, w1)));
        batch->digits[i] = CHILDREN * batch->digits[i] + (later ? (fourth ? 3 : 2) : (second ? 1 : 0));
    }
}

static const char *index_batch(const struct trixel *faces, const double *lat, const double *lon, size_t count,
                               int level, int64_t *indices)
{
    struct batch batch = {0};
    bool known[BATCH];

    for (size_t i = 0; i < count; i++) {
        known[i] = isfinite(lat[i]) && isfinite(lon[i]);
        if (known[i] && fabs(lat[i]) > 90)
            return BAD_LATITUDE;
        if (known[i] && fabs(lon[i]) > FURTHEST_LONGITUDE)
            return "a longitude lies outside -720 to 720 degrees";
        enter(&batch, i, known[i] ? point_at(lat[i], lon[i]) : point_at(0, 0), faces);
    }
    for (int depth = 0; depth < FINEST_LEVEL; depth++)
        descend(&batch, count);
    for (size_t i = 0; i < count; i++)
        indices[i] = known[i] ? batch.digits[i] << bits_below(FINEST_LEVEL) | level : SHORE_STARE_MISSING;
    return NULL;
}

const char *shore_stare_index(const double *lat, const double *lon, size_t count, int level, int64_t *indices)
{
    const char *fault = level < 0 || level > FINEST_LEVEL ? BAD_LEVEL : NULL;
    struct trixel faces[FACES];

    for (int face = 0; face < FACES; face++)
        faces[face] = trixel_face(face);
    for (size_t done = 0; !fault && done < count; done += BATCH)
        fault = index_batch(faces, lat + done, lon + done, MIN(count - done, BATCH), level, indices + done);
    return fault;
}

const char *shore_stare_center(const int64_t *indices, size_t count, int level, double *lat, double *lon)
{
    if (level < 0 || level > FINEST_LEVEL)
        return BAD_LEVEL;
    for (size_t i = 0; i < count; i++) {
        struct trixel trixel = trixel_around(MAX(indices[i], 0), level);
        struct point center = trixel_center(&trixel);

        lat[i] = indices[i] < 0 ? NAN : latitude_of(center) / RADIANS_PER_DEGREE;
        lon[i] = indices[i] < 0 ? NAN : atan2(center.y, center.x) / RADIANS_PER_DEGREE;
    }
    return NULL;
}
