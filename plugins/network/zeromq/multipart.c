/* Sends and receives a message as ZeroMQ frames. */
#include "multipart.h"

#include <errno.h>
#include <sys/param.h>

/* Below this, a copy is cheaper than a loan. */
#define LEAST_LOAN SHORE_KIB(64)

struct frame {
    shore_frame frame;
    zmq_msg_t message;
};

static void end_loan(void *data, void *loans)
{
    (void)data;
    --*(_Atomic size_t *)loans;
}

static bool send_frame(void *socket, shore_bytes bytes, bool more, _Atomic size_t *loans)
{
    zmq_msg_t message;

    if (loans && bytes.size >= LEAST_LOAN &&
        zmq_msg_init_data(&message, (void *)bytes.data, bytes.size, end_loan, (void *)loans) == 0)
        ++*loans;
    else if (zmq_msg_init_size(&message, bytes.size) == 0)
        memcpy(zmq_msg_data(&message), bytes.data, bytes.size);
    else
        zmq_msg_init(&message); /* the message must be ended, and its receiver will find it short */

    while (zmq_msg_send(&message, socket, ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0)) < 0) {
        if (errno != EINTR) {
            zmq_msg_close(&message);
            return false;
        }
    }
    return true;
}

bool multipart_send(void *socket, const shore_bytes *parts, size_t count, _Atomic size_t *loans)
{
    size_t left = 0;

    for (size_t i = 0; i < count; i++)
        left += parts[i].size;

    for (size_t i = 0; i < count; i++) {
        for (size_t done = 0; done < parts[i].size; done += LARGEST_FRAME) {
            shore_bytes bytes = {(const char *)parts[i].data + done, MIN(parts[i].size - done, LARGEST_FRAME)};
            left -= bytes.size;
            if (!send_frame(socket, bytes, left > 0, i == count - 1 ? loans : NULL))
                return false;
        }
    }
    return true;
}

static void free_frames(shore_frame **link)
{
    while (*link) {
        struct frame *frame = (struct frame *)*link;
        *link = frame->frame.next;
        zmq_msg_close(&frame->message);
        free(frame);
    }
}

/* Takes over the message. NULL if memory ran out. */
static shore_frame *keep_frame(zmq_msg_t *message)
{
    struct frame *frame = malloc(sizeof *frame);

    if (!frame)
        return NULL;
    zmq_msg_init(&frame->message);
    zmq_msg_move(&frame->message, message);
    frame->frame = (shore_frame){.bytes = {zmq_msg_data(&frame->message), zmq_msg_size(&frame->message)}};
    return &frame->frame;
}

bool multipart_receive(void *socket, int flags, shore_message *message)
{
    shore_frame **link = &message->frames;
    size_t count = 0;
    zmq_msg_t part;

    message->frames = NULL;
    zmq_msg_init(&part);
    for (bool more = true; more;) {
        if (zmq_msg_recv(&part, socket, flags) < 0) {
            more = errno == EINTR && count > 0;
            continue;
        }
        more = zmq_msg_more(&part);
        if (++count > SHORE_MAX_FRAMES || (link && !(*link = keep_frame(&part))))
            link = NULL;
        else if (link)
            link = &(*link)->next;
    }
    zmq_msg_close(&part);

    message->out_of_memory = !link && count <= SHORE_MAX_FRAMES;
    if (!link && message->frames)
        free_frames(&message->frames->next);
    return message->frames != NULL;
}

void multipart_discard(shore_message *message)
{
    free_frames(&message->frames);
}

const zmq_msg_t *multipart_first(const shore_message *message)
{
    return &((const struct frame *)message->frames)->message;
}
