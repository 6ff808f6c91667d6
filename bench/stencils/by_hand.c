/* The five-point and the seven-point average of a cube, with edges repeated, as a C programmer would tune them.
 *
 * Each thread takes a share of the planes, and goes down them in bands of lines that stay in its core's cache. It reads
 * each band of each plane once, into a ring of three. Nothing is checksummed.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#if defined(__x86_64__) && !defined(__clang__)
#define CLONED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define CLONED
#endif

enum {
    BAND = 64,
    RING = 3,
    VECTOR = 16, /* elements, after which a line is aligned again */
    MOST_THREADS = 64
};

struct job {
    int64_t points;
    int64_t threads;
    int64_t planes;
    int64_t lines;
    int64_t length;
    const float *cube; /* or NULL, to read it from the file */
    int64_t cube_file;
    float *result;
};

struct share {
    const struct job *job;
    int64_t first_plane;
    int64_t end_plane;
    float *ring;
    bool failed;
};

/* Lines of a plane. */
struct band {
    int64_t first;
    int64_t end;
};

struct around {
    const float *line;
    const float *up;
    const float *down;
    const float *before;
    const float *after;
};

static inline __attribute__((always_inline)) float average(struct around around, bool deep, int64_t at, int64_t left,
                                                           int64_t right)
{
    float sum = around.line[at] + around.up[at] + around.down[at] + around.line[left] + around.line[right];

    return deep ? (sum + around.before[at] + around.after[at]) / 7 : sum / 5;
}

CLONED static void average_line(struct around around, bool deep, int64_t length, float *restrict result)
{
    result[0] = average(around, deep, 0, 0, 1);
    for (int64_t at = 1; at < VECTOR; at++)
        result[at] = average(around, deep, at, at - 1, at + 1);
    for (int64_t at = VECTOR; at < length - 1; at++)
        result[at] = average(around, deep, at, at - 1, at + 1);
    result[length - 1] = average(around, deep, length - 1, length - 2, length - 1);
}

static float *buffer_of(const struct share *share, int64_t number)
{
    return share->ring + number * (BAND + 2) * share->job->length;
}

/* Returns the band's first line, which has its neighbours on both sides. */
static const float *load(struct share *share, int64_t plane, struct band band, int64_t slot)
{
    const struct job *job = share->job;
    int64_t first = MAX(band.first - 1, 0);
    int64_t start = (MIN(MAX(plane, 0), job->planes - 1) * job->lines + first) * job->length;
    size_t size = (size_t)((MIN(band.end + 1, job->lines) - first) * job->length) * sizeof(float);

    if (!job->cube)
        share->failed |=
            pread((int)job->cube_file, buffer_of(share, slot), size, start * (off_t)sizeof(float)) != (ssize_t)size;
    return (job->cube ? job->cube + start : buffer_of(share, slot)) + (band.first - first) * job->length;
}

static void average_band(const struct job *job, int64_t plane, struct band band, const float *const *ring)
{
    int64_t length = job->length;
    float *result = job->result + (plane * job->lines + band.first) * length;

    for (int64_t line = band.first, at = 0; line < band.end; line++, at += length) {
        const float *own = ring[1] + at;
        struct around around = {own, line > 0 ? own - length : own, line + 1 < job->lines ? own + length : own,
                                ring[0] + at, ring[2] + at};

        average_line(around, job->points == 7, length, result + at);
    }
}

static void do_five_points(struct share *share)
{
    for (int64_t plane = share->first_plane; plane < share->end_plane; plane++) {
        for (struct band band = {0}; band.end < share->job->lines;) {
            band = (struct band){band.end, MIN(band.end + BAND, share->job->lines)};

            const float *own = load(share, plane, band, 0);
            average_band(share->job, plane, band, (const float *[]){own, own, own});
        }
    }
}

static void do_seven_points(struct share *share)
{
    for (struct band band = {0}; band.end < share->job->lines;) {
        band = (struct band){band.end, MIN(band.end + BAND, share->job->lines)};

        int64_t plane = share->first_plane;
        const float *before = load(share, plane - 1, band, plane % RING);
        const float *own = load(share, plane, band, (plane + 1) % RING);
        for (; plane < share->end_plane; plane++) {
            const float *after = load(share, plane + 1, band, (plane + 2) % RING);

            average_band(share->job, plane, band, (const float *[]){before, own, after});
            before = own;
            own = after;
        }
    }
}

static void *do_share(void *context)
{
    struct share *share = context;

    share->ring = aligned_alloc(64, (size_t)(RING * (BAND + 2) * share->job->length) * sizeof(float));
    share->failed = !share->ring;
    if (share->ring)
        (share->job->points == 7 ? do_seven_points : do_five_points)(share);
    free(share->ring);
    return NULL;
}

__attribute__((visibility("default"))) bool by_hand(const struct job *job);

bool by_hand(const struct job *job)
{
    struct share shares[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    int64_t started = 0;

    if (job->length <= VECTOR)
        return false;
    for (; started < MIN(job->threads, MOST_THREADS); started++) {
        shares[started] =
            (struct share){job, job->planes * started / job->threads, job->planes * (started + 1) / job->threads};
        if (pthread_create(&threads[started], NULL, do_share, &shares[started]) != 0)
            break;
    }

    bool succeeded = started == job->threads;
    while (started-- > 0)
        succeeded &= pthread_join(threads[started], NULL) == 0 && !shares[started].failed;
    return succeeded;
}
