/* The reports of `profile` and `explain` as text. */
#ifndef SHORE_COMMAND_PROFILE_PRINT_H
#define SHORE_COMMAND_PROFILE_PRINT_H

#include "command.h"

shore_status print_profile(json_t *report);
shore_status print_explanation(json_t *report);

#endif
