/* ADIOS2 at its fastest: the BP5 engine without statistics, a block for each row, and steps that stay in cache. */
#include "contender.h"
#include "instruments.h"

#include <adios2_c.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    STEP_SIZE = 2 << 20,
    MAX_STEP_ROWS = 512
};

/* Buffer chunks of the default size are mapped afresh for each step, which makes small rows four times as slow. */
#define PARAMETERS "StatsLevel=0, BufferChunkSize=1Mb"

struct contender {
    adios2_adios *adios;
    adios2_io *io;
    adios2_engine *engine;
    adios2_variable *variable;
    uint64_t step_rows;
    bool in_step;
};

const bool contender_syncs = false;

static void check(bool succeeded)
{
    if (!succeeded)
        errx(EXIT_FAILURE, "ADIOS2 failed");
}

static void call(adios2_error error)
{
    check(error == adios2_error_none);
}

/* A local array, whose blocks are found by number: a selection in a global one searches all blocks of the step. */
static adios2_variable *define_variable(adios2_io *io, const struct table *table)
{
    size_t count[] = {1, table->shape[0], table->shape[1]};
    adios2_type type = table->ndim ? adios2_type_float_complex : adios2_type_int64_t;

    return adios2_define_variable(io, "DATA", type, table->ndim + 1, NULL, NULL, count, adios2_constant_dims_true);
}

struct contender *contender_open(const struct table *table, bool writing)
{
    struct contender *contender = allocate_resident(sizeof *contender);
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/table.bp", table->directory);
    contender->step_rows = table->buffered ? MIN(STEP_SIZE / table->row_size, MAX_STEP_ROWS) : 1;
    contender->adios = adios2_init_serial();
    check(contender->adios);
    contender->io = adios2_declare_io(contender->adios, "bench");
    check(contender->io);
    call(adios2_set_engine(contender->io, "BP5"));
    call(adios2_set_parameters(contender->io, PARAMETERS));

    contender->engine = adios2_open(contender->io, path, writing ? adios2_mode_write : adios2_mode_read);
    check(contender->engine);
    if (writing)
        contender->variable = define_variable(contender->io, table);
    return contender;
}

static void begin_step(struct contender *contender, adios2_step_mode mode)
{
    adios2_step_status status;

    call(adios2_begin_step(contender->engine, mode, 0, &status));
    check(status == adios2_step_status_ok);
    contender->in_step = true;
}

static void end_step(struct contender *contender)
{
    if (contender->in_step)
        call(adios2_end_step(contender->engine));
    contender->in_step = false;
}

void contender_put(struct contender *contender, uint64_t row, const void *cell)
{
    /* A deferred put saves a copy, but holds the cell until the step ends. */
    bool ends_step = (row + 1) % contender->step_rows == 0;

    if (!contender->in_step)
        begin_step(contender, adios2_step_mode_append);
    call(adios2_put(contender->engine, contender->variable, cell, ends_step ? adios2_mode_deferred : adios2_mode_sync));
    if (ends_step)
        end_step(contender);
}

void contender_get(struct contender *contender, uint64_t row, void *cell)
{
    if (row % contender->step_rows == 0) {
        end_step(contender);
        begin_step(contender, adios2_step_mode_read);
        contender->variable = adios2_inquire_variable(contender->io, "DATA");
    }
    call(adios2_set_block_selection(contender->variable, row % contender->step_rows));
    call(adios2_get(contender->engine, contender->variable, cell, adios2_mode_sync));
}

void contender_flush(struct contender *contender)
{
    end_step(contender);
}

void contender_close(struct contender *contender)
{
    end_step(contender);
    call(adios2_close(contender->engine));
    call(adios2_finalize(contender->adios));
    free(contender);
}
