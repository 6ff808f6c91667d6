/* The stream through which a task's cells pass between the daemon and its client. */
#include "transfer.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "../cells.h"
#include "../error.h"
#include "answer.h"
#include "scheduler.h"

/* Of pieces that the budget pays for. */
#define LARGEST_PIECE SHORE_MIB(1)
#define SMALLEST_PIECE SHORE_KIB(32)
#define SHARE_OF_MEMORY 8
#define RESERVE_OF_MEMORY 3

#define SMALLEST_AREA SHORE_KIB(4)
#define SLOT_ALIGNMENT 64

/* Pieces take turns in the slots of an area. */
static uint64_t next_place(const struct transfer *transfer)
{
    return transfer->begun % transfer->stream.depth * transfer->stream.piece_size;
}

static shore_status send_about(struct transfer *transfer, json_t *header, shore_bytes attachment)
{
    struct exchange *exchange = transfer->exchange;

    scheduler_expect(exchange, transfer->path.area ? 0 : transfer->stream.piece_size);
    transfer->begun++;
    return answer_send(exchange->daemon, &exchange->request, header, NULL, attachment);
}

static shore_status ask(shore_stream *stream, uint64_t offset, size_t size)
{
    struct transfer *transfer = (struct transfer *)stream;

    transfer->asked[transfer->begun % WIRE_DEPTH] = (struct piece){offset, size};
    if (transfer->enclosed) {
        transfer->begun++;
        return SHORE_OK;
    }

    json_auto_t *header = wire_header("want", transfer->exchange->request.id);
    if (wire_set_count(header, "offset", offset) != 0 || wire_set_count(header, "size", size) != 0 ||
        (transfer->path.area && wire_set_count(header, "at", next_place(transfer)) != 0))
        return fail_memory();
    return send_about(transfer, header, (shore_bytes){0});
}

static shore_status accept_piece(struct transfer *transfer, const struct letter *letter, uint64_t offset, uint64_t size)
{
    struct piece *piece = &transfer->piece;

    shore_status status = piece_read(letter, piece);
    if (status != SHORE_OK)
        return status;
    if (piece->offset != offset || piece->size != size)
        return fail(SHORE_INVALID, "the piece must be the %zu bytes of the cells from byte %zu", (size_t)size,
                    (size_t)offset);
    if (transfer->path.area && !piece->has_checksum)
        return fail(SHORE_INVALID, "a piece in shared memory needs a \"checksum\"");
    return piece_fetch(&transfer->path, letter, transfer->buffer, piece);
}

static shore_status take(shore_stream *stream, const void **data)
{
    struct transfer *transfer = (struct transfer *)stream;
    const struct piece *asked = &transfer->asked[transfer->ended % WIRE_DEPTH];
    shore_status status = SHORE_OK;

    if (!transfer->enclosed) {
        status = scheduler_collect(transfer->exchange, &transfer->letter);
        if (status == SHORE_OK)
            status = accept_piece(transfer, &transfer->letter, asked->offset, asked->size);
    }
    if (status == SHORE_OK)
        *data = (const char *)transfer->piece.data + (asked->offset - transfer->piece.offset);
    return status;
}

/* Only now is it known that the bytes which were written are those that the client meant. */
static shore_status release(shore_stream *stream)
{
    struct transfer *transfer = (struct transfer *)stream;

    shore_status status = piece_verify(&transfer->piece);
    letter_close(&transfer->letter);
    transfer->ended++;
    return status;
}

/* The size of strings grows from piece to piece. */
static shore_status announce(struct transfer *transfer, json_t *header, shore_bytes *attachment)
{
    const shore_cells *cells = &transfer->exchange->cells;

    json_t *description = json_pack("{s:s, s:o, s:I, s:I}", "datatype", shore_datatype_name(cells->datatype), "shape",
                                    shore_shape_to_json(cells->shape, cells->ndim), "rows", (json_int_t)cells->rows,
                                    "size", (json_int_t)cells->size);
    if (json_object_set_new_nocheck(header, "cells", description) != 0)
        return fail_memory();
    if (!transfer->held)
        return SHORE_OK;

    transfer->held = false;
    if (!transfer->path.area)
        piece_compute_checksum(&transfer->piece);
    return piece_announce(&transfer->path, &transfer->piece, header, attachment);
}

static shore_status send_held(struct transfer *transfer)
{
    json_auto_t *header = wire_header("piece", transfer->exchange->request.id);
    shore_bytes attachment = {0};

    shore_status status = announce(transfer, header, &attachment);
    return status == SHORE_OK ? send_about(transfer, header, attachment) : status;
}

/* Waits until the client has taken all but this many. */
static shore_status drain(struct transfer *transfer, uint64_t left)
{
    shore_status status = SHORE_OK;

    for (; status == SHORE_OK && transfer->begun - transfer->ended > left; transfer->ended++) {
        AUTO_LETTER taken = {0};
        status = scheduler_collect(transfer->exchange, &taken);
    }
    return status;
}

static shore_status room(shore_stream *stream, size_t size, void **buffer)
{
    struct transfer *transfer = (struct transfer *)stream;

    shore_status status = transfer->held ? send_held(transfer) : SHORE_OK;
    if (status == SHORE_OK)
        status = drain(transfer, stream->depth - 1);

    *buffer = transfer->path.area ? transfer->path.area + next_place(transfer) : transfer->buffer;
    transfer->piece = (struct piece){.size = size, .data = *buffer};
    return status;
}

