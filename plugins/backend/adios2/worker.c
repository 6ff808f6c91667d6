/* Writes one BP5 file for the adios2 backend. It is a program of its own because ADIOS2 may need another C++ library
 * than the one that a process already has. */
#include <adios2_c.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol.h"

/* Each step goes to the file when it ends, right behind the one before. */
#define PARAMETERS "StatsLevel=0, BufferChunkSize=1Mb, MinDeferredSize=4Kb, StripeSize=1, Profile=Off, AsyncOpen=Off"

struct writer {
    adios2_io *io;
    adios2_engine *engine;
    void *area;
    size_t area_size;
};

static adios2_type type_of(shore_datatype datatype)
{
    static const adios2_type types[] = {
        [SHORE_BOOL] = adios2_type_uint8_t,
        [SHORE_INT8] = adios2_type_int8_t,
        [SHORE_UINT8] = adios2_type_uint8_t,
        [SHORE_INT16] = adios2_type_int16_t,
        [SHORE_UINT16] = adios2_type_uint16_t,
        [SHORE_INT32] = adios2_type_int32_t,
        [SHORE_UINT32] = adios2_type_uint32_t,
        [SHORE_INT64] = adios2_type_int64_t,
        [SHORE_UINT64] = adios2_type_uint64_t,
        [SHORE_FLOAT32] = adios2_type_float,
        [SHORE_FLOAT64] = adios2_type_double,
        [SHORE_COMPLEX64] = adios2_type_float_complex,
        [SHORE_COMPLEX128] = adios2_type_double_complex,
    };

    return types[datatype];
}

/* There is a variable for each layout, with as many rows in a step as the extent has. */
static adios2_variable *shape_variable(adios2_io *io, const struct request *request)
{
    shore_layout_name name = shore_name_layout(&request->layout);
    size_t axes = 1 + request->layout.ndim;
    size_t start[1 + SHORE_MAX_DIMS] = {0};
    size_t shape[1 + SHORE_MAX_DIMS] = {request->rows};

    for (size_t axis = 1; axis < axes; axis++)
        shape[axis] = request->layout.shape[axis - 1];

    adios2_variable *variable = adios2_inquire_variable(io, name.text);
    if (!variable)
        return adios2_define_variable(io, name.text, type_of(request->layout.datatype), axes, shape, start, shape,
                                      adios2_constant_dims_false);
    bool shaped = adios2_set_shape(variable, axes, shape) == adios2_error_none &&
                  adios2_set_selection(variable, axes, start, shape) == adios2_error_none;
    return shaped ? variable : NULL;
}

static bool write_step(struct writer *writer, const struct request *request)
{
    adios2_step_status status;

    if (request->area_size != writer->area_size) {
        if (writer->area)
            munmap(writer->area, writer->area_size);
        writer->area_size = request->area_size;
        writer->area = mmap(NULL, writer->area_size, PROT_READ, MAP_SHARED | MAP_POPULATE, AREA_FILE, 0);
    }

    adios2_variable *variable = writer->area == MAP_FAILED ? NULL : shape_variable(writer->io, request);
    return variable && adios2_begin_step(writer->engine, adios2_step_mode_append, 0, &status) == adios2_error_none &&
           adios2_put(writer->engine, variable, writer->area, adios2_mode_deferred) == adios2_error_none &&
           adios2_end_step(writer->engine) == adios2_error_none;
}

static bool open_file(struct writer *writer, const char *path)
{
    adios2_adios *adios = adios2_init_serial();

    writer->io = adios ? adios2_declare_io(adios, "shore") : NULL;
    if (!writer->io || adios2_set_engine(writer->io, "BP5") != adios2_error_none ||
        adios2_set_parameters(writer->io, PARAMETERS) != adios2_error_none)
        return false;
    writer->engine = adios2_open(writer->io, path, adios2_mode_write);
    return writer->engine;
}

/* Any other errno may be left over from a call that did not fail. */
static bool send_answer(bool succeeded)
{
    struct answer answer;

    memset(&answer, 0, sizeof answer);
    answer.failed = !succeeded;
    answer.number = errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO ? errno : 0;
    return send(SOCKET_FILE, &answer, sizeof answer, MSG_NOSIGNAL) == sizeof answer && succeeded;
}

int main(int count, char **arguments)
{
    struct writer writer = {0};
    struct request request;

    signal(SIGXFSZ, SIG_IGN);
    if (count < 2)
        return send_answer(true) ? EXIT_SUCCESS : EXIT_FAILURE;

    bool going = send_answer(open_file(&writer, arguments[1]));
    while (going && recv(SOCKET_FILE, &request, sizeof request, 0) == sizeof request)
        going = send_answer(write_step(&writer, &request));

    /* After a failure ADIOS2 may abort when it closes the file, whose finished steps are whole without that. */
    _exit(going && adios2_close(writer.engine) == adios2_error_none ? EXIT_SUCCESS : EXIT_FAILURE);
}
