/* One ZeroMQ message for each row: what the network gives with no format, no checksums and no commit. */
#include "zeromq.h"

#include "contender.h"
#include "instruments.h"

#include <sys/param.h>

/* Of buffered puts that have not been acknowledged. */
enum {
    LEAST_WINDOW = 4,
    WINDOW_SIZE = 4 << 20
};

struct contender {
    void *context;
    void *socket;
    size_t row_size;
    size_t window;
    size_t in_flight;
};

const bool contender_syncs = false;

struct contender *contender_open(const struct table *table, bool writing)
{
    struct contender *contender = allocate_resident(sizeof *contender);

    (void)writing;
    contender->context = zmq_ctx_new();
    contender->socket = zmq_socket(contender->context, ZMQ_DEALER);
    contender->row_size = table->row_size;
    contender->window = table->buffered ? MAX(WINDOW_SIZE / table->row_size, LEAST_WINDOW) : 1;
    check(zmq_connect(contender->socket, table->url));
    return contender;
}

static void await_acknowledgements(struct contender *contender, size_t left)
{
    for (; contender->in_flight > left; contender->in_flight--)
        check(zmq_recv(contender->socket, NULL, 0, 0));
}

void contender_put(struct contender *contender, uint64_t row, const void *cell)
{
    struct request request = {row * contender->row_size, contender->row_size};

    check(zmq_send(contender->socket, &request, sizeof request, ZMQ_SNDMORE));
    check(zmq_send(contender->socket, cell, contender->row_size, 0));
    contender->in_flight++;
    await_acknowledgements(contender, contender->window - 1);
}

void contender_get(struct contender *contender, uint64_t row, void *cell)
{
    struct request request = {row * contender->row_size, contender->row_size};

    check(zmq_send(contender->socket, &request, sizeof request, 0));
    check(zmq_recv(contender->socket, cell, contender->row_size, 0));
}

void contender_flush(struct contender *contender)
{
    await_acknowledgements(contender, 0);
}

void contender_close(struct contender *contender)
{
    contender_flush(contender);
    zmq_close(contender->socket);
    zmq_ctx_term(contender->context);
    free(contender);
}
