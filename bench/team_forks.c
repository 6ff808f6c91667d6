/* Writers that are forks of the driver. */
#include "team.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns when every process has closed its copy of the pipe's input. */
static void pass_together(const int gate[2])
{
    close(gate[1]);
    if (read(gate[0], &(char){0}, 1) != 0)
        err(EXIT_FAILURE, "wait for the other writers");
    close(gate[0]);
}

/* Forks a process for each share of the rows. None exits before all are done, since unmapping the source would take a
 * core from those that are still being timed. */
static void start_writers(const struct team *team, struct measurement *measurements)
{
    int start[2];
    int finish[2];
    if (pipe2(start, O_CLOEXEC) != 0 || pipe2(finish, O_CLOEXEC) != 0)
        err(EXIT_FAILURE, "pipe");

    for (uint64_t writer = 0; writer < team->writers; writer++) {
        pid_t child = fork();
        if (child < 0)
            err(EXIT_FAILURE, "fork");
        if (child > 0)
            continue;

        team->prepare(team->context, writer);
        pass_together(start);
        measurement_start(&measurements[writer]);
        team->work(team->context, writer);
        measurement_stop(&measurements[writer]);
        pass_together(finish);
        exit(EXIT_SUCCESS);
    }

    warm_memory(team->directory, team->warm_size);
    pass_together(start);
    pass_together(finish);
}

/* Waits for the writers, and spans from the first open to the last close. */
static struct measurement join_writers(uint64_t writers, const struct measurement *measurements)
{
    int status;
    bool failed = false;
    while (wait(&status) > 0)
        failed |= status != 0;
    if (failed)
        errx(EXIT_FAILURE, "a writer failed");

    struct measurement all = measurements[0];
    for (uint64_t writer = 1; writer < writers; writer++) {
        all.start = MIN(all.start, measurements[writer].start);
        all.end = MAX(all.end, measurements[writer].end);
        all.memory = MAX(all.memory, measurements[writer].memory);
    }
    return all;
}

bool team_run(const struct team *team, struct measurement *all)
{
    if (mkdir(team->directory, 0777) != 0)
        err(EXIT_FAILURE, "create %s", team->directory);

    size_t shared_size = team->writers * sizeof(struct measurement);
    struct measurement *shared = mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");

    start_writers(team, shared);
    *all = join_writers(team->writers, shared);
    munmap(shared, shared_size);
    return true;
}
