/* The library writes only inside the caller's buffers, keeps no pointer to them, and leaves nothing after a failure. */
#include <string.h>

#include "fixture.h"

enum {
    GUARD = 0x5a,
    LONG_RUN = 200, /* enough rows, read in order, for read-ahead to start */
};

static const shore_ref text_rows = {"table", "TEXT", 0, 3};

static void put_text(shore_t *store)
{
    shore_cells cells = {.datatype = SHORE_STRING, .data = "onethree", .size = 8, .offsets = (uint64_t[]){0, 3, 3, 8}};

    assert_ok(shore_put(store, &text_rows, &cells, NULL, NULL));
}

static void get_describes_the_cells_and_fills_only_their_bytes(void **state)
{
    unsigned char buffer[1 + sizeof table_values + 1];
    shore_cells cells = {.datatype = SHORE_FLOAT64, .ndim = 7, .data = buffer + 1, .capacity = sizeof buffer - 1};

    memset(buffer, GUARD, sizeof buffer);
    assert_ok(shore_get(*state, &whole_column, &cells, NULL));

    assert_int_equal(cells.datatype, SHORE_INT32);
    assert_int_equal(cells.ndim, 1);
    assert_int_equal(cells.shape[0], WIDTH);
    assert_int_equal(cells.rows, ROWS);
    assert_int_equal(cells.size, sizeof table_values);
    assert_ptr_equal(cells.data, buffer + 1);
    assert_null(cells.offsets);
    assert_memory_equal(buffer + 1, table_values, sizeof table_values);
    assert_int_equal(buffer[0], GUARD);
    assert_int_equal(buffer[sizeof buffer - 1], GUARD);
}

static void a_buffer_too_small_learns_the_size_that_it_needs(void **state)
{
    unsigned char buffer[sizeof table_values];
    shore_cells cells = {.data = buffer, .capacity = sizeof buffer - 1};

    memset(buffer, GUARD, sizeof buffer);
    assert_status(shore_get(*state, &whole_column, &cells, NULL), SHORE_TOO_SMALL);
    assert_int_equal(cells.size, sizeof table_values);
    assert_int_equal(buffer[sizeof buffer - 1], GUARD);

    cells.capacity = cells.size;
    assert_ok(shore_get(*state, &whole_column, &cells, NULL));
    assert_memory_equal(buffer, table_values, sizeof table_values);
}

static void read_ahead_respects_the_capacity_too(void **state)
{
    int64_t values[LONG_RUN];
    shore_cells column = {.datatype = SHORE_INT64, .data = values, .size = sizeof values};

    for (int64_t row = 0; row < LONG_RUN; row++)
        values[row] = row;
    assert_ok(shore_put(*state, &(shore_ref){"table", "LONG", 0, LONG_RUN}, &column, NULL, NULL));

    int64_t value;
    shore_cells cell = {.data = &value, .capacity = sizeof value};
    for (int64_t row = 0; row < LONG_RUN / 2; row++) {
        assert_ok(shore_get(*state, &(shore_ref){"table", "LONG", row, 1}, &cell, NULL));
        assert_int_equal(value, row);
    }
    assert_status(shore_get(*state, &(shore_ref){"table", "LONG", LONG_RUN / 2, 2}, &cell, NULL), SHORE_TOO_SMALL);
    assert_int_equal(cell.size, 2 * sizeof value);
}

static void strings_go_into_the_callers_buffer_with_new_offsets(void **state)
{
    const uint64_t offsets[] = {0, 3, 3, 8};
    char buffer[8];
    shore_cells cells = {.data = buffer, .capacity = sizeof buffer - 1};

    put_text(*state);
    assert_status(shore_get(*state, &text_rows, &cells, NULL), SHORE_TOO_SMALL);
    assert_int_equal(cells.size, sizeof buffer);
    assert_null(cells.offsets);

    cells.capacity = cells.size;
    assert_ok(shore_get(*state, &text_rows, &cells, NULL));
    assert_memory_equal(buffer, "onethree", sizeof buffer);
    assert_memory_equal(cells.offsets, offsets, sizeof offsets);
    shore_free(cells.offsets);
}

