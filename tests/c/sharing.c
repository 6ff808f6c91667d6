/* One handle serves threads with no interpreter lock between them, and both sides of a fork. */
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

enum {
    WORKERS = 6,
    TURNS = 200,
    PAUSE_US = 1000,
};

/* cmocka can fail a test only from its own thread, so workers report in `succeeded`. */
struct worker {
    shore_t *store;
    int number;
    bool succeeded;
};

static shore_status put_value(shore_t *store, const char *column, uint64_t row, int64_t value, bool buffered)
{
    shore_cells cells = {.datatype = SHORE_INT64, .data = &value, .size = sizeof value};

    return shore_put(store, &(shore_ref){"table", column, row, 1}, &cells, NULL,
                     buffered ? "{\"ack\": \"buffered\"}" : NULL);
}

static shore_status get_value(shore_t *store, const char *column, uint64_t row, int64_t *value)
{
    return shore_get(store, &(shore_ref){"table", column, row, 1}, &(shore_cells){.data = value, .capacity = 8}, NULL);
}

/* Appends to a shared log, reads back a row of its own, and fails in a way of its own. */
static bool take_turn(const struct worker *worker, int turn)
{
    const int64_t tag = worker->number * TURNS + turn;
    int64_t value = -1;
    char absent[32];

    snprintf(absent, sizeof absent, "absent %d", worker->number);
    return put_value(worker->store, "LOG", SHORE_APPEND, tag, turn % 7 != 0) == SHORE_OK &&
           put_value(worker->store, "LATEST", worker->number, tag, turn % 2 != 0) == SHORE_OK &&
           get_value(worker->store, "LATEST", worker->number, &value) == SHORE_OK && value == tag &&
           get_value(worker->store, absent, 0, &value) == SHORE_NOT_FOUND && strstr(shore_error(), absent);
}

static void *work(void *argument)
{
    struct worker *worker = argument;

    for (int turn = 0; turn < TURNS; turn++) {
        if (!take_turn(worker, turn)) {
            fprintf(stderr, "worker %d, turn %d: %s\n", worker->number, turn, shore_error());
            return NULL;
        }
    }
    worker->succeeded = true;
    return NULL;
}

static void assert_every_turn_logged_once_in_order(shore_t *store)
{
    int64_t log[WORKERS * TURNS];
    int turns[WORKERS] = {0};
    shore_cells cells = {.data = log, .capacity = sizeof log};

    assert_ok(shore_get(store, &(shore_ref){"table", "LOG", 0, SHORE_ALL_ROWS}, &cells, NULL));
    assert_int_equal(cells.rows, WORKERS * TURNS);
    for (size_t row = 0; row < cells.rows; row++) {
        assert_in_range(log[row], 0, WORKERS * TURNS - 1);
        assert_int_equal(log[row] % TURNS, turns[log[row] / TURNS]++);
    }
}

static size_t count_running_threads(void)
{
    glob_t threads;
    size_t count = 0;

    assert_int_equal(glob("/proc/self/task/*/stat", 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE *file = fopen(threads.gl_pathv[i], "re");
        char state = 'S';

        count += file && fscanf(file, "%*s %*s %c", &state) == 1 && state != 'S';
        if (file)
            fclose(file);
    }
    globfree(&threads);
    return count;
}

/* AddressSanitizer does not hold its locks across a fork, so a thread that is just starting would hang the child. */
static pid_t fork_when_quiet(void)
{
    while (count_running_threads() > 1)
        usleep(PAUSE_US);
    return fork();
}

static void assert_child_succeeds(pid_t child)
{
    int status;

    assert_true(child > 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void threads_share_a_handle(void **state)
{
    struct worker workers[WORKERS];
    pthread_t threads[WORKERS];

    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (struct worker){*state, i};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);

    for (int i = 0; i < WORKERS; i++)
        assert_true(workers[i].succeeded);
    assert_every_turn_logged_once_in_order(*state);
}

static void children_and_parent_share_a_handle(void **state)
{
    pid_t children[WORKERS - 1];
    struct worker parent = {*state, WORKERS - 1};

    for (int i = 0; i < WORKERS - 1; i++) {
        children[i] = fork_when_quiet();
        if (children[i] == 0) {
            struct worker child = {*state, i};

            work(&child);
            _exit(child.succeeded && shore_close(*state) == SHORE_OK ? EXIT_SUCCESS : EXIT_FAILURE);
        }
    }
    work(&parent);

    for (int i = 0; i < WORKERS - 1; i++)
        assert_child_succeeds(children[i]);
    assert_true(parent.succeeded);
    assert_every_turn_logged_once_in_order(*state);
}

/* Python ignores SIGXFSZ, whose default action would end a C program instead of letting the put fail. */
static bool puts_fail_under_a_file_size_limit(shore_t *store)
{
    static int64_t values[1 << 16];
    shore_cells cells = {.datatype = SHORE_INT64, .data = values, .size = sizeof values};
    const shore_ref at = {"table", "BIG", 0, sizeof values / sizeof values[0]};

    signal(SIGXFSZ, SIG_DFL);
    return setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, 1}) == 0 &&
           shore_put(store, &at, &cells, NULL, NULL) == SHORE_NO_SPACE &&
           put_value(store, "SMALL", 0, 1, false) == SHORE_NO_SPACE;
}

static void a_file_size_limit_is_an_error_and_not_a_signal(void **state)
{
    pid_t child = fork_when_quiet();

    if (child == 0)
        _exit(puts_fail_under_a_file_size_limit(*state) ? EXIT_SUCCESS : EXIT_FAILURE);
    assert_child_succeeds(child);
}

int run_sharing_tests(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(threads_share_a_handle),
        STORE_TEST(children_and_parent_share_a_handle),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

int run_limit_tests(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_file_size_limit_is_an_error_and_not_a_signal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
