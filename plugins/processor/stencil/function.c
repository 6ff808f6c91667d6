/* Finds a user's function in the configured directories, and keeps the workers that run it. */
#include "function.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "signature.h"

enum {
    LONGEST_NAME = 200,
    MOST_WORKERS = 1024,
    NUMBER_SIZE = 16
};

static shore_status blame(const struct function *function, shore_status status)
{
    const shore_host *host = function->settings->host;

    return status == SHORE_OK ? SHORE_OK : host->fail(status, "the function \"%s\": %s", function->name, host->error());
}

static shore_status receive(const struct function *function, struct worker *worker, void *message, size_t size)
{
    const shore_host *host = function->settings->host;
    double deadline = MIN(shore_seconds(host->deadline()), host->now() + (double)function->settings->seconds);

    return child_receive(&worker->child, message, size, deadline);
}

/* `refusal` is the status if the worker tells of a failure. */
static shore_status receive_answer(const struct function *function, struct worker *worker, shore_status refusal)
{
    const shore_host *host = function->settings->host;
    struct answer answer;

    shore_status status = receive(function, worker, &answer, sizeof answer);
    if (status == SHORE_OK && *answer.message)
        return host->fail(refusal, "%.*s", MESSAGE_SIZE, answer.message);
    return status == SHORE_OK && answer.faults ? signature_explain(host, &function->signature, answer.faults) : status;
}

/* What is preloaded into this process is meant for it alone. */
static char **copy_environment(void)
{
    static const char preload[] = "LD_PRELOAD=";
    size_t count = 0;

    while (environ && environ[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0, kept = 0; copy && i < count; i++) {
        if (strncmp(environ[i], preload, strlen(preload)) != 0)
            copy[kept++] = environ[i];
    }
    return copy;
}

static const char *name_program(const struct function *function)
{
    if (function->is_python)
        return "stencil_worker.py";
    return function->device < 0 ? "stencil-worker" : "stencil-opencl-worker";
}

/* Python is to write no bytecode beside the function, and to keep nothing that it prints in a buffer. */
static shore_status launch(struct function *function, char **environment, struct worker *worker)
{
    char program[PATH_MAX];
    char parent[NUMBER_SIZE];
    char device[NUMBER_SIZE];
    char *built[] = {program, parent, function->file, function->device < 0 ? NULL : device, NULL};
    char *python[] = {(char *)function->settings->python, "-Bu", program, parent, function->file, NULL};

    child_locate(name_program(function), program);
    snprintf(parent, sizeof parent, "%d", (int)getpid());
    snprintf(device, sizeof device, "%d", function->device);
    return child_start(
        &worker->child, function->settings->host,
        &(struct launch){"its process", function->is_python ? python : built, environment, function->tables_file});
}

static bool is_unchanged(const struct function *function)
{
    const struct stat *before = &function->found;
    struct stat now;

    return stat(function->file, &now) == 0 && now.st_ino == before->st_ino &&
           memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) == 0;
}

/* The first worker's signature is the function's. */
static shore_status greet(struct function *function, struct worker *worker)
{
    const shore_host *host = function->settings->host;
    shore_stencil_signature signature;

    shore_status status = receive_answer(function, worker, SHORE_BAD_CONFIG);
    if (status == SHORE_OK)
        status = receive(function, worker, &signature, sizeof signature);
    if (status != SHORE_OK)
        return status;

    if (!function->signature.abi) {
        function->signature = signature;
        return signature_check(host, &signature);
    }
    if (!is_unchanged(function) || memcmp(&signature, &function->signature, sizeof signature) != 0)
        return host->fail(SHORE_CHANGED, "it was replaced meanwhile");
    return SHORE_OK;
}

static void end_worker(struct function *function, struct worker *worker)
{
    child_end(&worker->child, 0);
    free(worker);
    function->settings->workers--;
}

/* *worker is set whenever there is one to end. */
static shore_status start_worker(struct function *function, struct worker **worker)
{
    struct settings *settings = function->settings;
    SHORE_AUTO_FREE char **environment = copy_environment();

    if (settings->workers >= MOST_WORKERS)
        return settings->host->fail(SHORE_TOO_LARGE, "the store runs %d workers already", MOST_WORKERS);
    if (!environment || !(*worker = calloc(1, sizeof **worker)))
        return settings->host->fail(SHORE_NO_MEMORY, "out of memory");

    settings->workers++;
    shore_status status = launch(function, environment, *worker);
    return status == SHORE_OK ? greet(function, *worker) : status;
}

