/* The entries of a journal in MongoDB: an image, and the changes since.
 *
 * The last few changes, if they are small, lie in the document `state`, so that a commit is one conditional update. The
 * rest are a chain of documents that never change, each naming the one before. `state` names the last. What an update
 * of unknown outcome has added lies beyond the position that the next one starts from, and so is dropped by it.
 */
#ifndef SHORE_MONGODB_ENTRIES_H
#define SHORE_MONGODB_ENTRIES_H

#include "../sqlite/journal.h"
#include "owner.h"

struct position {
    uint64_t sequence; /* of the working copy when it has all that is before this; 0 after a takeover */
    int64_t first;     /* the documents at the ends of the chain; 0 if there are none */
    int64_t last;
    int64_t recent; /* the changes in `state` */
    int64_t image_size;
    int64_t changes_size;
};

/* In memory that the host's instances share, under the writers' lock. */
struct progress {
    /* Numbers documents and updates. It starts from the epoch, so it rises across takeovers too. */
    int64_t turn;
    /* A writer leaves alone the one that it started from, in case its change does not reach the working copy. */
    struct position positions[2];
};

struct entries {
    struct owner *owner;
    struct progress *progress;
};

/* As in a journal. Replaying starts from the document as the takeover left it. */
shore_status entries_replay(struct entries *entries, const bson_t *state, journal_reader *read, void *context);
bool entries_want_image(const struct entries *entries, uint64_t from);
shore_status entries_replace(struct entries *entries, uint64_t from, const void *image, size_t size);
shore_status entries_append(struct entries *entries, uint64_t from, uint64_t to, const void *change, size_t size);

#endif
