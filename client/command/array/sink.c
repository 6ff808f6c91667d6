/* Where the calls of an import go. Both ends of a relay are one program, so they share the layout of a message. */
#include "sink.h"

#include <errno.h>
#include <shore/builtin/json.h>
#include <shore/format.h>
#include <unistd.h>

enum message_kind {
    MESSAGE_NOTICE,
    MESSAGE_PUT,
    MESSAGE_DELETE,
};

/* The text, the offsets and the cells follow. The pointers mean nothing to the receiver. */
struct header {
    enum message_kind kind;
    shore_ref at;
    shore_cells cells;
    size_t text_size;
    size_t offsets_size;
};

static bool send_bytes(FILE *relay, const void *bytes, size_t size)
{
    return size == 0 || fwrite(bytes, size, 1, relay) == 1;
}

static shore_status send_message(FILE *relay, struct header *header, json_t *content)
{
    json_auto_t *owned = content;
    SHORE_AUTO_FREE char *text = shore_json_text(owned, JSON_COMPACT);

    if (!text)
        return fail_memory();
    header->text_size = strlen(text);
    bool sent = send_bytes(relay, header, sizeof *header) && send_bytes(relay, text, header->text_size) &&
                send_bytes(relay, header->cells.offsets, header->offsets_size) &&
                send_bytes(relay, header->cells.data, header->cells.size) && fflush(relay) == 0;
    return sent ? SHORE_OK : fail_errno(errno, "cannot pass on what was read");
}

static shore_status send_call(FILE *relay, struct header *header, json_t *options)
{
    json_t *call = json_pack("{ss ss* so}", "doid", header->at.doid, "column", header->at.column, "options", options);

    return call ? send_message(relay, header, call) : fail(SHORE_INVALID, "a name is not UTF-8");
}

shore_status sink_put(struct sink *sink, const shore_ref *at, const shore_cells *cells, json_t *options)
{
    if (!sink->relay) {
        shore_status status = library_put(sink->writeback.store, at, cells, NULL, options);
        return status == SHORE_OK && cells ? writeback_add(&sink->writeback, cells->size) : status;
    }

    struct header header = {MESSAGE_PUT, *at, cells ? *cells : (shore_cells){0}};
    if (header.cells.offsets)
        header.offsets_size = (at->rows * shore_product(header.cells.shape, header.cells.ndim) + 1) * sizeof(uint64_t);
    return send_call(sink->relay, &header, options);
}

shore_status sink_delete(struct sink *sink, const char *doid, const char *column, json_t *options)
{
    if (!sink->relay)
        return library_delete(sink->writeback.store, doid, column, options);
    return send_call(sink->relay, &(struct header){MESSAGE_DELETE, {doid, column}}, options);
}

shore_status sink_notify(FILE *relay, json_t *notice)
{
    return send_message(relay, &(struct header){MESSAGE_NOTICE}, notice);
}

static bool receive_bytes(int relay, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(relay, (char *)bytes + done, size - done);
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

static shore_status make_call(struct sink *sink, struct header *header, json_t *call)
{
    json_t *options = json_incref(json_object_get(call, "options"));

    header->at.doid = json_string_value(json_object_get(call, "doid"));
    header->at.column = json_string_value(json_object_get(call, "column"));
    if (header->kind == MESSAGE_DELETE)
        return sink_delete(sink, header->at.doid, header->at.column, options);
    return sink_put(sink, &header->at, header->cells.datatype ? &header->cells : NULL, options);
}

shore_status sink_receive(int relay, struct sink *sink, size_t *size, json_t **notice)
{
    struct header header;

    if (!receive_bytes(relay, &header, sizeof header))
        return fail(SHORE_IO, "its reader ended early");

    SHORE_AUTO_FREE char *text = malloc(header.text_size);
    SHORE_AUTO_FREE uint64_t *offsets = malloc(header.offsets_size + 1);
    SHORE_AUTO_FREE char *data = malloc(header.cells.size + 1);
    if (!text || !offsets || !data)
        return fail_memory();
    if (!receive_bytes(relay, text, header.text_size) || !receive_bytes(relay, offsets, header.offsets_size) ||
        !receive_bytes(relay, data, header.cells.size))
        return fail(SHORE_IO, "its reader ended early");

    json_auto_t *content = json_loadb(text, header.text_size, JSON_ALLOW_NUL, NULL);
    if (!content)
        return fail_memory();
    if (header.kind == MESSAGE_NOTICE) {
        *notice = json_incref(content);
        return SHORE_OK;
    }

    header.cells.data = data;
    header.cells.offsets = header.offsets_size ? offsets : NULL;
    *size = header.cells.size;
    return make_call(sink, &header, content);
}
