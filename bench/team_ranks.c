/* Writers that are the ranks of an MPI job on one host. */
#include "team.h"

#include <err.h>
#include <mpi.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAP_US = 200
};

/* MPI's own barrier spins, and would take a core from those that are still being timed. */
static void await_all(void)
{
    MPI_Request barrier;
    int passed = 0;

    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    while (MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE) == MPI_SUCCESS && !passed)
        usleep(NAP_US);
}

bool team_run(const struct team *team, struct measurement *all)
{
    struct measurement own;
    int rank;
    int ranks;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if ((uint64_t)ranks != team->writers)
        errx(EXIT_FAILURE, "--writers must be the number of ranks");
    if (rank == 0 && mkdir(team->directory, 0777) != 0)
        err(EXIT_FAILURE, "create %s", team->directory);
    if (rank == 0)
        warm_memory(team->directory, team->warm_size);

    team->prepare(team->context, (uint64_t)rank);
    await_all();
    measurement_start(&own);
    team->work(team->context, (uint64_t)rank);
    measurement_stop(&own);
    await_all();

    *all = own;
    MPI_Reduce(&own.start, &all->start, 1, MPI_DOUBLE, MPI_MIN, 0, MPI_COMM_WORLD);
    MPI_Reduce(&own.end, &all->end, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return rank == 0;
}
