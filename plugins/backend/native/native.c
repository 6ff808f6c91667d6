/* The native backend: extents packed into large preallocated files. */
#include "../../common/segments/plain.h"

static shore_status native_open(const shore_host *host, json_t *config, void **instance)
{
    return segments_open(host, config, &plain_segments, instance);
}

SHORE_EXPORT const shore_backend shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(backend, "native"), .open = native_open, .close = segments_close},
    SEGMENT_CALLBACKS,
    .examine = segments_examine,
};
