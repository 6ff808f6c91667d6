/* Converts between the units in which the CF conventions count time, such as "days since 1990-01-01". */
#ifndef SHORE_COMMAND_APPEND_EPOCHS_H
#define SHORE_COMMAND_APPEND_EPOCHS_H

#include <stdbool.h>

/* A time in the units `from` is time * scale + offset in the units `to`. False if either is of another form, or if the
 * calendar is unknown or was reformed after one of the epochs. "" is the standard calendar. */
bool epochs_convert(const char *from, const char *to, const char *calendar, double *scale, double *offset);

#endif
