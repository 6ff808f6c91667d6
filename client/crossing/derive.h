/* Has the source of a copy run the transforming steps, so that only their result is carried. */
#ifndef SHORE_CLIENT_CROSSING_DERIVE_H
#define SHORE_CLIENT_CROSSING_DERIVE_H

#include "draft.h"

/* Does nothing if there are no such steps. Otherwise the result lies in the source handle's own snapshot, *from names
 * it there, and the crossing's options are those that remain. `into` says that the target is partitioned. */
shore_status derive_result(struct crossing *crossing, shore_ref *from, bool into);

void derive_end(struct crossing *crossing);

#endif
