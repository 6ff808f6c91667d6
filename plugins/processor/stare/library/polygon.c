/* A point lies in a polygon if it is on the inner side of the nearest edge or corner. Those are found in a tree of
 * runs of edges, so that a coastline takes little longer than a triangle. Each run lies in a ball, which is tight
 * around short edges, and in a band along a great circle, which is tight around long ones that lie side by side. */
#include "polygon.h"

#include <stdlib.h>

#include "intervals.h"
#include "mesh.h"

/* Corners that are nearer than this chord, 6 mm on Earth, are one. */
#define SAME_PLACE 1e-9

/* A point that is no further from a great circle may lie on either side, by rounding. */
#define ON_CIRCLE 1e-14

enum {
    MOST_CORNERS = 1 << 20,
    /* Of an edge with a run, in the search for crossings. Neither bound parts the turns of a spiral. */
    MOST_COMPARISONS = 1 << 29
};

struct ball {
    struct point center;
    double radius;
};

struct edge {
    struct point start;
    struct point normal; /* to its left */
    struct ball own;
    struct ball run; /* around the run of edges whose second half starts with this one */
    double band;     /* no point of that run is further from the plane of this edge */
};

struct polygon {
    struct region region; /* first */
    size_t count;
    double inner_side; /* 1 for the left, -1 for the right */
    struct edge edges[];
};

struct run {
    size_t first;
    size_t end;
};

struct nearest {
    double distance;
    struct point normal;
};

static const struct edge *edge_after(const struct polygon *polygon, const struct edge *edge)
{
    return edge + 1 < polygon->edges + polygon->count ? edge + 1 : polygon->edges;
}

static const struct edge *edge_before(const struct polygon *polygon, const struct edge *edge)
{
    return edge > polygon->edges ? edge - 1 : polygon->edges + polygon->count - 1;
}

static size_t middle_of(struct run run)
{
    return run.first + (run.end - run.first) / 2;
}

static bool is_single(struct run run)
{
    return run.end - run.first == 1;
}

static double distance_to_ball(const struct polygon *polygon, struct run run, struct point point)
{
    const struct edge *middle = &polygon->edges[middle_of(run)];
    const struct ball *ball = is_single(run) ? &middle->own : &middle->run;

    return chord_between(ball->center, point) - ball->radius;
}

/* How far a point is to the left of a run's band, or below 0 to the right. It is 0 within. */
static double offset_from_band(const struct polygon *polygon, struct run run, struct point point)
{
    const struct edge *middle = &polygon->edges[middle_of(run)];
    double band = ON_CIRCLE + (is_single(run) ? 0 : middle->band);
    double height = dot(middle->normal, point);

    return fabs(height) > band ? height - copysign(band, height) : 0;
}

/* No point of the run is nearer. */
static double distance_to_run(const struct polygon *polygon, struct run run, struct point point)
{
    double to_ball = distance_to_ball(polygon, run, point);
    double to_band = fabs(offset_from_band(polygon, run, point));

    return to_band > 0 && to_band > to_ball ? to_band : to_ball;
}

static struct nearest nearest_on_edge(const struct polygon *polygon, const struct edge *edge, struct point point)
{
    const struct edge *next = edge_after(polygon, edge);
    double to_start = chord_between(edge->start, point);
    double to_end = chord_between(next->start, point);

    if (dot(cross(edge->normal, edge->start), point) > 0 && dot(cross(next->start, edge->normal), point) > 0) {
        struct point foot = normalized(difference_of(point, scaled(edge->normal, dot(edge->normal, point))));
        return (struct nearest){chord_between(foot, point), edge->normal};
    }

    /* At a corner, neither edge alone tells the side. */
    const struct edge *neighbour = to_start < to_end ? edge_before(polygon, edge) : next;
    return (struct nearest){fmin(to_start, to_end), sum_of(edge->normal, neighbour->normal)};
}

static void search(const struct polygon *polygon, struct run run, struct point point, struct nearest *nearest)
{
    if (is_single(run)) {
        struct nearest own = nearest_on_edge(polygon, &polygon->edges[run.first], point);
        *nearest = own.distance < nearest->distance ? own : *nearest;
        return;
    }

    struct run halves[] = {{run.first, middle_of(run)}, {middle_of(run), run.end}};
    double distances[] = {distance_to_run(polygon, halves[0], point), distance_to_run(polygon, halves[1], point)};
    for (int i = 0, half = distances[1] < distances[0]; i < 2; i++, half = !half) {
        if (distances[half] < nearest->distance)
            search(polygon, halves[half], point, nearest);
    }
}

static double depth_in_polygon(const struct region *region, struct point point)
{
    const struct polygon *polygon = (const struct polygon *)region;
    struct nearest nearest = {INFINITY};

    search(polygon, (struct run){0, polygon->count}, point, &nearest);
    return copysign(nearest.distance, polygon->inner_side * dot(nearest.normal, point));
}

/* An arc is its chord pushed out to the sphere, by no more than the chord's middle is. */
static double measure_band(const struct polygon *polygon, struct run run)
{
    struct point normal = polygon->edges[middle_of(run)].normal;
    double band = 0;

    for (const struct edge *edge = polygon->edges + run.first; edge < polygon->edges + run.end; edge++) {
        double of_chord = fmax(fabs(dot(normal, edge->start)), fabs(dot(normal, edge_after(polygon, edge)->start)));
        band = fmax(band, of_chord / length_of(edge->own.center));
    }
    return band;
}

