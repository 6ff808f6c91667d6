/* Reads a journal's entries from MongoDB. */
#include "entry_format.h"

struct replayer {
    const shore_host *host;
    journal_reader *read;
    void *context;
    shore_arena arena;
    int64_t *chain; /* the documents still to come, the next one last */
    size_t count;
    int64_t wanted; /* while the chain is being found: the one before those found */
    char *change;
    size_t change_size;
};

static shore_status fail_damaged(const shore_host *host, const char *what)
{
    return host->fail(SHORE_DAMAGED, "an entry of the catalogue's journal in MongoDB %s; restore it from a backup",
                      what);
}

static shore_status follow_link(void *context, const bson_t *document)
{
    struct replayer *replayer = context;

    if (document_integer(document, "_id") != replayer->wanted)
        return SHORE_OK;
    replayer->chain = replayer->host->grow(&replayer->arena, replayer->chain, replayer->count, sizeof(int64_t));
    if (!replayer->chain)
        return SHORE_NO_MEMORY;
    replayer->chain[replayer->count++] = replayer->wanted;
    replayer->wanted = document_integer(document, "previous");
    return SHORE_OK;
}

static shore_status read_part(void *context, const bson_t *part)
{
    struct replayer *replayer = context;
    enum part_kind kind = (enum part_kind)document_integer(part, "kind");
    uint32_t size;

    const uint8_t *data = document_bytes(part, "data", &size);
    if (!data || size == 0 || part_checksum(kind, data, size) != document_integer(part, "checksum"))
        return fail_damaged(replayer->host, "fails its checksum");

    char *longer = realloc(replayer->change, replayer->change_size + size);
    if (!longer)
        return replayer->host->fail(SHORE_NO_MEMORY, "out of memory");
    memcpy(longer + replayer->change_size, data, size);
    replayer->change = longer;

    size_t whole = replayer->change_size + size;
    replayer->change_size = kind == PART_OF_CHANGE ? whole : 0;
    return kind == PART_OF_CHANGE ? SHORE_OK : replayer->read(replayer->context, kind == PART_OF_IMAGE, longer, whole);
}

static shore_status read_link(void *context, const bson_t *document)
{
    struct replayer *replayer = context;

    if (replayer->count == 0 || document_integer(document, "_id") != replayer->chain[replayer->count - 1])
        return SHORE_OK;
    replayer->count--;
    return read_part(replayer, document);
}

/* Other documents may lie between those of the chain, and only the links tell which. */
static shore_status read_chain(struct database *database, const struct position *position, struct replayer *replayer)
{
    AUTO_BSON range =
        BCON_NEW("_id", "{", "$gte", BCON_INT64(position->first), "$lte", BCON_INT64(position->last), "}");
    AUTO_BSON backwards =
        BCON_NEW("sort", "{", "_id", BCON_INT32(-1), "}", "projection", "{", "previous", BCON_BOOL(true), "}");
    AUTO_BSON forwards = BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}");

    replayer->wanted = position->last;
    shore_status status = database_find(database, CHAIN_COLLECTION, range, backwards, follow_link, replayer);
    if (status == SHORE_OK && replayer->wanted == 0)
        status = database_find(database, CHAIN_COLLECTION, range, forwards, read_link, replayer);
    if (status == SHORE_OK && (replayer->wanted != 0 || replayer->count > 0))
        return fail_damaged(database->host, "is missing");
    return status;
}

shore_status entries_replay(struct entries *entries, const bson_t *state, journal_reader *read, void *context)
{
    struct database *database = entries->owner->database;
    struct replayer replayer = {database->host, read, context};
    struct position position = {
        .first = document_integer(state, "first"),
        .last = document_integer(state, "last"),
        .recent = document_integer(state, "recent_count"),
        .image_size = document_integer(state, "image_size"),
        .changes_size = document_integer(state, "changes_size"),
    };

    *entries->progress = (struct progress){entries->owner->tenure->epoch << EPOCH_SHIFT, {position}};
    shore_status status = read_chain(database, &position, &replayer);
    if (status == SHORE_OK)
        status = each_recent(database->host, state, position.recent, read_part, &replayer);
    database->host->clear(&replayer.arena);
    free(replayer.change);
    return status;
}
