/* Imports many files at once, each into its own draft. */
#include "readers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output.h"
#include "transfer/importer.h"

enum {
    PIPE_SIZE = 1 << 20,
    REDRAW_MILLISECONDS = 250,
};

struct reader {
    pid_t process;
    int relay;
    size_t part;     /* that it is reading */
    uint64_t unread; /* what is left of that file's size, as the progress bar guesses it */
};

struct collection {
    const struct parts *parts;
    struct sink *sink;
    json_t *warned; /* the warnings so far, as keys */
    size_t finished;
    uint64_t done; /* of the files' sizes */
    uint64_t total;
    uint64_t unshown; /* bytes of cells */
};

static shore_status read_part(const struct readers *readers, size_t part, FILE *relay)
{
    SHORE_AUTO_FREE char *doid = parts_doid(readers->parts, part, "");
    AUTO_SOURCE source;

    shore_status status = source_open(&source, parts_name(readers->parts, part), readers->format);
    if (status == SHORE_OK && source.format->descriptor.import_directory)
        return fail(SHORE_UNSUPPORTED, "a table cannot be appended");
    if (status == SHORE_OK)
        status = doid ? importer_run(&source, &(struct sink){.relay = relay}, doid, NULL, &(size_t){0}) : fail_memory();
    return status;
}

/* Each file goes between a notice of its number and one of its outcome. */
static _Noreturn void read_parts(const struct readers *readers, _Atomic size_t *taken, int descriptor)
{
    FILE *relay = fdopen(descriptor, "w");
    shore_status status = relay ? SHORE_OK : SHORE_NO_MEMORY;

    output_hold();
    for (size_t part; status == SHORE_OK && (part = ++*taken) <= readers->parts->last;) {
        sink_notify(relay, json_pack("{sI}", "part", (json_int_t)part));
        status = read_part(readers, part, relay);
        sink_notify(relay, json_pack("{si so sO}", "status", status, "error", error_to_json(error_message()),
                                     "warnings", output_warnings()));
        json_array_clear(output_warnings());
    }
    _exit(status != SHORE_OK);
}

static shore_status start_reader(struct readers *readers, _Atomic size_t *taken)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(errno, "cannot start a reader");
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);

    struct reader *reader = &readers->all[readers->count++];
    *reader = (struct reader){fork(), ends[0]};
    shore_status status = reader->process < 0 ? fail_errno(errno, "cannot start a reader") : SHORE_OK;
    if (reader->process == 0) {
        /* Its next write then ends it, if the command has been killed. */
        for (size_t i = 0; i < readers->count; i++)
            close(readers->all[i].relay);
        read_parts(readers, taken, ends[1]);
    }
    close(ends[1]);
    return status;
}

shore_status readers_start(struct readers *readers, size_t count)
{
    shore_status status = SHORE_OK;

    readers->all = calloc(count, sizeof *readers->all);
    _Atomic size_t *taken = mmap(NULL, sizeof *taken, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (taken == MAP_FAILED)
        return fail_memory();
    while (status == SHORE_OK && readers->count < count)
        status = readers->all ? start_reader(readers, taken) : fail_memory();
    munmap(taken, sizeof *taken);
    return status;
}

static uint64_t size_of(const struct parts *parts, size_t part)
{
    struct stat file;

    return stat(parts_name(parts, part), &file) == 0 ? (uint64_t)MAX(file.st_size, 1) : 1;
}

static void show_progress(struct collection *collection)
{
    char files[64];

    snprintf(files, sizeof files, "%zu of %zu files", collection->finished, collection->parts->last);
    output_progress(files, (double)collection->done / (double)collection->total, collection->unshown);
    collection->unshown = 0;
}

/* Files of one series tend to earn the same warnings. */
static void warn_once(const struct collection *collection, size_t part, json_t *warnings)
{
    size_t index;
    json_t *warning;

    output_set_subject(parts_name(collection->parts, part));
    json_array_foreach(warnings, index, warning) {
        if (!json_object_get(collection->warned, json_string_value(warning)))
            output_warning("%s", json_string_value(warning));
        json_object_set(collection->warned, json_string_value(warning), json_true());
    }
    output_set_subject(NULL);
}

static shore_status heed(struct collection *collection, struct reader *reader, json_t *notice)
{
    json_t *part = json_object_get(notice, "part");
    shore_status status = (shore_status)json_integer_value(json_object_get(notice, "status"));

    if (part) {
        reader->part = (size_t)json_integer_value(part);
        reader->unread = size_of(collection->parts, reader->part);
        return SHORE_OK;
    }

    warn_once(collection, reader->part, json_object_get(notice, "warnings"));
    if (status != SHORE_OK)
        return fail(status, "%s", shore_type_text(notice, "error"));
    collection->finished++;
    reader->part = 0;
    collection->done += reader->unread;
    return SHORE_OK;
}

static shore_status receive(struct collection *collection, struct reader *reader)
{
    json_auto_t *notice = NULL;
    size_t size = 0;

    shore_status status = sink_receive(reader->relay, collection->sink, &size, &notice);
    if (status == SHORE_OK && notice)
        status = heed(collection, reader, notice);
    if (status != SHORE_OK)
        return fail(status, "import %s: %s", parts_name(collection->parts, reader->part), error_message());

    uint64_t of_file = MIN(size, reader->unread / 2);
    reader->unread -= of_file;
    collection->done += of_file;
    collection->unshown += size;
    return SHORE_OK;
}

shore_status readers_collect(struct readers *readers)
{
    SHORE_AUTO_FREE struct pollfd *relays = calloc(readers->count, sizeof *relays);
    json_auto_t *warned = json_object();
    AUTO_SINK sink = {{readers->parts->store}};
    struct collection collection = {readers->parts, &sink, warned};
    shore_status status = SHORE_OK;
    size_t running = readers->count;

    if (!relays)
        return fail_memory();
    for (size_t part = 1; part <= readers->parts->last; part++)
        collection.total += size_of(readers->parts, part);
    for (size_t i = 0; i < readers->count; i++)
        relays[i] = (struct pollfd){readers->all[i].relay, POLLIN};

    while (status == SHORE_OK && collection.finished < readers->parts->last) {
        if (running == 0)
            return fail(SHORE_IO, "the readers ended early");
        if (poll(relays, readers->count, REDRAW_MILLISECONDS) < 0)
            return fail_errno(errno, "cannot wait for the readers");
        for (size_t i = 0; status == SHORE_OK && i < readers->count; i++) {
            bool has_ended = relays[i].revents == POLLHUP && readers->all[i].part == 0;
            running -= has_ended;
            if (has_ended)
                relays[i].fd = -1;
            else if (relays[i].revents)
                status = receive(&collection, &readers->all[i]);
        }
        show_progress(&collection);
    }
    return status == SHORE_OK ? sink_finish(&sink) : status;
}

void readers_stop(struct readers *readers)
{
    for (size_t i = 0; i < readers->count; i++) {
        const struct reader *reader = &readers->all[i];
        if (reader->process > 0 && kill(reader->process, SIGKILL) == 0)
            waitpid(reader->process, NULL, 0);
        close(reader->relay);
    }
    free(readers->all);
}
