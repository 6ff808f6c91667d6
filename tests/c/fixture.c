/* Sets up and tears down the store of each C test. */
#include "fixture.h"

const char *store_url;
const int32_t table_values[ROWS][WIDTH] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}};
const shore_ref whole_column = {"table", "A", 0, SHORE_ALL_ROWS};

shore_cells table_cells(void)
{
    return (shore_cells){
        .datatype = SHORE_INT32,
        .ndim = 1,
        .shape = {WIDTH},
        .data = (void *)table_values,
        .size = sizeof table_values,
    };
}

void check_status(shore_status status, shore_status expected, const char *file, int line)
{
    if (status == expected && (status == SHORE_OK || shore_error()[0] != '\0'))
        return;
    print_error("status %d, expected %d; the last error is \"%s\"\n", status, expected, shore_error());
    _fail(file, line);
}

int open_filled_store(void **state)
{
    shore_t *store;
    shore_cells cells = table_cells();

    assert_ok(shore_open(&store, store_url, NULL));
    assert_ok(shore_put(store, &(shore_ref){"table", "A", 0, ROWS}, &cells, NULL, NULL));
    *state = store;
    return 0;
}

int verify_and_close_store(void **state)
{
    shore_cells cells = {0};

    assert_ok(shore_get(*state, &whole_column, &cells, NULL));
    assert_int_equal(cells.size, sizeof table_values);
    assert_memory_equal(cells.data, table_values, sizeof table_values);
    shore_free(cells.data);

    assert_ok(shore_delete(*state, &(shore_ref){"table"}, NULL));
    assert_ok(shore_close(*state));
    return 0;
}