static struct ball enclose(struct polygon *polygon, struct run run)
{
    if (is_single(run))
        return polygon->edges[run.first].own;

    struct ball one = enclose(polygon, (struct run){run.first, middle_of(run)});
    struct ball other = enclose(polygon, (struct run){middle_of(run), run.end});
    double apart = chord_between(one.center, other.center);
    struct ball both = one.radius > other.radius ? one : other;

    if (apart > fabs(one.radius - other.radius)) {
        both.radius = (apart + one.radius + other.radius) / 2;
        both.center =
            sum_of(one.center, scaled(difference_of(other.center, one.center), (both.radius - one.radius) / apart));
    }
    polygon->edges[middle_of(run)].band = measure_band(polygon, run);
    return polygon->edges[middle_of(run)].run = both;
}

/* The side of an edge's great circle on which another starts, if that ends on the opposite one; otherwise 0. */
static int side_crossed_from(const struct polygon *polygon, const struct edge *circle, const struct edge *arc)
{
    double start = dot(circle->normal, arc->start);
    double end = dot(circle->normal, edge_after(polygon, arc)->start);

    return (start > ON_CIRCLE && end < -ON_CIRCLE) - (start < -ON_CIRCLE && end > ON_CIRCLE);
}

static bool is_clear_of(const struct polygon *polygon, const struct edge *edge, struct run run)
{
    if (distance_to_ball(polygon, run, edge->own.center) > edge->own.radius)
        return true;

    double start = offset_from_band(polygon, run, edge->start);
    double end = offset_from_band(polygon, run, edge_after(polygon, edge)->start);
    return start * end > 0;
}

/* Whether it crosses a later edge that is in the run. */
static bool crosses(const struct polygon *polygon, const struct edge *edge, struct run run, size_t *comparisons)
{
    if (polygon->edges + run.end <= edge + 1)
        return false;
    ++*comparisons;
    if (is_clear_of(polygon, edge, run))
        return false;
    if (!is_single(run))
        return crosses(polygon, edge, (struct run){run.first, middle_of(run)}, comparisons) ||
               crosses(polygon, edge, (struct run){middle_of(run), run.end}, comparisons);

    const struct edge *other = &polygon->edges[run.first];
    return side_crossed_from(polygon, edge, other) * side_crossed_from(polygon, other, edge) < 0;
}

/* A ring may be closed by its first corner again. */
static const char *read_corners(struct polygon *polygon, const double *numbers, size_t count)
{
    struct edge *edges = polygon->edges;

    for (size_t i = 0; i < count; i += 2) {
        struct point corner = point_at(numbers[i], numbers[i + 1]);

        if (fabs(numbers[i]) > 90)
            return BAD_LATITUDE;
        if (polygon->count == 0 || chord_between(edges[polygon->count - 1].start, corner) > SAME_PLACE)
            edges[polygon->count++].start = corner;
    }
    while (polygon->count > 1 && chord_between(edges[polygon->count - 1].start, edges[0].start) <= SAME_PLACE)
        polygon->count--;
    return polygon->count >= 3 ? NULL : "a polygon needs three different corners";
}

static const char *join_corners(struct polygon *polygon)
{
    for (struct edge *edge = polygon->edges; edge < polygon->edges + polygon->count; edge++) {
        struct point end = edge_after(polygon, edge)->start;
        struct point sum = sum_of(edge->start, end);

        if (length_of(sum) <= SAME_PLACE)
            return "an edge of the polygon joins opposite points, so it needs a corner between them";

        /* The product of the ends themselves would lose its precision where they are close. */
        edge->normal = normalized(cross(sum, difference_of(end, edge->start)));
        edge->own = (struct ball){scaled(sum, 0.5), chord_between(edge->start, end) / 2};
        polygon->region.perimeter += angle_between(edge->start, end);
    }
    enclose(polygon, (struct run){0, polygon->count});
    return NULL;
}

/* The area on the left is a hemisphere less the sum of the turns to the left. */
static const char *find_inside(struct polygon *polygon)
{
    size_t comparisons = 0;
    double turns = 0;

    for (const struct edge *edge = polygon->edges; edge < polygon->edges + polygon->count; edge++) {
        const struct edge *next = edge_after(polygon, edge);

        if (length_of(sum_of(edge->normal, next->normal)) <= SAME_PLACE)
            return "an edge of the polygon runs back along the one before it";
        if (crosses(polygon, edge, (struct run){0, polygon->count}, &comparisons))
            return "two edges of the polygon cross";
        if (comparisons > MOST_COMPARISONS)
            return "too many long edges of the polygon lie around each other; add corners along them, or divide it";
        turns += atan2(dot(cross(edge->normal, next->normal), next->start), dot(edge->normal, next->normal));
    }
    polygon->inner_side = turns > -SAME_PLACE ? 1 : -1;
    return NULL;
}

const char *polygon_make(const double *numbers, size_t count, struct region **region)
{
    if (count % 2 != 0)
        return "a polygon takes a latitude and a longitude for each corner";
    if (count / 2 > MOST_CORNERS)
        return "a polygon has more than 2^20 corners";

    struct polygon *polygon = calloc(1, sizeof *polygon + count / 2 * sizeof *polygon->edges);
    if (!polygon)
        return stare_no_memory;
    polygon->region.depth = depth_in_polygon;

    const char *fault = read_corners(polygon, numbers, count);
    fault = fault ? fault : join_corners(polygon);
    fault = fault ? fault : find_inside(polygon);
    if (fault)
        free(polygon);
    else
        *region = &polygon->region;
    return fault;
}
