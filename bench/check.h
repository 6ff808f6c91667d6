/* Ends a benchmark whose call of SHORE has failed. */
#ifndef SHORE_BENCH_CHECK_H
#define SHORE_BENCH_CHECK_H

#include <err.h>
#include <shore.h>
#include <stdlib.h>

static inline void check(shore_status status)
{
    if (status != SHORE_OK)
        errx(EXIT_FAILURE, "%s", shore_error());
}

#endif
