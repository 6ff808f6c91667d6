/* Feeds what the bare ZeroMQ client sends to pwrite, and answers its gets with pread, until it is ended by a signal. */
#include "zeromq.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void put(void *socket, int fd, const struct request *request)
{
    zmq_msg_t row;

    zmq_msg_init(&row);
    check(zmq_msg_recv(&row, socket, 0));
    if (pwrite(fd, zmq_msg_data(&row), zmq_msg_size(&row), (off_t)request->offset) != (ssize_t)request->size)
        err(EXIT_FAILURE, "pwrite");
    zmq_msg_close(&row);
}

static void get(int fd, const struct request *request, zmq_msg_t *row)
{
    check(zmq_msg_init_size(row, request->size));
    if (pread(fd, zmq_msg_data(row), request->size, (off_t)request->offset) != (ssize_t)request->size)
        err(EXIT_FAILURE, "pread");
}

static void serve(void *socket, int fd)
{
    struct request request;
    zmq_msg_t sender;
    zmq_msg_t answer;
    int has_row;

    zmq_msg_init(&sender);
    zmq_msg_init(&answer);
    check(zmq_msg_recv(&sender, socket, 0));
    check(zmq_recv(socket, &request, sizeof request, 0));
    check(zmq_getsockopt(socket, ZMQ_RCVMORE, &has_row, &(size_t){sizeof has_row}));

    if (has_row)
        put(socket, fd, &request);
    else
        get(fd, &request, &answer);
    check(zmq_msg_send(&sender, socket, ZMQ_SNDMORE));
    check(zmq_msg_send(&answer, socket, 0));
}

int main(int argc, char **argv)
{
    char url[256];

    if (argc != 3)
        errx(2, "usage: zeromq-server FILE URL");
    int fd = open(argv[1], O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        err(EXIT_FAILURE, "open %s", argv[1]);

    void *socket = zmq_socket(zmq_ctx_new(), ZMQ_ROUTER);
    check(zmq_bind(socket, argv[2]));
    check(zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, url, &(size_t){sizeof url}));
    printf("ready %s\n", url);
    fflush(stdout);
    for (;;)
        serve(socket, fd);
}
