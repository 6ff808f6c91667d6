/* Sends and receives a message as ZeroMQ frames. */
#ifndef SHORE_ZEROMQ_MULTIPART_H
#define SHORE_ZEROMQ_MULTIPART_H

#include "network.h"

/* A peer can make libzmq hold one frame before it has proved anything, so frames are small. */
#define LARGEST_FRAME SHORE_KIB(256)

/* Never waits. If `loans` is not NULL the last part is not copied, and it counts the frames that still point there. */
bool multipart_send(void *socket, const shore_bytes *parts, size_t count, _Atomic size_t *loans);

/* False, with errno set, if there is none. One with too many frames keeps only its first. */
bool multipart_receive(void *socket, int flags, shore_message *message);
void multipart_discard(shore_message *message);

/* The first frame as libzmq has it, with what it knows of the connection. */
const zmq_msg_t *multipart_first(const shore_message *message);

#endif
