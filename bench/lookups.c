/* Measures what it costs to create and to find objects in a cluster, and to remember where they are. */
#include "check.h"
#include "client/remote/locations.h"
#include "instruments.h"

#include <err.h>
#include <shore.h>

/* As the router has it by default. */
enum {
    CACHE_CAPACITY = 1 << 21
};

typedef struct {
    char text[64];
} name;

static name name_of(const char *kind, uint64_t number)
{
    name made;

    snprintf(made.text, sizeof made.text, "%s-observation-%020llu", kind, (unsigned long long)number);
    return made;
}

static json_int_t rounds_of(shore_t *store)
{
    char *text;

    check(shore_manage(store, "peers", NULL, &text, "{\"local\": true}"));
    json_auto_t *report = json_loads(text, 0, NULL);
    json_t *rounds = json_object_get(report, "rounds");
    if (!json_is_integer(rounds))
        errx(EXIT_FAILURE, "there is no count of rounds in %s", text);
    shore_free(text);
    return json_integer_value(rounds);
}

static void create(shore_t *store, uint64_t number)
{
    check(shore_put(store, &(shore_ref){name_of("present", number).text}, NULL, NULL, NULL));
}

static void find(shore_t *store, uint64_t number)
{
    check(shore_query(store, &(shore_ref){name_of("present", number).text}, NULL, NULL));
}

static void miss(shore_t *store, uint64_t number)
{
    if (shore_query(store, &(shore_ref){name_of("absent", number).text}, NULL, NULL) != SHORE_NOT_FOUND)
        errx(EXIT_FAILURE, "an absent object gave: %s", shore_error());
}

/* Prints the seconds and the rounds of messages for one call. */
static void measure(const char *what, shore_t *store, void (*call)(shore_t *, uint64_t), uint64_t count)
{
    json_int_t before = rounds_of(store);
    struct measurement measurement;

    measurement_start(&measurement);
    for (uint64_t number = 0; number < count; number++)
        call(store, number);
    measurement_stop(&measurement);
    printf("[\"%s\", %g, %g]\n", what, (measurement.end - measurement.start) / (double)count,
           (double)(rounds_of(store) - before) / (double)count);
}

static void measure_cluster(const char *owner_url, const char *home_url, uint64_t count)
{
    shore_t *owner;
    shore_t *home;

    check(shore_open(&owner, owner_url, NULL));
    check(shore_open(&home, home_url, NULL));
    measure("create", owner, create, count);
    measure("cold", home, find, count);
    measure("warm", home, find, count);
    measure("absent", home, miss, count);
    check(shore_close(home));
    check(shore_close(owner));
}

/* Prints the bytes that the cache takes, and the share of the locations that it still has. */
static void measure_cache(uint64_t count)
{
    struct measurement measurement;
    uint64_t kept = 0;

    measurement_start(&measurement);
    struct locations *locations = locations_new(CACHE_CAPACITY);
    if (!locations)
        errx(EXIT_FAILURE, "out of memory");
    for (uint64_t number = 0; number < count; number++)
        locations_keep(locations, name_of("present", number).text, NULL, "0123456789abcdef");
    for (uint64_t number = 0; number < count; number++)
        kept += *locations_find(locations, name_of("present", number).text, NULL).text != '\0';
    measurement_stop(&measurement);

    printf("[%llu, %g]\n", (unsigned long long)measurement.memory, (double)kept / (double)count);
    locations_destroy(locations);
}

int main(int argc, char **argv)
{
    if (argc == 2)
        measure_cache(parse_count(argv[1]));
    else if (argc == 4)
        measure_cluster(argv[2], argv[3], parse_count(argv[1]));
    else
        errx(2, "usage: lookups COUNT [OWNER_URL HOME_URL]");
    return EXIT_SUCCESS;
}
