/* Planes that zstd compresses. Its contexts take longer to make than to use, so an instance keeps them. */
#ifndef SHORE_PROCESSOR_ZSTD_PACKER_H
#define SHORE_PROCESSOR_ZSTD_PACKER_H

#include "planes.h"

/* As a plugin's `open` and `close`. */
shore_status zstd_open(const shore_host *host, json_t *config, void **instance);
void zstd_close(void *instance);

const shore_host *zstd_host(const void *instance);

/* Gives a packer for one thread, which goes back at the end of the scope. */
#define AUTO_PACKER __attribute__((cleanup(zstd_return))) struct packer
shore_status zstd_borrow(void *instance, struct packer *packer);
void zstd_return(struct packer *packer);

#endif
