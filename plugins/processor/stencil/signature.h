/* Judges what a worker says of its function, which may have overwritten any of it. */
#ifndef SHORE_STENCIL_SIGNATURE_H
#define SHORE_STENCIL_SIGNATURE_H

#include <shore/plugin.h>
#include <shore/stencil_abi.h>

/* Of the elements that a function may read around one. */
#define LARGEST_NEIGHBOURHOOD (1 << 20)

shore_status signature_check(const shore_host *host, const shore_stencil_signature *signature);

/* Fails with what a block's faults mean. */
shore_status signature_explain(const shore_host *host, const shore_stencil_signature *signature, uint64_t faults);

#endif
