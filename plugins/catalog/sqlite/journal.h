/* A journal keeps the catalogue elsewhere, as an image of the database and the changes since. The database is then only
 * a working copy, which the first instance on a host builds, and all of them share.
 *
 * One host at a time owns the journal. A change is appended before it is committed to the working copy, and replaces
 * any earlier one that started from the same sequence number. So one whose outcome is unknown needs no repair.
 */
#ifndef SHORE_SQLITE_JOURNAL_H
#define SHORE_SQLITE_JOURNAL_H

#include <shore/plugin.h>

/* An image comes in pieces, and a change whole. */
typedef shore_status journal_reader(void *context, bool image, void *data, size_t size);

struct journal {
    /* These three run under the entrance lock. The first instance makes its host the owner, or fails with SHORE_BUSY,
     * and the last gives that up. */
    shore_status (*enter)(struct journal *journal, bool first);
    shore_status (*replay)(struct journal *journal, journal_reader *read, void *context);
    void (*leave)(struct journal *journal, bool last);

    /* SHORE_BUSY if another host may have taken over. Unless told to `ask`, it may go by the clock. */
    shore_status (*confirm)(struct journal *journal, bool ask);

    /* These three run under the writers' lock. `from` is the working copy's sequence number. */
    bool (*wants_image)(struct journal *journal, uint64_t from);
    shore_status (*replace)(struct journal *journal, uint64_t from, const void *image, size_t size);
    shore_status (*append)(struct journal *journal, uint64_t from, uint64_t to, const void *change, size_t size);

    shore_status (*examine)(struct journal *journal, char *detail, size_t size);
    void (*destroy)(struct journal *journal);
};

#endif
