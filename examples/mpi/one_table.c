/* All ranks of an MPI job write one table, with no collective call for it and no file to agree on.
 *
 * usage: one_table STORE
 *
 * SHORE neither starts nor ends MPI, so the store may be opened before the one and closed after the other.
 */
#include <mpi.h>
#include <shore.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 25,
    CHANNELS = 4096
};

/* Row `row` holds row * CHANNELS, and so on upwards. */
static shore_status put_row(shore_t *store, uint64_t row, int rank)
{
    static float spectrum[CHANNELS];
    shore_cells spectra = {
        .datatype = SHORE_FLOAT32, .ndim = 1, .shape = {CHANNELS}, .data = spectrum, .size = sizeof spectrum};
    shore_cells ranks = {.datatype = SHORE_INT32, .data = &rank, .size = sizeof rank};

    for (uint64_t channel = 0; channel < CHANNELS; channel++)
        spectrum[channel] = (float)(row * CHANNELS + channel);

    shore_status status = shore_put(store, &(shore_ref){"run", "SPECTRUM", row, 1}, &spectra, NULL, NULL);
    return status == SHORE_OK ? shore_put(store, &(shore_ref){"run", "RANK", row, 1}, &ranks, NULL, NULL) : status;
}

int main(int count, char **arguments)
{
    shore_t *store;
    int rank;
    int ranks;

    shore_status status =
        shore_open(&store, count > 1 ? arguments[1] : NULL, "{\"backend\": \"hdf5\", \"ack\": \"buffered\"}");
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    for (uint64_t step = 0; status == SHORE_OK && step < STEPS; step++)
        status = put_row(store, step * (uint64_t)ranks + (uint64_t)rank, rank);
    if (status == SHORE_OK)
        status = shore_flush(store, NULL);
    if (status != SHORE_OK) {
        fprintf(stderr, "rank %d: %s\n", rank, shore_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

    MPI_Finalize();
    return shore_close(store) == SHORE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
