/* A program that calls all of shore.h, and has the example plugins at work. It prints nothing unless it fails. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <shore.h>

#define EXPECT(condition) expect(condition, #condition)

static const float values[3][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}};

static void expect(int holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "not so: %s\n%s\n", condition, shore_error());
        exit(EXIT_FAILURE);
    }
}

static void put_and_get_numbers(shore_t *store)
{
    const shore_ref all = {"obs", "DATA", 0, SHORE_ALL_ROWS};
    const shore_cells cells = {SHORE_FLOAT32, 1, {4}, .data = (void *)values, .size = sizeof values};
    float pair[2];
    shore_cells small = {.data = pair, .capacity = sizeof pair};
    shore_cells clipped = {0};
    uint64_t first = 1;

    EXPECT(shore_put(store, &(shore_ref){"obs", "DATA", SHORE_APPEND, 3}, &cells, &first, "{\"backend\": \"mine\"}") ==
           SHORE_OK);
    EXPECT(first == 0 && strstr(shore_reply(), "\"task_id\""));
    EXPECT(shore_put(store, &(shore_ref){"obs", "DATA", 3, 3}, &cells, NULL, "{\"ack\": \"buffered\"}") == SHORE_OK);
    EXPECT(shore_flush(store, "{\"ack\": \"durable\"}") == SHORE_OK);

    EXPECT(shore_get(store, &all, &small, NULL) == SHORE_TOO_SMALL && small.size == 2 * sizeof values);
    EXPECT(shore_get(store, &(shore_ref){"obs", "DATA", 4, 1}, &small, "{\"slice\": [[1, 4, 2]]}") == SHORE_OK);
    EXPECT(small.datatype == SHORE_FLOAT32 && small.ndim == 1 && small.shape[0] == 2 && pair[0] == 6 && pair[1] == 8);
    EXPECT(shore_get(store, &all, &clipped, "{\"process\": [{\"op\": \"clip\", \"max\": 7}]}") == SHORE_OK);
    EXPECT(clipped.rows == 6 && ((float *)clipped.data)[5] == 6 && ((float *)clipped.data)[23] == 7);
    shore_free(clipped.data);
}

static void put_and_get_strings(shore_t *store)
{
    const shore_ref at = {"obs/sub", "NAME", 0, 2};
    const shore_cells cells = {SHORE_STRING, .data = "VegaM87", .size = 7, .offsets = (uint64_t[]){0, 4, 7}};
    shore_cells back = {0};

    EXPECT(shore_put(store, &at, &cells, NULL, NULL) == SHORE_OK && shore_get(store, &at, &back, NULL) == SHORE_OK);
    EXPECT(back.size == 7 && memcmp(back.data, "VegaM87", 7) == 0 && back.offsets[1] == 4);
    shore_free(back.data);
    shore_free(back.offsets);
}

static void rearrange(shore_t *store)
{
    char *text = NULL;

    EXPECT(shore_manage(store, "snapshot", NULL, NULL, "{\"name\": \"before\"}") == SHORE_OK);
    EXPECT(shore_copy(store, &(shore_ref){"obs"}, &(shore_ref){"copy"}, NULL) == SHORE_OK);
    EXPECT(shore_move(store, &(shore_ref){"copy"}, &(shore_ref){"obs"}, NULL) == SHORE_EXISTS);
    EXPECT(shore_move(store, &(shore_ref){"copy"}, &(shore_ref){"kept"}, NULL) == SHORE_OK);
    EXPECT(shore_delete(store, &(shore_ref){"obs"}, NULL) == SHORE_OK);
    EXPECT(shore_query(store, &(shore_ref){"obs"}, NULL, NULL) == SHORE_NOT_FOUND && strstr(shore_error(), "obs"));

    EXPECT(shore_query(store, &(shore_ref){"obs", "DATA"}, &text, "{\"as_of\": \"before\"}") == SHORE_OK);
    EXPECT(strstr(text, "\"float32\"") && strstr(text, "\"mine\""));
    shore_free(text);
    EXPECT(shore_fail(SHORE_IO, "%s", "a wrapper's") == SHORE_IO && strcmp(shore_error(), "a wrapper's") == 0);
}

int main(int argc, char **argv)
{
    shore_t *store = NULL;

    EXPECT(argc == 2 && shore_open(&store, argv[1], "{\"timeout\": 100}") == SHORE_OK);
    put_and_get_numbers(store);
    put_and_get_strings(store);
    rearrange(store);
    EXPECT(shore_close(store) == SHORE_OK);
    return EXIT_SUCCESS;
}
