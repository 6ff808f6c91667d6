/* The few segments that are kept open for reading. */
#include "open_files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void open_files_init(struct open_files *files, const struct directory *directory)
{
    *files = (struct open_files){.directory = directory, .mutex = PTHREAD_MUTEX_INITIALIZER};
}

void open_files_close(struct open_files *files)
{
    for (size_t i = 0; i < OPEN_FILES; i++) {
        if (files->places[i].writer)
            close(files->places[i].file);
    }
}

/* If every place is in use, the descriptor gets none, and is closed on its return. */
static int find_or_open(struct open_files *files, const shore_locator *locator)
{
    struct open_file *oldest = NULL;

    for (struct open_file *place = files->places; place < files->places + OPEN_FILES; place++) {
        if (place->writer == locator->writer && place->number == locator->file) {
            place->users++;
            place->last_use = ++files->clock;
            return place->file;
        }
        if (place->users == 0 && (!oldest || place->last_use < oldest->last_use))
            oldest = place;
    }

    int file = openat(files->directory->file, name_cells(files->directory, locator).text, O_RDONLY | O_CLOEXEC);
    if (file < 0 || !oldest)
        return file;
    if (oldest->writer)
        close(oldest->file);
    *oldest = (struct open_file){locator->writer, locator->file, file, 1, ++files->clock};
    return file;
}

int open_files_borrow(struct open_files *files, const shore_locator *locator)
{
    pthread_mutex_lock(&files->mutex);
    int file = find_or_open(files, locator);
    int number = errno;
    pthread_mutex_unlock(&files->mutex);
    errno = number;
    return file;
}

void open_files_return(struct open_files *files, int file)
{
    struct open_file *place = files->places;

    pthread_mutex_lock(&files->mutex);
    while (place < files->places + OPEN_FILES && (!place->writer || place->file != file))
        place++;
    if (place < files->places + OPEN_FILES)
        place->users--;
    else
        close(file);
    pthread_mutex_unlock(&files->mutex);
}
