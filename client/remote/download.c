/* Puts a get's cells together from the pieces that the daemon sends. */
#include "download.h"

#include <sys/param.h>

#include <shore/builtin/stream.h>
#include <shore/client.h>

#include "core/cells.h"
#include "core/error.h"

static shore_status fail_garbled(void)
{
    return fail(SHORE_IO, "the daemon sends cells that do not fit their description");
}

static shore_status begin(struct download *download, json_t *description, uint64_t size)
{
    shore_cells *cells = download->cells;

    download->begun = true;
    cells->offsets = NULL;
    cells->size = size;
    if (wire_read_layout(description, cells) != SHORE_OK ||
        !wire_read_count(json_object_get(description, "rows"), &cells->rows) ||
        cells_check_description(cells, cells->rows) != SHORE_OK)
        return fail_garbled();
    if (shore_datatype_size(cells->datatype) > 0)
        return cells_reserve(cells, size);

    download->offsets_size = shore_offsets_size(cells, cells->rows);
    cells->offsets = cells_allocate(MAX(download->offsets_size, sizeof *cells->offsets));
    if (!cells->offsets)
        return SHORE_NO_MEMORY;
    cells->offsets[0] = 0;
    return SHORE_OK;
}

/* The size of strings is known only at the end. If they outgrow the caller's buffer, they are still counted. */
static shore_status grow(struct download *download, uint64_t size, bool last)
{
    shore_cells *cells = download->cells;

    cells->size = size;
    if (download->own_buffer)
        return last ? cells_reserve(cells, size) : SHORE_OK;
    if (cells->data && size <= download->allocated)
        return SHORE_OK;

    size_t larger = last ? MAX(size, 1) : MAX(size + size / 2, 1);
    void *data = realloc(cells->data, larger);
    if (!data)
        return fail_memory();
    cells->data = data;
    download->allocated = larger;
    return SHORE_OK;
}

static shore_status place(struct download *download, const struct path *path, const struct letter *letter)
{
    const shore_cells *cells = download->cells;
    struct piece piece;

    if (piece_read(letter, &piece) != SHORE_OK)
        return fail_garbled();
    bool is_offsets = piece.offset < download->offsets_size;
    if (piece.offset + piece.size > download->offsets_size + (is_offsets ? 0 : cells->size))
        return fail_garbled();
    *(is_offsets ? &download->offsets_received : &download->content_received) += piece.size;
    if (!is_offsets && download->own_buffer && cells->size > cells->capacity)
        return SHORE_OK;

    char *target = is_offsets ? (char *)cells->offsets + piece.offset
                              : (char *)cells->data + (piece.offset - download->offsets_size);
    shore_status status = piece_fetch(path, letter, target, &piece);
    if (status != SHORE_OK)
        return status;
    if (target && piece.data != target)
        memmove(target, piece.data, piece.size);
    return piece_verify(&piece);
}

shore_status download_take(struct download *download, const struct path *path, const struct letter *letter)
{
    json_t *description = json_object_get(letter->header, "cells");
    uint64_t size = 0;

    if (!wire_read_count(json_object_get(description, "size"), &size))
        return fail_garbled();
    shore_status status = download->begun ? SHORE_OK : begin(download, description, size);
    if (status == SHORE_OK && download->cells->offsets)
        status = grow(download, size, letter_is(letter, "reply"));
    if (status == SHORE_OK && json_object_get(letter->header, "piece"))
        status = place(download, path, letter);

    /* A network drops a message for which it has no memory. */
    bool is_whole = download->offsets_received >= download->offsets_size && download->content_received >= size;
    if (status == SHORE_OK && letter_is(letter, "reply") && !is_whole)
        return fail(SHORE_IO, "a piece of the cells was lost on its way from the daemon; try again");
    return status;
}

void download_undo(struct download *download)
{
    shore_cells *cells = download->cells;

    if (!download->begun)
        return;
    if (!download->own_buffer)
        free(cells->data);
    free(cells->offsets);
    cells->data = download->own_buffer;
    cells->offsets = NULL;
}
