/* The fields of a temporal index. */
#ifndef SHORE_STARE_TEMPORAL_H
#define SHORE_STARE_TEMPORAL_H

#include "shore_stare.h"

/* The bits below each. */
enum {
    BELOW_YEAR = 50,
    BELOW_FOUR_WEEKS = 46,
    BELOW_WEEK = 44,
    BELOW_DAY = 41,
    BELOW_HOUR = 36,
    BELOW_MINUTE = 30,
    BELOW_SECOND = 24,
    BELOW_MILLISECOND = 14,
    BELOW_FORWARD = 8,
    BELOW_REVERSE = 2
};

enum {
    FINEST_RESOLUTION = 48
};

#define BAD_RESOLUTION "a resolution must be a whole number from 0 to 48"

#endif
