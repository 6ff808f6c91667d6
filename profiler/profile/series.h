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
    uint64_t bytes;
    shore_datatype datatype;
    unsigned writers;
    unsigned mpi_size; /* 0 if there is none */
    json_t *stages;    /* the task's `profiling`, until the sample is saved */
};

struct series {
    struct series *next;
    struct kind kind;
    struct sample samples[SERIES_SAMPLES]; /* newest first */
    size_t count;
};

struct estimate {
    size_t samples;
    bool sure; /* there are enough that have not faded */
    struct sample typical;
    struct sample newest;
};

/* `bytes` is not 0. */
static inline unsigned size_class_of(uint64_t bytes)
{
    return SIZE_CLASSES - 1 - (unsigned)__builtin_clzll(bytes);
}

/* Takes over the sample's reference to its stages. */
void series_add(struct series *series, struct sample sample);

struct estimate series_estimate(const struct series *series, double now);

/* How long a task like the sample would take with another size of the same class. */
double sample_seconds_for(const struct sample *sample, uint64_t bytes);

/* The estimate as reports show it: a new object, or NULL if memory ran out. It must have a sample. */
json_t *estimate_to_json(const struct estimate *estimate, double now);

#endif
