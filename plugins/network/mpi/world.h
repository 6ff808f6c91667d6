/* Packets between the ranks of an MPI job, for any thread.
 *
 * They pass on a communicator of their own. MPI is started, and ended, only if the program has not done so itself.
 */
#ifndef SHORE_MPI_WORLD_H
#define SHORE_MPI_WORLD_H

#include <shore/network.h>

struct world;

struct packet {
    struct packet *next;
    int source;
    int tag;
    shore_frame frames[2]; /* the header and the payload */
    char bytes[];
};

shore_status world_open(const shore_host *host, struct world **opened);

/* Collective. */
void world_close(struct world *world);
shore_status world_gather(struct world *world, const char *text, json_t *all);

int world_rank(const struct world *world);
int world_size(const struct world *world);

/* Never waits. False if the packet cannot be sent. */
bool world_send(struct world *world, int rank, int tag, const shore_bytes *parts, size_t count);

/* The next packet, for the caller to free, or NULL. */
struct packet *world_receive(struct world *world);

#endif
