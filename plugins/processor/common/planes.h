/* Lossless coding of a block. Numbers are shuffled into planes, each with one byte of every number, and bools are
 * packed into bits. Each plane is then compressed by itself, or kept as it is. */
#ifndef SHORE_PROCESSOR_PLANES_H
#define SHORE_PROCESSOR_PLANES_H

#include <shore/builtin/services.h>

struct packer {
    const shore_host *host;
    /* Returns the size, or 0 if it would be more than `room`. Without it, planes are kept as they are. */
    size_t (*pack)(const struct packer *packer, const void *data, size_t size, void *target, size_t room);
    /* Whether it made exactly `length` bytes. */
    bool (*unpack)(const struct packer *packer, const void *data, size_t size, void *target, size_t length);
    void *state;
    int level;
    bool unshuffled;
};

/* As a processor's `encode` and `decode`. */
shore_status planes_encode(const struct packer *packer, const shore_block *block, void *target, size_t *size);
shore_status planes_decode(const struct packer *packer, const void *data, size_t size, const shore_block *block);

/* Checks a step's `shuffle`, and that its `level` lies within these. */
shore_status planes_check(const shore_host *host, json_t *step, int lowest, int highest);

/* Takes those from a step that has been checked. */
void planes_adopt(struct packer *packer, json_t *step);

shore_status fail_undecodable(const shore_host *host);

#endif
