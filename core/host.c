/* The table of functions that the core offers to every plugin. */
#include "host.h"

#include "arena.h"
#include "clock.h"
#include "error.h"
#include "thread.h"

const shore_host host_services = {
    .size = sizeof(shore_host),
    .fail = fail,
    .fail_errno = fail_errno,
    .error = error_message,
    .now = clock_now,
    .deadline = clock_deadline,
    .allocate = arena_allocate,
    .duplicate = arena_duplicate,
    .grow = arena_grow,
    .clear = arena_clear,
    .text_to_json = error_to_json,
    .start_thread = thread_start,
    .set_timeout = clock_set_timeout,
    .defer = arena_defer,
    .keep = arena_keep,
};
