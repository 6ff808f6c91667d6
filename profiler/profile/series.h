/* The latest measurements of one kind of task, and what they lead one to expect of the next. */
#ifndef SHORE_PROFILE_SERIES_H
#define SHORE_PROFILE_SERIES_H

#include <shore/plugin.h>

enum {
    SERIES_SAMPLES = 16,
    SIZE_CLASSES = 64
};

/* Tasks of 2^size_class bytes or more, and of less than twice that. */
struct kind {
    const char *operation;
    const char *backend;
    bool durable;
    unsigned size_class;
};

struct sample {
    double time; /* Unix */
    double seconds;
    double storing; /* of those, in the backend */
    uint64_t bytes;
    shore_datatype datatype;
    unsigned writers;
    unsigned mpi_size; /* 0 if there is none */
    json_t *stages;    /* the task's `profiling`, until the sample is saved */
};

struct estimate {
    size_t samples;
    bool sure; /* there are enough that have not faded */
    struct sample typical;
    double pace;      /* the median of sample_pace, */
    double good_pace; /* and its lower quartile */
    struct sample newest;
};

struct series {
    struct series *next;
    struct kind kind;
    struct sample samples[SERIES_SAMPLES]; /* newest first */
    size_t count;
    struct estimate estimate;
    double estimated; /* when; 0 if it is out of date */
    unsigned added;
};

/* `bytes` is not 0. */
static inline unsigned size_class_of(uint64_t bytes)
{
    return SIZE_CLASSES - 1 - (unsigned)__builtin_clzll(bytes);
}

/* Takes over the sample's reference to its stages. */
void series_add(struct series *series, struct sample sample);

/* `series` may be NULL. */
struct estimate series_estimate(struct series *series, double now);

/* A sample's time in the backend without regard to its size, and from that the time for a size of the same class. */
double sample_pace(const struct sample *sample);
double pace_seconds(double pace, uint64_t bytes);

/* The estimate as reports show it: a new object, or NULL if memory ran out. It must have a sample. */
json_t *estimate_to_json(const struct estimate *estimate, double now);

#endif