/* A device is parallel by itself, so threads take turns with one worker. Its holder's waits have deadlines. */
static struct worker *take_idle(struct function *function)
{
    SHORE_LOCKED(&function->mutex);

    while (function->device >= 0 && function->taken > 0)
        pthread_cond_wait(&function->returned, &function->mutex);

    struct worker *worker = function->idle;
    function->idle = worker ? worker->next : NULL;
    function->taken++;
    return worker;
}

shore_status function_take(struct function *function, struct worker **worker)
{
    *worker = take_idle(function);

    shore_status status = *worker ? SHORE_OK : start_worker(function, worker);
    if (status != SHORE_OK)
        function_give_back(function, *worker, status);
    return blame(function, status);
}

shore_status function_call(const struct function *function, struct worker *worker, struct request *request)
{
    request->area_size = (int64_t)worker->child.area_size;
    child_send(&worker->child, request, sizeof *request);
    return blame(function, receive_answer(function, worker, SHORE_INVALID));
}

void function_give_back(struct function *function, struct worker *worker, shore_status status)
{
    if (worker && status != SHORE_OK)
        end_worker(function, worker);

    SHORE_LOCKED(&function->mutex);
    if (status == SHORE_OK) {
        worker->next = function->idle;
        function->idle = worker;
    }
    function->taken--;
    pthread_cond_signal(&function->returned);
}

static void close_function(void *thing)
{
    struct function *function = thing;

    while (function->idle) {
        struct worker *worker = function->idle;
        function->idle = worker->next;
        end_worker(function, worker);
    }
    close(function->tables_file);
}

static bool exists(struct function *function, const char *directory, const char *suffix)
{
    int length = snprintf(function->file, sizeof function->file, "%s/%s%s", directory, function->name, suffix);

    return length < PATH_MAX && stat(function->file, &function->found) == 0 && S_ISREG(function->found.st_mode);
}

static shore_status find_file(struct function *function)
{
    const shore_host *host = function->settings->host;
    size_t index;
    json_t *directory;

    if (json_array_size(function->settings->path) == 0)
        return host->fail(SHORE_UNSUPPORTED, "the store runs no functions, since its configuration names no directory "
                                             "in \"processors.stencil.path\"");
    json_array_foreach(function->settings->path, index, directory) {
        function->is_python = !exists(function, json_string_value(directory), ".so");
        if (!function->is_python || exists(function, json_string_value(directory), ".py"))
            return SHORE_OK;
    }
    return host->fail(SHORE_UNSUPPORTED, "no directory in \"processors.stencil.path\" has %s.so or %s.py",
                      function->name, function->name);
}

static shore_status read_step(struct function *function, json_t *step)
{
    const shore_host *host = function->settings->host;
    size_t length = json_string_length(json_object_get(step, "function"));
    json_t *device = json_object_get(step, "device");

    function->name = json_string_value(json_object_get(step, "function"));
    if (length == 0 || strcspn(function->name, "/") != length)
        return host->fail(SHORE_INVALID, "it needs a \"function\": the name of a file, with no directory or suffix");
    if (length > LONGEST_NAME)
        return host->fail(SHORE_TOO_LARGE, "the name of a function has at most %d bytes", LONGEST_NAME);
    if (device && (!json_is_integer(device) || json_integer_value(device) < 0 || json_integer_value(device) > INT_MAX))
        return host->fail(SHORE_INVALID, "\"device\" must be the number of an OpenCL device, such as 0");
    function->device = device ? (int)json_integer_value(device) : -1;

    shore_status status = find_file(function);
    if (status == SHORE_OK && device && function->is_python)
        return host->fail(SHORE_INVALID, "the function \"%s\" is in Python, and so takes no \"device\"",
                          function->name);
    return status;
}

shore_status function_open(struct settings *settings, shore_task *task, json_t *step, struct function **function)
{
    struct function *own = *function = task->host->allocate(task->arena, sizeof **function);
    struct worker *worker;

    if (!own)
        return SHORE_NO_MEMORY;
    *own = (struct function){settings, .mutex = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER};
    shore_status status = read_step(own, step);
    if (status != SHORE_OK)
        return status;

    own->tables_file = memfd_create("shore-tables", MFD_CLOEXEC);
    if (own->tables_file < 0)
        return task->host->fail_errno(errno, "cannot make shared memory");
    status = task->host->defer(task->arena, close_function, own);
    if (status == SHORE_OK)
        status = function_take(own, &worker);
    if (status == SHORE_OK)
        function_give_back(own, worker, SHORE_OK);
    return status;
}
