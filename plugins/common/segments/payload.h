/* Takes a payload in steps that the core checksums first. That brings them into the nearest cache, so checksum and copy
 * together take no longer than the copy alone. */
#ifndef SHORE_SEGMENTS_PAYLOAD_H
#define SHORE_SEGMENTS_PAYLOAD_H

#include <string.h>
#include <sys/param.h>

#include <shore/backend.h>

#define PAYLOAD_STEP SHORE_KIB(256)

/* Returns the length of the step from `done` towards `end`. Steps are aligned at the `target` that they go to, so that
 * the kernel can give a file large pages. */
static inline uint64_t payload_step(const shore_payload *payload, uint64_t done, uint64_t end, uint64_t target)
{
    uint64_t length = MIN(end - done, PAYLOAD_STEP - target % PAYLOAD_STEP);

    if (payload->digest)
        payload->digest->advance(payload->digest, done + length);
    return length;
}

static inline void payload_copy(const shore_payload *payload, uint64_t start, uint64_t size, char *target)
{
    for (uint64_t done = 0, length; done < size; done += length) {
        length = payload_step(payload, start + done, start + size, done);
        memcpy(target + done, (const char *)payload->data + start + done, length);
    }
}

#endif
