/* The tests that every binding for a device must pass. */
#include "device.h"

#include <string.h>

enum {
    OFFSET = 128,
    MARK = 0xA5
};

static void mark_device(unsigned char *bytes)
{
    memset(bytes, MARK, DEVICE_BYTES);
    device_write(bytes);
}

static void a_put_takes_cells_from_the_device(void **state)
{
    unsigned char bytes[DEVICE_BYTES] = {0};
    shore_cells cells = table_cells();
    shore_cells back = {0};
    uint64_t first = 0;

    memcpy(bytes + OFFSET, table_values, sizeof table_values);
    device_write(bytes);
    cells.data = NULL;
    for (int i = 0; i < 2; i++)
        assert_ok(device_put(*state, &(shore_ref){"put", "A", SHORE_APPEND, ROWS}, &cells, OFFSET, &first));

    assert_int_equal(first, ROWS);
    assert_ok(shore_get(*state, &(shore_ref){"put", "A", first, ROWS}, &back, NULL));
    assert_memory_equal(back.data, table_values, sizeof table_values);
    shore_free(back.data);
    assert_ok(shore_delete(*state, &(shore_ref){"put"}, NULL));
}

static void a_get_changes_only_the_bytes_of_its_cells(void **state)
{
    unsigned char expected[DEVICE_BYTES];
    unsigned char found[DEVICE_BYTES];
    shore_cells cells = {.capacity = DEVICE_BYTES - OFFSET};

    mark_device(expected);
    assert_ok(
        device_get(*state, &(shore_ref){"table", "A", 1, SHORE_ALL_ROWS}, &cells, OFFSET, "{\"slice\": [[2, 3]]}"));

    assert_true(cells.datatype == SHORE_INT32 && cells.rows == ROWS - 1 && cells.shape[0] == 1 && !cells.data);
    assert_int_equal(cells.size, (ROWS - 1) * sizeof(int32_t));
    for (size_t row = 1; row < ROWS; row++)
        memcpy(expected + OFFSET + (row - 1) * sizeof(int32_t), &table_values[row][2], sizeof(int32_t));
    device_read(found);
    assert_memory_equal(found, expected, DEVICE_BYTES);
}

static void a_get_at_a_level_covers_all_its_rows(void **state)
{
    unsigned char found[DEVICE_BYTES];
    shore_cells cells = {.capacity = DEVICE_BYTES};
    shore_cells expected = {0};

    assert_ok(shore_get(*state, &whole_column, &expected, "{\"level\": 1}"));
    assert_ok(device_get(*state, &whole_column, &cells, 0, "{\"level\": 1}"));
    assert_int_equal(cells.rows, (ROWS + 1) / 2);
    device_read(found);
    assert_memory_equal(found, expected.data, expected.size);
    shore_free(expected.data);
}

static void a_get_that_is_refused_leaves_the_device_alone(void **state)
{
    unsigned char expected[DEVICE_BYTES];
    unsigned char found[DEVICE_BYTES];
    shore_cells cells = {.capacity = sizeof table_values - 1};

    mark_device(expected);
    assert_status(device_get(*state, &whole_column, &cells, 0, NULL), SHORE_TOO_SMALL);
    assert_int_equal(cells.size, sizeof table_values);
    assert_status(device_get(*state, &(shore_ref){"table", "absent", 0, 1}, &cells, 0, NULL), SHORE_NOT_FOUND);
    device_read(found);
    assert_memory_equal(found, expected, DEVICE_BYTES);
}

static void only_numbers_that_are_on_the_device_are_taken(void **state)
{
    const shore_ref text = {"text", "A", 0, 1};
    shore_cells strings = {SHORE_STRING, .data = "abc", .size = 3, .offsets = (uint64_t[]){0, 3}};
    shore_cells on_host = table_cells();

    assert_status(device_put(*state, &whole_column, &on_host, 0, NULL), SHORE_INVALID);
    assert_status(device_put(*state, &whole_column, NULL, 0, NULL), SHORE_INVALID);
    assert_status(device_get(*state, &whole_column, NULL, 0, NULL), SHORE_INVALID);

    assert_ok(shore_put(*state, &text, &strings, NULL, NULL));
    strings.data = NULL;
    assert_status(device_put(*state, &text, &strings, 0, NULL), SHORE_UNSUPPORTED);
    assert_status(device_get(*state, &text, &(shore_cells){.capacity = DEVICE_BYTES}, 0, NULL), SHORE_UNSUPPORTED);
    assert_ok(shore_delete(*state, &(shore_ref){"text"}, NULL));
}

int run_device_tests(const char *url)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_put_takes_cells_from_the_device),
        STORE_TEST(a_get_changes_only_the_bytes_of_its_cells),
        STORE_TEST(a_get_at_a_level_covers_all_its_rows),
        STORE_TEST(a_get_that_is_refused_leaves_the_device_alone),
        STORE_TEST(only_numbers_that_are_on_the_device_are_taken),
    };

    store_url = url;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