static void give(shore_stream *stream, uint64_t offset)
{
    struct transfer *transfer = (struct transfer *)stream;

    transfer->piece.offset = offset;
    transfer->held = true;
}

static shore_status allow(shore_stream *stream, uint64_t size)
{
    struct transfer *transfer = (struct transfer *)stream;

    shore_status status =
        size > transfer->allowed ? exchange_charge(transfer->exchange, size - transfer->allowed) : SHORE_OK;
    if (status == SHORE_OK)
        transfer->allowed = MAX(transfer->allowed, size);
    return status;
}

static shore_status charge(struct transfer *transfer, uint64_t size)
{
    shore_status status = exchange_charge(transfer->exchange, size);

    transfer->charged = status == SHORE_OK ? size : 0;
    return status;
}

/* Pieces shrink as memory runs out, and leave a reserve to the smallest, so that stalled streams cannot take it all. */
static uint64_t affordable_piece_size(const struct transfer *transfer)
{
    const struct budget *budget = &transfer->exchange->daemon->tasks;
    uint64_t taken = MIN(budget->used + budget->size / RESERVE_OF_MEMORY, budget->size);
    uint64_t share = (budget->size - taken) / SHARE_OF_MEMORY / (WIRE_DEPTH + 1);

    return MAX(MIN(share, LARGEST_PIECE), SMALLEST_PIECE);
}

/* What fits the area goes as one piece, so that a client can have it put where it belongs. */
static shore_status use_area(struct transfer *transfer, json_t *area, uint64_t size)
{
    struct exchange *exchange = transfer->exchange;
    struct session *session = exchange->session;
    uint64_t start = 0;
    uint64_t length = 0;

    if (!session || !wire_read_pair(area, &start, &length) || start + length > session->memory.terms.size ||
        start % (uint64_t)getpagesize() != 0 || length < SMALLEST_AREA || length > WIRE_LARGEST_AREA)
        return fail(SHORE_INVALID, "\"area\" must be whole pages of the session's memory, from 4 KiB to 8 MiB");

    transfer->unmap = !session_keep_mapped(exchange->daemon, session, start + length);
    if (transfer->unmap && size > length)
        length = MIN(length, WIRE_DEPTH * affordable_piece_size(transfer));

    transfer->path.area = session->memory.terms.memory + start;
    transfer->path.area_size = length;

    /* With slots, the offsets and the content of a few strings leave without a round trip between them. */
    uint64_t slot = length / WIRE_DEPTH / SLOT_ALIGNMENT * SLOT_ALIGNMENT;
    bool undivided = size > slot && size <= length;
    transfer->stream.depth = undivided ? 1 : WIRE_DEPTH;
    transfer->stream.piece_size = undivided ? length : slot;
    return charge(transfer, transfer->unmap ? length : 0);
}

static shore_status use_carrier(struct transfer *transfer, uint64_t size)
{
    uint64_t piece_size = size <= WIRE_INLINE ? MAX(size, SMALLEST_PIECE) : affordable_piece_size(transfer);

    if (transfer->enclosed && size > WIRE_INLINE)
        return fail(SHORE_TOO_LARGE, "at most 256 KiB of cells can come with a task; the daemon asks for larger ones");
    transfer->stream.depth = WIRE_DEPTH;
    transfer->stream.piece_size = piece_size;

    shore_status status = charge(transfer, transfer->enclosed ? piece_size : (WIRE_DEPTH + 1) * piece_size);
    if (status != SHORE_OK)
        return status;
    transfer->buffer = cells_allocate(piece_size);
    return transfer->buffer ? SHORE_OK : SHORE_NO_MEMORY;
}

shore_status transfer_join(shore_client *client, uint64_t size, shore_stream **stream)
{
    struct exchange *exchange = (struct exchange *)client;
    struct transfer *transfer = &exchange->transfer;
    const struct letter *request = &exchange->request;
    json_t *area = json_object_get(request->header, "area");

    *stream = &transfer->stream;
    if (transfer->exchange)
        return SHORE_OK;

    transfer->stream =
        (shore_stream){.ask = ask, .take = take, .release = release, .room = room, .give = give, .allow = allow};
    transfer->exchange = exchange;
    transfer->last_resort = networks_last_resort(&exchange->daemon->networks);
    transfer->path.carrier = exchange->session ? &exchange->session->carrier : &transfer->last_resort;
    transfer->enclosed = json_object_get(request->header, "piece");

    shore_status status = area ? use_area(transfer, area, size) : use_carrier(transfer, size);
    return status == SHORE_OK && transfer->enclosed ? accept_piece(transfer, request, 0, size) : status;
}

shore_status transfer_conclude(struct transfer *transfer, json_t *header, shore_bytes *attachment)
{
    bool too_large = transfer->held && !transfer->path.area && transfer->piece.size > WIRE_INLINE;

    shore_status status = too_large ? send_held(transfer) : SHORE_OK;
    return status == SHORE_OK ? announce(transfer, header, attachment) : status;
}

void transfer_end(struct transfer *transfer, shore_status status)
{
    if (!transfer->exchange)
        return;

    /* Pieces that are carried take memory until the client has them. */
    if (status == SHORE_OK && !transfer->path.area)
        drain(transfer, 0);
    if (transfer->unmap)
        madvise(transfer->path.area, transfer->path.area_size, MADV_DONTNEED);
    letter_close(&transfer->letter);
    free(transfer->buffer);
    exchange_refund(transfer->exchange, transfer->charged + transfer->allowed);
    *transfer = (struct transfer){0};
}
