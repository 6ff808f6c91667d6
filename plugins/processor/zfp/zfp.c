/* The codec ZFP, with an absolute tolerance. Its stream comes after its size in 32 bits. */
#include <zfp.h>

#include "../common/lossy.h"
#include "../common/zstd_packer.h"

/* ZFP codes blocks of this side, and pads a shorter axis. */
enum {
    SIDE = 4,
    MOST_AXES = 3
};

/* ZFP's errors stay well below what it is told, and the few that then do not are mended. */
#define BOLDNESS 2

struct session {
    zfp_field *field;
    zfp_stream *zfp;
    bitstream *bits;
    void *buffer;
    size_t size;
};

static void end_session(struct session *session)
{
    zfp_field_free(session->field);
    zfp_stream_close(session->zfp);
    stream_close(session->bits);
    free(session->buffer);
}

/* Short axes are joined with their neighbours. */
static zfp_field *make_field(const shore_block *values)
{
    size_t sides[MOST_AXES] = {1, 1, 1};
    size_t last = 0;

    for (uint32_t axis = values->axes; axis-- > 0;) {
        last += sides[last] >= SIDE && last + 1 < MOST_AXES;
        sides[last] *= values->shape[axis];
    }
    if (last > 0 && sides[last] < SIDE) {
        sides[last - 1] *= sides[last];
        last--;
    }

    if (last == 0)
        return zfp_field_1d(values->data, zfp_type_double, sides[0]);
    if (last == 1)
        return zfp_field_2d(values->data, zfp_type_double, sides[0], sides[1]);
    return zfp_field_3d(values->data, zfp_type_double, sides[0], sides[1], sides[2]);
}

/* ZFP never looks for the end of its buffer, so that has room for the most that it could read or write. */
static bool begin_session(struct session *session, struct tape *tape, const shore_block *values, double tolerance)
{
    *session = (struct session){make_field(values), zfp_stream_open(NULL)};
    if (session->field && session->zfp) {
        zfp_stream_set_accuracy(session->zfp, BOLDNESS * tolerance);
        session->size = zfp_stream_maximum_size(session->zfp, session->field);
        session->buffer = calloc(session->size, 1);
    }
    session->bits = session->buffer ? stream_open(session->buffer, session->size) : NULL;
    if (!session->bits) {
        tape->status = tape->packer->host->fail(SHORE_NO_MEMORY, "out of memory");
        return false;
    }
    zfp_stream_set_bit_stream(session->zfp, session->bits);
    return true;
}

static void encode_values(struct tape *tape, const shore_block *values, double tolerance)
{
    __attribute__((cleanup(end_session))) struct session session;

    if (!begin_session(&session, tape, values, tolerance))
        return;
    uint32_t size = (uint32_t)zfp_compress(session.zfp, session.field);
    tape_put(tape, &size, sizeof size);
    tape_put(tape, session.buffer, size);
}

static void decode_values(struct tape *tape, const shore_block *values, double tolerance)
{
    __attribute__((cleanup(end_session))) struct session session;
    uint32_t size = 0;

    if (!begin_session(&session, tape, values, tolerance))
        return;
    tape_get(tape, &size, sizeof size);
    tape->ended |= size > session.size;
    tape_get(tape, session.buffer, size);
    if (tape_ok(tape))
        tape->ended = zfp_decompress(session.zfp, session.field) == 0;
}

const struct method lossy_method = {false, encode_values, decode_values};

SHORE_EXPORT const shore_processor shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(processor, "zfp"), .open = zstd_open, .close = zstd_close},
    .keys = (const char *[]){"tolerance", NULL},
    .check = lossy_check,
    .encode = lossy_encode,
    .decode = lossy_decode,
    .lossy = true,
};
