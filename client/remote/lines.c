/* A handle's connections to its daemon. */
#include "lines.h"

#include <inttypes.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/thread.h"

enum {
    MOST_LINES = 256
};

static shore_status add_line(struct lines *lines, struct line **line)
{
    uint64_t random[2];

    *line = calloc(1, sizeof **line);
    if (!*line)
        return fail_memory();
    arc4random_buf(random, sizeof random);
    snprintf((*line)->request_id, sizeof(*line)->request_id, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    lines->count++;
    return SHORE_OK;
}

shore_status lines_take(struct lines *lines, struct line **line)
{
    SHORE_LOCKED(&lines->mutex);

    *line = NULL;
    for (struct timespec deadline = clock_deadline(); !lines->idle && lines->count == MOST_LINES;) {
        if (!thread_wait_until(&lines->returned, &lines->mutex, deadline))
            return fail(SHORE_TIMEOUT, "timed out behind the %d other calls that this handle has under way",
                        MOST_LINES);
    }
    if (!lines->idle)
        return add_line(lines, line);
    *line = lines->idle;
    lines->idle = lines->idle->next;
    return SHORE_OK;
}

shore_status line_connect(struct line *line, const struct networks *networks, struct way way)
{
    if (line->channel && memcmp(&line->way, &way, sizeof way) == 0)
        return SHORE_OK;

    line_hang_up(line);
    line->network = &networks->message;
    line->way = way;
    return line->network->connect(networks->instance.state, way.url, way.keys, way.server_key, &line->channel);
}

void lines_give(struct lines *lines, struct line *line)
{
    if (!line)
        return;
    SHORE_LOCKED(&lines->mutex);

    line->next = lines->idle;
    lines->idle = line;
    pthread_cond_signal(&lines->returned);
}

void line_hang_up(struct line *line)
{
    if (line->channel)
        line->network->disconnect(line->channel);
    line->channel = NULL;
}

void lines_close(struct lines *lines)
{
    while (lines->idle) {
        struct line *line = lines->idle;
        lines->idle = line->next;
        line_hang_up(line);
        free(line);
    }
}
