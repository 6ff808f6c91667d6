/* The plugin ABI: what every plugin exports, and what the core offers it.
 *
 * A plugin is a shared object named KIND_NAME.so that exports one descriptor, `shore_plugin_descriptor`. The header of
 * its kind (<shore/stage.h>, <shore/backend.h> and so on) defines the descriptor, which begins with a shore_plugin.
 * Descriptors and the host table only ever grow at the end; the core treats callbacks past a descriptor's `size` as
 * absent. The headers in shore/builtin are not installed: they are for the plugins that ship, and may change at any
 * time.
 *
 * A callback that fails returns what host->fail returns. It never exits, and never writes to standard output.
 */
#ifndef SHORE_PLUGIN_H
#define SHORE_PLUGIN_H

#include <jansson.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <shore/types.h>

#define SHORE_PLUGIN_ABI 1

#define SHORE_EXPORT __attribute__((visibility("default")))
#define SHORE_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
#define SHORE_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SHORE_KIB(count) ((uint64_t)(count) << 10)
#define SHORE_MIB(count) ((uint64_t)(count) << 20)

/* C++ has no such qualifier, and must leave those fields alone. */
#ifdef __cplusplus
#define SHORE_ATOMIC
#else
#define SHORE_ATOMIC _Atomic
#endif

/* Declares a pointer that is freed when it goes out of scope. */
#define SHORE_AUTO_FREE __attribute__((cleanup(shore_free_pointee)))

static inline void shore_free_pointee(void *pointer)
{
    free(*(void **)pointer);
}

/* Holds a mutex to the end of the scope. */
#define SHORE_LOCKED(mutex)                                                          \
    __attribute__((cleanup(shore_unlock), unused)) pthread_mutex_t *held_ = (mutex); \
    pthread_mutex_lock(held_)

static inline void shore_unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

static inline double shore_seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline struct timespec shore_timespec(double seconds)
{
    return (struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
}

/* The datatype with this name, or 0. */
static inline shore_datatype shore_datatype_named(const char *name)
{
    for (int datatype = SHORE_BOOL; name && datatype <= SHORE_BYTES; datatype++) {
        if (strcmp(name, shore_datatype_name((shore_datatype)datatype)) == 0)
            return (shore_datatype)datatype;
    }
    return (shore_datatype)0;
}

typedef struct {
    const void *data;
    size_t size;
} shore_bytes;

typedef enum {
    SHORE_LOG_ERROR,
    SHORE_LOG_WARNING,
    SHORE_LOG_INFO,
    SHORE_LOG_DEBUG,
} shore_log_level;

typedef enum {
    SHORE_THREADS_PARALLEL,   /* any callbacks at once */
    SHORE_THREADS_INSTANCE,   /* one callback at a time in each instance */
    SHORE_THREADS_SERIALIZED, /* one callback at a time in the process, for a library that is not thread-safe */
} shore_thread_model;

/* Memory that is freed all at once, when the task or the step that owns it ends. One thread uses it at a time. */
typedef struct shore_arena {
    struct shore_arena_block *blocks;
    struct shore_arena_duty *duties;
} shore_arena;

/* The core's services. The table outlives every instance that is given it, and any thread may use it. */
typedef struct shore_host shore_host;
struct shore_host {
    size_t size;
    const char *store;    /* the absolute path of the store's directory; NULL on the side of a client */
    const char *location; /* the URL by which others reach the store: that path, or where its daemon listens */
    const char *boot;     /* an id that changes when the host starts again; NULL where no store is open */
    bool store_is_new;    /* nothing was ever stored there, so a missing catalogue is no loss */

    void (*log)(const shore_host *host, shore_log_level level, const char *format, ...) SHORE_PRINTF(3);

    /* Sets this thread's error message and returns `status`. An argument may be the present message. */
    shore_status (*fail)(shore_status status, const char *format, ...) SHORE_PRINTF(2);
    /* The same for a system call: adds the text of `number`, an errno, and returns the status that fits it. */
    shore_status (*fail_errno)(int number, const char *format, ...) SHORE_PRINTF(2);
    /* This thread's error message. */
    const char *(*error)(void);

    /* Seconds on CLOCK_MONOTONIC. */
    double (*now)(void);
    /* The time on CLOCK_MONOTONIC at which a wait that begins now, for this thread's task, must give up. */
    struct timespec (*deadline)(void);

    /* Zeroed memory from an arena. These three set the error message when they return NULL. */
    void *(*allocate)(shore_arena *arena, size_t size);
    void *(*duplicate)(shore_arena *arena, const void *data, size_t size);
    /* Returns an array that starts with the `count` items of `array`, which was made by this function alone, and has
     * room for one more. */
    void *(*grow)(shore_arena *arena, void *array, size_t count, size_t item_size);
    /* Frees all of an arena's memory, and leaves it empty. */
    void (*clear)(shore_arena *arena);

    /* A message or a path as a new JSON string, with `?` for the bytes beyond ASCII if it is not UTF-8. */
    json_t *(*text_to_json)(const char *text);

    /* Starts a thread that takes none of the application's signals. */
    shore_status (*start_thread)(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
    /* Sets the seconds from which `deadline` counts, for a thread that runs no task. */
    void (*set_timeout)(double seconds);

    /* Has release(thing) called when the arena is cleared, the latest first; or at once, if this fails. */
    shore_status (*defer)(shore_arena *arena, void (*release)(void *thing), void *thing);
    /* Takes over a value, and gives it the life of the arena. NULL, with the error message set, if that was NULL or
     * memory ran out. */
    json_t *(*keep)(shore_arena *arena, json_t *value);
};

/* SHORE_BAD_CONFIG if a plugin's configuration has a key that is not in the list, which ends with NULL. */
static inline shore_status shore_check_keys(const shore_host *host, json_t *config, const char *const *known)
{
    const char *key;
    json_t *value;

    json_object_foreach(config, key, value) {
        const char *const *name = known;
        while (*name && strcmp(*name, key) != 0)
            name++;
        if (!*name)
            return host->fail(SHORE_BAD_CONFIG, "unknown key \"%s\"", key);
    }
    return SHORE_OK;
}

typedef struct {
    size_t size;      /* of the whole descriptor */
    uint32_t abi;     /* SHORE_PLUGIN_ABI */
    const char *kind; /* such as "stage" or "backend" */
    const char *name;
    shore_thread_model threads;

    /* Both optional; without `open`, the instance that callbacks receive is the host table. `config` is an object that
     * stays valid until close. A failure to accept it names the key; the core adds the file. */
    shore_status (*open)(const shore_host *host, json_t *config, void **instance);
    void (*close)(void *instance);

    void *reserved[4]; /* NULL. This struct starts every descriptor, and so cannot grow */
} shore_plugin;

/* The first fields of a descriptor: `.plugin = {SHORE_PLUGIN(backend, "native"), .open = ...}`. */
#define SHORE_PLUGIN(KIND, NAME) .size = sizeof(shore_##KIND), .abi = SHORE_PLUGIN_ABI, .kind = #KIND, .name = (NAME)

#endif
