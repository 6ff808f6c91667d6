/* One column of one part of an append, or of the whole. */
#include "piece.h"

#include "client/library.h"
#include "epochs.h"
#include "records/packing.h"

static shore_status describe(const struct series *series, const char *doid, const char *column, bool with_digest,
                             json_t **description)
{
    return library_query(series->parts->store, doid, column, description,
                         json_pack("{sb sb ss}", "draft", true, "digest", with_digest, "omit", "storage"));
}

static shore_status retime(struct piece *piece, const struct series *series)
{
    json_auto_t *clock = strcmp(series->clock, series->column) == 0 ? json_incref(piece->description) : NULL;
    double scale = 1;
    double offset = 0;

    shore_status status = clock ? SHORE_OK : describe(series, piece->doid, series->clock, false, &clock);
    json_t *attributes = json_object_get(clock, "attributes");
    const char *units = shore_type_text(attributes, "units");
    if (status != SHORE_OK || strcmp(units, series->units) == 0 ||
        !epochs_convert(units, series->units, shore_type_text(attributes, "calendar"), &scale, &offset))
        return status;

    if (json_object_get(piece_attributes(piece), "units") &&
        json_object_set_new(piece_attributes(piece), "units", json_string(series->units)) != 0)
        return fail_memory();
    piece->is_retimed = scale != 1 || offset != 0;
    return !piece->is_retimed || packing_rescale(piece->description, scale, offset) ? SHORE_OK : fail_memory();
}

shore_status piece_open(struct piece *piece, const struct series *series, size_t part, bool with_digest)
{
    piece->doid = parts_doid(series->parts, part, series->object);
    piece->window =
        (struct window){series->parts->store, piece->doid, series->column, json_pack("{sb}", "draft", true)};
    if (!piece->doid)
        return fail_memory();

    shore_status status = describe(series, piece->doid, series->column, with_digest, &piece->description);
    window_cover(&piece->window, piece->description);
    return status == SHORE_OK && strstr(series->units, " since ") ? retime(piece, series) : status;
}

void piece_clear(struct piece *piece)
{
    free(piece->doid);
    json_decref(piece->description);
    json_decref(piece->window.options);
}