static void a_failed_get_leaves_nothing_to_free(void **state)
{
    static const char *const columns[] = {"A", "TEXT"};

    put_text(*state);
    for (size_t i = 0; i < sizeof columns / sizeof columns[0]; i++) {
        shore_cells cells = {0};

        assert_status(shore_get(*state, &(shore_ref){"table", columns[i], 0, ROWS + 1}, &cells, NULL), SHORE_UNWRITTEN);
        assert_null(cells.data);
        assert_null(cells.offsets);
    }
}

static void a_get_of_no_rows_only_describes_the_cell(void **state)
{
    shore_cells cells = {.rows = 1, .size = 1};

    assert_ok(shore_get(*state, &(shore_ref){"table", "A", 0, 0}, &cells, NULL));
    assert_int_equal(cells.datatype, SHORE_INT32);
    assert_int_equal(cells.shape[0], WIDTH);
    assert_int_equal(cells.rows, 0);
    assert_int_equal(cells.size, 0);
    shore_free(cells.data);
}

static void a_buffered_put_keeps_no_pointer_to_its_arguments(void **state)
{
    struct {
        char doid[8];
        char column[8];
        char options[24];
        int64_t value;
    } arguments = {"table", "LATER", "{\"ack\": \"buffered\"}", 42};
    shore_cells cells = {.datatype = SHORE_INT64, .data = &arguments.value, .size = sizeof arguments.value};
    shore_ref at = {arguments.doid, arguments.column, SHORE_APPEND, 1};
    uint64_t first = 0;

    assert_ok(shore_put(*state, &at, &cells, &first, arguments.options));
    assert_int_equal(first, SHORE_APPEND);
    memset(&arguments, GUARD, sizeof arguments);

    cells.capacity = sizeof arguments.value;
    assert_ok(shore_get(*state, &(shore_ref){"table", "LATER", 0, SHORE_ALL_ROWS}, &cells, NULL));
    assert_int_equal(arguments.value, 42);
}

/* The library may remember options that it has parsed, but not by their address. */
static void options_rewritten_in_place_take_effect(void **state)
{
    char options[] = "{\"fill\": 1}";
    int32_t cell[WIDTH];
    shore_cells cells = {.data = cell, .capacity = sizeof cell};
    char *digit = strchr(options, '1');

    for (int fill = 1; fill <= 9; fill++) {
        *digit = (char)('0' + fill);
        assert_ok(shore_get(*state, &(shore_ref){"table", "A", ROWS + fill, 1}, &cells, options));
        assert_int_equal(cell[0], fill);
    }
}

#ifdef __x86_64__
/* The caller's SSE code would run at half its speed otherwise. */
static void a_get_leaves_the_upper_halves_of_the_vector_registers_clear(void **state)
{
    const shore_ref at = {"table", "WIDE", 0, 4096};
    uint8_t bytes[4096];
    shore_cells cells = {.datatype = SHORE_UINT8, .data = bytes, .size = sizeof bytes, .capacity = sizeof bytes};
    uint64_t halves[16][2] = {0};
    const uint64_t zeros[16][2] = {0};

    memset(bytes, GUARD, sizeof bytes);
    assert_ok(shore_put(*state, &at, &cells, NULL, NULL));
    assert_ok(shore_get(*state, &at, &cells, NULL));
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; vextractf128 $1, %%ymm\\n, 16*\\n(%0); .endr"
                         :
                         : "r"(halves)
                         : "memory");
    assert_memory_equal(halves, zeros, sizeof halves);
}
#endif

int run_buffer_tests(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(get_describes_the_cells_and_fills_only_their_bytes),
        STORE_TEST(a_buffer_too_small_learns_the_size_that_it_needs),
        STORE_TEST(read_ahead_respects_the_capacity_too),
        STORE_TEST(strings_go_into_the_callers_buffer_with_new_offsets),
        STORE_TEST(a_failed_get_leaves_nothing_to_free),
        STORE_TEST(a_get_of_no_rows_only_describes_the_cell),
        STORE_TEST(a_buffered_put_keeps_no_pointer_to_its_arguments),
        STORE_TEST(options_rewritten_in_place_take_effect),
#ifdef __x86_64__
        STORE_TEST(a_get_leaves_the_upper_halves_of_the_vector_registers_clear),
#endif
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
