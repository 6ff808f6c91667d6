/* Preloaded into a process, it fails the Nth allocation, write, sync or send, and counts the blocks that are never
 * freed. tests/faults.py steers it through the file that $SHORE_FAULTS names. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum kind {
    NONE,
    ALLOCATION,
    WRITE,
    SYNC,
    SEND
};

enum {
    SLOTS = 1 << 20,
    LEAST_DOUBLED_TOKEN = 32
};

struct control {
    _Atomic int64_t kind;
    _Atomic int64_t countdown;
    _Atomic int64_t lasting; /* all after the Nth fail too */
    _Atomic int64_t failures;
    _Atomic int64_t unfreed; /* of the blocks that were allocated while a kind was set */
};

static struct control *control;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool parsing __attribute__((tls_model("initial-exec")));
static uintptr_t blocks[SLOTS]; /* an open hash table */

__attribute__((constructor)) static void map_control(void)
{
    const char *path = getenv("SHORE_FAULTS");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *mapped = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

    control = mapped == MAP_FAILED ? NULL : mapped;
    if (file >= 0)
        close(file);
}

static bool fails(enum kind kind, int number)
{
    if (!control || control->kind != kind)
        return false;

    int64_t left = --control->countdown;
    if (left > 0 || (left < 0 && !control->lasting))
        return false;
    control->failures++;
    errno = number;
    return true;
}

/* Python is not under test, and ZeroMQ and the loader abort when they get no memory. */
static bool is_watched(void *caller)
{
    static const char *const names[] = {"shore", "libjansson", "libsqlite3", "libzstd", "liblz4", "libc.so"};
    struct dl_find_object found;

    if (!control || control->kind == NONE || _dl_find_object(caller, &found) != 0)
        return false;

    const char *name = *found.dlfo_link_map->l_name ? found.dlfo_link_map->l_name : program_invocation_short_name;
    bool watched = false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        watched |= strstr(name, names[i]) != NULL;
    return watched;
}

static size_t find_slot(uintptr_t block)
{
    size_t slot = block / 16 % SLOTS;

    while (blocks[slot] && blocks[slot] != block)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void *remember(void *block, bool watched)
{
    if (!block || !watched)
        return block;
    pthread_mutex_lock(&mutex);
    blocks[find_slot((uintptr_t)block)] = (uintptr_t)block;
    control->unfreed++;
    pthread_mutex_unlock(&mutex);
    return block;
}

/* The entries after it are entered again, so that none lies beyond a gap. */
static bool forget(void *block)
{
    if (!block || !control || control->unfreed == 0)
        return false;

    pthread_mutex_lock(&mutex);
    size_t slot = find_slot((uintptr_t)block);
    bool known = blocks[slot];
    control->unfreed -= known;
    for (blocks[slot] = 0; known && blocks[slot = (slot + 1) % SLOTS];) {
        uintptr_t later = blocks[slot];
        blocks[slot] = 0;
        blocks[find_slot(later)] = later;
    }
    pthread_mutex_unlock(&mutex);
    return known;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier): libc's own names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

#define ALLOCATE(call)                                      \
    bool watched = is_watched(__builtin_return_address(0)); \
    return watched && fails(ALLOCATION, ENOMEM) ? NULL : remember(call, watched)

/* Jansson 2.14 drops a character, or crashes, if it cannot double the room for a token. */
json_t *json_loadb(const char *text, size_t size, size_t flags, json_error_t *error)
{
    __typeof__(json_loadb) *load = (__typeof__(json_loadb) *)dlsym(RTLD_NEXT, "json_loadb");

    parsing = true;
    json_t *value = load(text, size, flags, error);
    parsing = false;
    return value;
}

json_t *json_loads(const char *text, size_t flags, json_error_t *error)
{
    return json_loadb(text, text ? strlen(text) : 0, flags, error);
}

void *malloc(size_t size)
{
    if (parsing && size >= LEAST_DOUBLED_TOKEN && (size & (size - 1)) == 0)
        return __libc_malloc(size);
    ALLOCATE(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    ALLOCATE(__libc_calloc(count, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    ALLOCATE(__libc_memalign(alignment, size));
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    bool watched = is_watched(__builtin_return_address(0));

    *block = watched && fails(ALLOCATION, ENOMEM) ? NULL : remember(__libc_memalign(alignment, size), watched);
    return *block ? 0 : ENOMEM;
}

void *realloc(void *block, size_t size)
{
    bool watched = is_watched(__builtin_return_address(0));

    if (watched && size > 0 && fails(ALLOCATION, ENOMEM))
        return NULL;
    watched |= forget(block);
    return remember(__libc_realloc(block, size), watched);
}

void free(void *block)
{
    forget(block);
    __libc_free(block);
}

/* Half of it is written first, as when a disk fills. */
ssize_t pwrite64(int file, const void *data, size_t size, off64_t offset)
{
    if (!fails(WRITE, EIO))
        return syscall(SYS_pwrite64, file, data, size, offset);
    syscall(SYS_pwrite64, file, data, size / 2, offset);
    errno = offset % 3 ? EIO : ENOSPC;
    return -1;
}

int fallocate64(int file, int mode, off64_t offset, off64_t size)
{
    return fails(WRITE, ENOSPC) ? -1 : (int)syscall(SYS_fallocate, file, mode, offset, size);
}

int ftruncate64(int file, off64_t size)
{
    return fails(WRITE, EIO) ? -1 : (int)syscall(SYS_ftruncate, file, size);
}

/* No power is lost here, so the disk is spared the work. */
int fsync(int file)
{
    (void)file;
    return fails(SYNC, EIO) ? -1 : 0;
}

int fdatasync(int file)
{
    return fsync(file);
}

/* The connection breaks. */
ssize_t send(int socket, const void *data, size_t size, int flags)
{
    if (fails(SEND, EPIPE))
        shutdown(socket, SHUT_RDWR);
    return sendto(socket, data, size, flags | MSG_NOSIGNAL, NULL, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier) */
