/* Writes a journal's entries to MongoDB. */
#include <sys/param.h>

#include "entry_format.h"

#define LARGEST_RECENT SHORE_KIB(16)
#define LARGEST_PART SHORE_MIB(8)

/* A new image is made once the changes outweigh the last, so the cost per commit is constant. Replaying a change takes
 * as long as if it had a few more bytes. */
#define LEAST_CHANGES SHORE_MIB(4)
#define CHANGE_OVERHEAD SHORE_KIB(1)

/* Documents on their way to the end of the chain. */
struct links {
    struct entries *entries;
    struct position *position;
    bson_t *documents[MOST_RECENT + 1];
    size_t count;
};

static struct position *position_at(const struct entries *entries, uint64_t sequence)
{
    struct position *positions = entries->progress->positions;

    return &positions[positions[1].sequence == sequence];
}

static bson_t *new_part(enum part_kind kind, const void *data, size_t size)
{
    return BCON_NEW("kind", BCON_INT32(kind), "checksum", BCON_INT64(part_checksum(kind, data, size)), "data",
                    BCON_BIN(BSON_SUBTYPE_BINARY, data, (uint32_t)size));
}

static shore_status add_link(void *context, const bson_t *part)
{
    struct links *links = context;
    struct position *position = links->position;
    int64_t id = ++links->entries->progress->turn;
    bson_t *document = BCON_NEW("_id", BCON_INT64(id), "previous", BCON_INT64(position->last));

    bson_concat(document, part);
    links->documents[links->count++] = document;
    position->first = position->first ? position->first : id;
    position->last = id;
    return SHORE_OK;
}

static shore_status send_links(struct links *links, shore_status status)
{
    if (status == SHORE_OK)
        status = database_insert(links->entries->owner->database, CHAIN_COLLECTION, (const bson_t **)links->documents,
                                 links->count);
    while (links->count > 0)
        bson_destroy(links->documents[--links->count]);
    return status;
}

static shore_status link_bytes(struct links *links, bool image, const char *data, size_t size)
{
    shore_status status = SHORE_OK;

    for (size_t done = 0; status == SHORE_OK && done < size; done += LARGEST_PART) {
        enum part_kind of_change = size - done > LARGEST_PART ? PART_OF_CHANGE : END_OF_CHANGE;
        AUTO_BSON part = new_part(image ? PART_OF_IMAGE : of_change, data + done, MIN(LARGEST_PART, size - done));

        status = send_links(links, add_link(links, part));
    }
    return status;
}

static shore_status link_recent(void *context, const bson_t *state)
{
    struct links *links = context;
    int64_t count = links->position->recent;

    links->position->recent = 0;
    return each_recent(links->entries->owner->database->host, state, count, add_link, links);
}

/* Moves the recent changes to the chain, and adds one more. */
static shore_status link_changes(struct entries *entries, struct position *position, const void *change, size_t size)
{
    struct database *database = entries->owner->database;
    struct links links = {entries, position};
    AUTO_BSON filter = BCON_NEW("_id", STATE_DOCUMENT);

    shore_status status =
        position->recent > 0 ? database_find(database, STATE_COLLECTION, filter, NULL, link_recent, &links) : SHORE_OK;
    return status == SHORE_OK ? link_bytes(&links, false, change, size) : send_links(&links, status);
}

/* An earlier update that timed out may still be on its way, and must not undo this one. */
static shore_status move_to(struct entries *entries, const struct position *position, const bson_t *recent)
{
    int64_t turn = ++entries->progress->turn;
    AUTO_BSON no_later = BCON_NEW("turn", "{", "$not", "{", "$gt", BCON_INT64(turn), "}", "}");
    AUTO_BSON fields = BCON_NEW("turn", BCON_INT64(turn), "first", BCON_INT64(position->first), "last",
                                BCON_INT64(position->last), "recent_count", BCON_INT64(position->recent), "image_size",
                                BCON_INT64(position->image_size), "changes_size", BCON_INT64(position->changes_size));

    if (recent)
        BSON_APPEND_DOCUMENT(fields, name_recent(position->recent - 1).text, recent);
    AUTO_BSON update = BCON_NEW("$set", BCON_DOCUMENT(fields));
    return owner_update(entries->owner, no_later, update);
}

bool entries_want_image(const struct entries *entries, uint64_t from)
{
    const struct position *position = position_at(entries, from);

    return position->first == 0 || position->changes_size > MAX(position->image_size, (int64_t)LEAST_CHANGES);
}

shore_status entries_replace(struct entries *entries, uint64_t from, const void *image, size_t size)
{
    struct position *present = position_at(entries, from);
    struct position next = {present->sequence, .image_size = (int64_t)size};

    shore_status status = link_bytes(&(struct links){entries, &next}, true, image, size);
    if (status == SHORE_OK)
        status = move_to(entries, &next, NULL);
    if (status != SHORE_OK)
        return status;

    /* A process that dies halfway through this leaves a position that calls for a new image. */
    int64_t first = next.first;
    present->first = next.first = 0;
    atomic_signal_fence(memory_order_seq_cst);
    *present = next;
    atomic_signal_fence(memory_order_seq_cst);
    present->first = first;

    AUTO_BSON older = BCON_NEW("_id", "{", "$lt", BCON_INT64(first), "}");
    return database_delete(entries->owner->database, CHAIN_COLLECTION, older);
}

shore_status entries_append(struct entries *entries, uint64_t from, uint64_t to, const void *change, size_t size)
{
    struct position *present = position_at(entries, from);
    struct position next = *present;
    bool stays_recent = size <= LARGEST_RECENT && next.recent < MOST_RECENT;
    AUTO_BSON recent = stays_recent ? new_part(END_OF_CHANGE, change, size) : NULL;

    next.sequence = to;
    next.changes_size += (int64_t)(size + CHANGE_OVERHEAD);
    next.recent += stays_recent;
    shore_status status = stays_recent ? SHORE_OK : link_changes(entries, &next, change, size);
    if (status != SHORE_OK)
        return status;

    /* Whatever the failure, the server may have made the change, and for a catalogue only SHORE_IO says that. */
    status = move_to(entries, &next, recent);
    entries->progress->positions[present == entries->progress->positions] = next;
    return status == SHORE_OK ? SHORE_OK : SHORE_IO;
}
