/* A file that is to be read, with the format that its content calls for. */
#include "source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "client/files.h"
#include "files/temporary.h"
#include "output.h"
#include "signals.h"

enum {
    SPOOL_BUFFER_SIZE = 64 << 10
};

static bool is_gzipped(int descriptor)
{
    char start[2];

    return pread(descriptor, start, sizeof start, 0) == sizeof start && memcmp(start, "\x1F\x8B", sizeof start) == 0;
}

/* zlib passes on unchanged what is not compressed. */
static shore_status copy_to_end(gzFile from, int to)
{
    char buffer[SPOOL_BUFFER_SIZE];
    int size;
    int error;

    while ((size = gzread(from, buffer, sizeof buffer)) > 0) {
        if (!files_write_all(to, buffer, (size_t)size))
            return fail_errno(errno, "cannot hold it in %s ($TMPDIR)", temporary_directory());
    }

    gzerror(from, &error);
    if (error == Z_ERRNO)
        return fail_errno(errno, "cannot read it");
    if (error != Z_OK)
        return fail(SHORE_DAMAGED, "its gzip stream is %s", error == Z_BUF_ERROR ? "truncated" : "damaged");
    return SHORE_OK;
}

/* Formats seek, and a stream that breaks off must not have put anything, so it goes to an unnamed file first. */
static shore_status spool(struct source *source)
{
    int copy = -1;

    shore_status status = temporary_file(&copy);
    if (status != SHORE_OK)
        return status;

    gzFile stream = gzdopen(source->file.descriptor, "rb");
    status = stream ? copy_to_end(stream, copy) : fail_memory();
    if (stream)
        gzclose(stream);
    else
        close(source->file.descriptor);
    source->file.descriptor = copy;
    return status;
}

static shore_status open_file(struct source *source, const char *path)
{
    bool standard = strcmp(path, "-") == 0;
    struct stat file;

    source->name = standard ? "standard input" : path;
    source->file = (shore_file){path, standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC)};
    if (source->file.descriptor < 0 || fstat(source->file.descriptor, &file) != 0)
        return fail_errno(errno, "cannot open it");
    if (S_ISDIR(file.st_mode))
        return standard ? fail(SHORE_INVALID, "it is a directory") : SHORE_OK;
    if (isatty(source->file.descriptor))
        return fail(SHORE_INVALID, "it is a terminal; name a file, or pipe one in");

    bool is_stream = S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) ||
                     lseek(source->file.descriptor, 0, SEEK_CUR) > 0 || is_gzipped(source->file.descriptor);
    shore_status status = is_stream ? spool(source) : SHORE_OK;
    if (standard || is_stream) {
        snprintf(source->descriptor_path, sizeof source->descriptor_path, "/proc/self/fd/%d", source->file.descriptor);
        source->file.path = source->descriptor_path;
    }
    return status;
}

shore_status source_open(struct source *source, const char *path, const char *format_name)
{
    *source = (struct source){0};

    shore_status status = open_file(source, path);
    signals_blame_crash_on(source->name);
    if (status == SHORE_OK)
        status = formats_open(&source->formats);
    if (status == SHORE_OK)
        status = formats_pick_reader(&source->formats, format_name, &source->file, &source->format);
    output_set_subject(source->name);
    return status;
}

void source_close(struct source *source)
{
    signals_blame_crash_on(NULL);
    formats_close(&source->formats);
    if (source->file.descriptor >= 0)
        close(source->file.descriptor);
}
