/* Packets between the ranks of an MPI job. One mutex surrounds every call of MPI. */
#include "world.h"

#include <limits.h>
#include <mpi.h>

enum {
    LONGEST_TEXT = PATH_MAX,
    MOST_UNSENT = 4096
};

/* A packet that MPI may still be reading. It starts with the size of its header. */
struct sending {
    struct sending *next;
    MPI_Request request;
    char bytes[];
};

struct world {
    const shore_host *host;
    pthread_mutex_t mutex;
    MPI_Comm ranks;
    int rank;
    int size;
    bool started_mpi;
    struct sending *sendings;
    size_t sending_count;
};

static shore_status start_mpi(struct world *world)
{
    int started = 0;
    int ended = 0;
    int threads = MPI_THREAD_SINGLE;

    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (ended)
        return world->host->fail(SHORE_UNSUPPORTED, "the program has ended MPI");

    world->started_mpi = !started;
    if (started)
        MPI_Query_thread(&threads);
    else
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threads);
    if (threads < (started ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED))
        return world->host->fail(SHORE_UNSUPPORTED, "MPI was started without support for threads");
    return SHORE_OK;
}

shore_status world_open(const shore_host *host, struct world **opened)
{
    struct world *world = calloc(1, sizeof *world);
    if (!world)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    *world = (struct world){host, PTHREAD_MUTEX_INITIALIZER};

    shore_status status = start_mpi(world);
    if (status != SHORE_OK) {
        free(world);
        return status;
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &world->ranks);
    MPI_Comm_set_errhandler(world->ranks, MPI_ERRORS_RETURN);
    MPI_Comm_rank(world->ranks, &world->rank);
    MPI_Comm_size(world->ranks, &world->size);
    *opened = world;
    return SHORE_OK;
}

static void free_sent(struct world *world)
{
    for (struct sending **link = &world->sendings; *link;) {
        struct sending *sending = *link;
        int done = 0;

        MPI_Test(&sending->request, &done, MPI_STATUS_IGNORE);
        if (!done) {
            link = &sending->next;
            continue;
        }
        *link = sending->next;
        world->sending_count--;
        free(sending);
    }
}

/* A rank that ends early receives until all have, so that no send stays unfinished and no core spins meanwhile. */
static void drain(struct world *world)
{
    MPI_Request barrier = MPI_REQUEST_NULL;

    for (int done = 0; !done;) {
        for (struct packet *packet; (packet = world_receive(world));)
            free(packet);
        if (barrier == MPI_REQUEST_NULL && !world->sendings)
            MPI_Ibarrier(world->ranks, &barrier);
        if (barrier != MPI_REQUEST_NULL)
            MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void world_close(struct world *world)
{
    int ended = 0;

    MPI_Finalized(&ended);
    if (!ended) {
        drain(world);
        MPI_Comm_free(&world->ranks);
    }
    if (!ended && world->started_mpi)
        MPI_Finalize();
    free(world);
}

shore_status world_gather(struct world *world, const char *text, json_t *all)
{
    SHORE_AUTO_FREE char *texts = calloc((size_t)world->size, LONGEST_TEXT);
    char own[LONGEST_TEXT] = "";
    SHORE_LOCKED(&world->mutex);

    snprintf(own, sizeof own, "%s", text);
    if (!texts ||
        MPI_Allgather(own, LONGEST_TEXT, MPI_CHAR, texts, LONGEST_TEXT, MPI_CHAR, world->ranks) != MPI_SUCCESS)
        return world->host->fail(SHORE_IO, "the ranks cannot reach each other");
    for (size_t rank = 0; rank < (size_t)world->size; rank++) {
        if (json_array_append_new(all, json_string_nocheck(texts + rank * LONGEST_TEXT)) != 0)
            return world->host->fail(SHORE_NO_MEMORY, "out of memory");
    }
    return SHORE_OK;
}

int world_rank(const struct world *world)
{
    return world->rank;
}

int world_size(const struct world *world)
{
    return world->size;
}

bool world_send(struct world *world, int rank, int tag, const shore_bytes *parts, size_t count)
{
    uint32_t header_size = (uint32_t)parts[0].size;
    size_t size = sizeof header_size;

    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    struct sending *sending = size <= INT_MAX ? malloc(sizeof *sending + size) : NULL;
    if (!sending)
        return false;

    char *end = mempcpy(sending->bytes, &header_size, sizeof header_size);
    for (size_t i = 0; i < count; i++)
        end = parts[i].size > 0 ? mempcpy(end, parts[i].data, parts[i].size) : end;

    SHORE_LOCKED(&world->mutex);
    if (world->sending_count == MOST_UNSENT ||
        MPI_Isend(sending->bytes, (int)size, MPI_BYTE, rank, tag, world->ranks, &sending->request) != MPI_SUCCESS) {
        free(sending);
        return false;
    }
    sending->next = world->sendings;
    world->sendings = sending;
    world->sending_count++;
    return true;
}

struct packet *world_receive(struct world *world)
{
    MPI_Status envelope;
    uint32_t header_size = 0;
    int arrived = 0;
    int size = 0;
    SHORE_LOCKED(&world->mutex);

    /* A probe that finds nothing makes progress, which only the next one sees. */
    free_sent(world);
    for (int probe = 0; probe < 2 && !arrived; probe++)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, world->ranks, &arrived, &envelope);
    if (!arrived)
        return NULL;

    MPI_Get_count(&envelope, MPI_BYTE, &size);
    struct packet *packet = malloc(sizeof *packet + (size_t)size);
    if (!packet || MPI_Recv(packet->bytes, size, MPI_BYTE, envelope.MPI_SOURCE, envelope.MPI_TAG, world->ranks,
                            MPI_STATUS_IGNORE) != MPI_SUCCESS) {
        free(packet);
        return NULL;
    }

    const char *header = packet->bytes + sizeof header_size;
    memcpy(&header_size, packet->bytes, sizeof header_size);
    packet->next = NULL;
    packet->source = envelope.MPI_SOURCE;
    packet->tag = envelope.MPI_TAG;
    packet->frames[0] = (shore_frame){&packet->frames[1], {header, header_size}};
    packet->frames[1] = (shore_frame){NULL, {header + header_size, (size_t)size - sizeof header_size - header_size}};
    return packet;
}
