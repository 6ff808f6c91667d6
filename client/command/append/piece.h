/* One column of one part of an append, or of the whole. */
#ifndef SHORE_COMMAND_APPEND_PIECE_H
#define SHORE_COMMAND_APPEND_PIECE_H

#include "array/window.h"
#include "series.h"

/* It owns the doid, the description and the window's options. */
struct piece {
    char *doid;
    json_t *description;
    struct window window;
    bool is_retimed;
};

#define AUTO_PIECE __attribute__((cleanup(piece_clear))) struct piece

/* If the part counts time in other units than the first, it is described as packed, so that unpacking converts it. */
shore_status piece_open(struct piece *piece, const struct series *series, size_t part, bool with_digest);
void piece_clear(struct piece *piece);

static inline json_t *piece_attributes(const struct piece *piece)
{
    return json_object_get(piece->description, "attributes");
}

#endif
