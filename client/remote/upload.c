/* Sends a put's cells. */
#include "upload.h"

#include <sys/param.h>

#include <shore/builtin/stream.h>
#include <shore/client.h>

#include "core/cells.h"
#include "core/error.h"

shore_status upload_prepare(struct upload *upload, const shore_cells *cells, json_t *dictionary)
{
    uint64_t rows = 0;

    /* Without a number of rows the corrector refuses the task, and says why. */
    *upload = (struct upload){cells};
    if (!wire_read_count(json_object_get(dictionary, "rows"), &rows))
        return SHORE_OK;

    shore_status status = cells_check(cells, rows);
    if (status != SHORE_OK)
        return status;
    upload->offsets_size = shore_offsets_size(cells, rows);
    upload->size = upload->offsets_size + cells->size;
    return SHORE_OK;
}

/* Sets the piece's data: where its bytes lie or, if they are to be in `room`, there. */
static void gather(const struct upload *upload, struct piece *piece, char *room)
{
    uint64_t head = MIN(piece->size, upload->offsets_size - MIN(piece->offset, upload->offsets_size));
    const char *offsets = head > 0 ? (const char *)upload->cells->offsets + piece->offset : NULL;
    const char *content =
        head < piece->size ? (const char *)upload->cells->data + (piece->offset + head - upload->offsets_size) : NULL;

    if (room && offsets)
        memcpy(room, offsets, head);
    if (room && content && room + head != content)
        memcpy(room + head, content, piece->size - head);
    piece->data = offsets ? offsets : content;
    if (room)
        piece->data = room;
}

/* `at` is the piece's place in the area, if there is one. */
static shore_status send_piece(const struct upload *upload, struct conversation *conversation, const struct path *path,
                               struct piece piece, uint64_t at, json_t *header, const char *text)
{
    bool torn = !path->area && piece.offset < upload->offsets_size && piece.offset + piece.size > upload->offsets_size;
    SHORE_AUTO_FREE char *joined = torn ? cells_allocate(piece.size) : NULL;
    shore_bytes attachment = {0};

    if (torn && !joined)
        return SHORE_NO_MEMORY;
    gather(upload, &piece, path->area ? path->area + at : joined);
    piece_compute_checksum(&piece);

    shore_status status = piece_announce(path, &piece, header, &attachment);
    return status == SHORE_OK ? conversation_say(conversation, header, text, attachment, !text && !torn) : status;
}

shore_status upload_begin(const struct upload *upload, struct conversation *conversation, struct admission *admission,
                          struct area *area, json_t *header, const char *text)
{
    const void *buffer = upload->offsets_size == 0 ? upload->cells->data : NULL;

    shore_status status = area_choose(area, admission, buffer, upload->size, header);
    if (status != SHORE_OK)
        return status;
    if (wire_set_count(header, "size", MIN(upload->cells->size, SHORE_ROW_LIMIT)) != 0)
        return fail_memory();

    if (upload->size == 0 || upload->size > (area->path.area ? area->path.area_size : WIRE_INLINE))
        return conversation_say(conversation, header, text, (shore_bytes){0}, false);
    return send_piece(upload, conversation, &area->path, (struct piece){.size = upload->size}, 0, header, text);
}

shore_status upload_answer(const struct upload *upload, struct conversation *conversation, const struct path *path,
                           const struct letter *want)
{
    json_auto_t *header = conversation_header(conversation, "piece");
    struct piece piece = {0};
    uint64_t at = 0;

    bool valid = wire_read_count(json_object_get(want->header, "offset"), &piece.offset) &&
                 wire_read_count(json_object_get(want->header, "size"), &piece.size) &&
                 piece.offset + piece.size <= upload->size;
    if (path->area)
        valid =
            valid && wire_read_count(json_object_get(want->header, "at"), &at) && at + piece.size <= path->area_size;
    if (!valid)
        return fail(SHORE_IO, "the daemon asks for cells that the put does not have");
    return send_piece(upload, conversation, path, piece, at, header, NULL);
}
