/* Malformed arguments are refused with a message, and change nothing. */
#include <string.h>

#include "fixture.h"

static const shore_ref first_rows = {"table", "A", 0, ROWS};
static const shore_ref new_rows = {"table", "NEW", 0, 2};

static const char *const not_utf8[] = {"\xff", "\xc3", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "a\x80"};

/* A buffered put takes another way through the library, and must be refused as promptly. */
static void assert_put_refused(shore_t *store, const shore_ref *at, const shore_cells *cells, shore_status expected)
{
    assert_status(shore_put(store, at, cells, NULL, NULL), expected);
    assert_status(shore_put(store, at, cells, NULL, "{\"ack\": \"buffered\"}"), expected);
}

static void a_null_store_is_refused_by_every_call(void **state)
{
    shore_cells cells = table_cells();
    char *json = NULL;

    (void)state;
    assert_status(shore_open(NULL, store_url, NULL), SHORE_INVALID);
    assert_put_refused(NULL, &first_rows, &cells, SHORE_INVALID);
    assert_status(shore_get(NULL, &whole_column, &(shore_cells){0}, NULL), SHORE_INVALID);
    assert_status(shore_query(NULL, &whole_column, &json, NULL), SHORE_INVALID);
    assert_status(shore_delete(NULL, &whole_column, NULL), SHORE_INVALID);
    assert_status(shore_copy(NULL, &whole_column, &new_rows, NULL), SHORE_INVALID);
    assert_status(shore_move(NULL, &whole_column, &new_rows, NULL), SHORE_INVALID);
    assert_status(shore_manage(NULL, "gc", NULL, &json, NULL), SHORE_INVALID);
    assert_status(shore_flush(NULL, NULL), SHORE_INVALID);
    assert_null(json);
}

static void a_missing_argument_is_refused(void **state)
{
    shore_cells cells = table_cells();

    assert_put_refused(*state, NULL, &cells, SHORE_INVALID);
    assert_put_refused(*state, &(shore_ref){NULL, "A", 0, ROWS}, &cells, SHORE_INVALID);
    assert_put_refused(*state, &(shore_ref){"table", NULL, 0, ROWS}, &cells, SHORE_INVALID);
    assert_status(shore_get(*state, NULL, &(shore_cells){0}, NULL), SHORE_INVALID);
    assert_status(shore_get(*state, &(shore_ref){"table"}, &(shore_cells){0}, NULL), SHORE_INVALID);
    assert_status(shore_get(*state, &whole_column, NULL, NULL), SHORE_INVALID);
    assert_status(shore_delete(*state, NULL, NULL), SHORE_INVALID);
    assert_status(shore_copy(*state, NULL, &new_rows, NULL), SHORE_INVALID);
    assert_status(shore_copy(*state, &whole_column, NULL, NULL), SHORE_INVALID);
    assert_status(shore_move(*state, NULL, &new_rows, NULL), SHORE_INVALID);
    assert_status(shore_move(*state, &whole_column, NULL, NULL), SHORE_INVALID);
    assert_status(shore_manage(*state, NULL, NULL, NULL, NULL), SHORE_INVALID);

    cells.data = NULL;
    assert_put_refused(*state, &first_rows, &cells, SHORE_INVALID);
}

static void what_is_optional_may_be_null(void **state)
{
    char *json;

    assert_ok(shore_query(*state, NULL, &json, NULL));
    assert_non_null(strstr(json, "\"table\""));
    shore_free(json);

    assert_ok(shore_query(*state, &whole_column, NULL, NULL));
    assert_ok(shore_manage(*state, "gc", NULL, NULL, NULL));
    assert_ok(shore_close(NULL));
    shore_free(NULL);
}

static void a_failed_open_gives_no_handle(void **state)
{
    shore_t *store = *state;

    assert_status(shore_open(&store, store_url, "{\"no_such_option\": 1}"), SHORE_INVALID);
    assert_null(store);
}

static void options_must_be_one_json_object(void **state)
{
    static const char *const malformed[] = {"{", "[]", "null", "ack=durable", "{} {}", "{\"\xff\": 1}"};

    for (size_t i = 0; i < sizeof malformed / sizeof malformed[0]; i++)
        assert_status(shore_delete(*state, &whole_column, malformed[i]), SHORE_INVALID);
    assert_ok(shore_flush(*state, "{}"));
}

static void manage_runs_only_its_own_operations(void **state)
{
    assert_status(shore_manage(*state, "defragment", NULL, NULL, NULL), SHORE_INVALID);
    assert_non_null(strstr(shore_error(), "defragment"));
    assert_status(shore_manage(*state, "delete", &whole_column, NULL, NULL), SHORE_INVALID);
    assert_status(shore_manage(*state, "get", &whole_column, NULL, NULL), SHORE_INVALID);
}

static void an_unknown_datatype_is_refused(void **state)
{
    static const int unknown[] = {0, -1, SHORE_BYTES + 1};
    shore_cells cells = table_cells();

    for (size_t i = 0; i < sizeof unknown / sizeof unknown[0]; i++) {
        cells.datatype = (shore_datatype)unknown[i];
        assert_put_refused(*state, &new_rows, &cells, SHORE_INVALID);
    }
}

static void reserved_fields_must_be_zero(void **state)
{
    shore_cells cells = table_cells();

    cells.reserved[3] = 1;
    assert_put_refused(*state, &first_rows, &cells, SHORE_INVALID);
    assert_status(shore_get(*state, &whole_column, &(shore_cells){.reserved = {1}}, NULL), SHORE_INVALID);
}

static void the_size_must_be_exactly_that_of_the_rows(void **state)
{
    shore_cells cells = table_cells();

    assert_put_refused(*state, &(shore_ref){"table", "A", 1, ROWS + 1}, &cells, SHORE_TOO_SMALL);
    assert_put_refused(*state, &(shore_ref){"table", "A", 1, ROWS - 1}, &cells, SHORE_INVALID);
    cells.size--;
    assert_put_refused(*state, &first_rows, &cells, SHORE_TOO_SMALL);
}

/* Each size here is what the product would wrap round to. */
static void sizes_that_overflow_are_too_large(void **state)
{
    const uint64_t half = UINT64_C(1) << 32;
    int64_t value = 0;
    shore_cells wide = {.datatype = SHORE_INT8, .ndim = 2, .shape = {half, half}, .data = &value};
    shore_cells scalars = {.datatype = SHORE_INT64, .data = &value, .size = sizeof value};

    assert_put_refused(*state, &new_rows, &wide, SHORE_TOO_LARGE);
    assert_put_refused(*state, &(shore_ref){"table", "NEW", 0, 0}, &wide, SHORE_TOO_LARGE);
    assert_put_refused(*state, &(shore_ref){"table", "NEW", 0, (UINT64_C(1) << 61) + 1}, &scalars, SHORE_TOO_LARGE);
    assert_put_refused(*state, &(shore_ref){"table", "NEW", UINT64_MAX - 1, 1}, &scalars, SHORE_TOO_LARGE);
    assert_status(shore_get(*state, &(shore_ref){"table", "A", 3, UINT64_MAX - 1}, &(shore_cells){0}, NULL),
                  SHORE_TOO_LARGE);
}

static void too_many_axes_are_too_large(void **state)
{
    shore_cells cells = table_cells();

    cells.ndim = SHORE_MAX_DIMS + 1;
    assert_put_refused(*state, &new_rows, &cells, SHORE_TOO_LARGE);
    cells.ndim = UINT32_MAX;
    assert_put_refused(*state, &new_rows, &cells, SHORE_TOO_LARGE);
}

static void offsets_must_rise_from_zero_to_the_size(void **state)
{
    static struct {
        uint64_t offsets[3];
        shore_status status;
    } bad[] = {
        {{0, 3, 2}, SHORE_INVALID},   {{0, 2, 3}, SHORE_INVALID},   {{1, 2, 4}, SHORE_INVALID},
        {{0, 2, 5}, SHORE_TOO_SMALL}, {{0, 5, 4}, SHORE_TOO_SMALL}, {{0, UINT64_MAX, 4}, SHORE_TOO_SMALL},
    };
    shore_cells cells = {.datatype = SHORE_BYTES, .data = "abcd", .size = 4};

    assert_put_refused(*state, &new_rows, &cells, SHORE_INVALID);
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        cells.offsets = bad[i].offsets;
        assert_put_refused(*state, &new_rows, &cells, bad[i].status);
    }
}

static void each_string_must_be_utf8(void **state)
{
    shore_cells split = {.datatype = SHORE_STRING, .data = "\xc3\xa9", .size = 2, .offsets = (uint64_t[]){0, 1, 2}};

    assert_put_refused(*state, &new_rows, &split, SHORE_INVALID);
    for (size_t i = 0; i < sizeof not_utf8 / sizeof not_utf8[0]; i++) {
        uint64_t offsets[] = {0, 0, strlen(not_utf8[i])};
        shore_cells cells = {.datatype = SHORE_STRING, .data = (char *)not_utf8[i], .size = offsets[2]};

        cells.offsets = offsets;
        assert_put_refused(*state, &new_rows, &cells, SHORE_INVALID);
    }
}

static void each_name_must_be_utf8(void **state)
{
    shore_cells cells = table_cells();

    for (size_t i = 0; i < sizeof not_utf8 / sizeof not_utf8[0]; i++) {
        assert_put_refused(*state, &(shore_ref){not_utf8[i], "A", 0, ROWS}, &cells, SHORE_INVALID);
        assert_put_refused(*state, &(shore_ref){"table", not_utf8[i], 0, ROWS}, &cells, SHORE_INVALID);
        assert_status(shore_move(*state, &whole_column, &(shore_ref){"table", not_utf8[i]}, NULL), SHORE_INVALID);
    }
}

static void part_of_a_column_is_not_moved(void **state)
{
    const shore_ref target = {"table", "NEW"};

    assert_status(shore_move(*state, &(shore_ref){"table", "A", 1, SHORE_ALL_ROWS}, &target, NULL), SHORE_INVALID);
    assert_status(shore_move(*state, &(shore_ref){"table", "A", 0, 2}, &target, NULL), SHORE_INVALID);
    assert_status(shore_move(*state, &whole_column, &(shore_ref){"table", "NEW", 1}, NULL), SHORE_INVALID);
}

static void delete_ignores_row_and_rows(void **state)
{
    const shore_ref copy = {"table", "NEW", 0, SHORE_ALL_ROWS};

    assert_ok(shore_copy(*state, &whole_column, &copy, NULL));
    assert_ok(shore_delete(*state, &(shore_ref){"table", "NEW", UINT64_MAX - 1, 2}, NULL));
    assert_status(shore_get(*state, &copy, &(shore_cells){0}, NULL), SHORE_NOT_FOUND);
}

int run_argument_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_null_store_is_refused_by_every_call),
        STORE_TEST(a_missing_argument_is_refused),
        STORE_TEST(what_is_optional_may_be_null),
        STORE_TEST(a_failed_open_gives_no_handle),
        STORE_TEST(options_must_be_one_json_object),
        STORE_TEST(manage_runs_only_its_own_operations),
        STORE_TEST(an_unknown_datatype_is_refused),
        STORE_TEST(reserved_fields_must_be_zero),
        STORE_TEST(the_size_must_be_exactly_that_of_the_rows),
        STORE_TEST(sizes_that_overflow_are_too_large),
        STORE_TEST(too_many_axes_are_too_large),
        STORE_TEST(offsets_must_rise_from_zero_to_the_size),
        STORE_TEST(each_string_must_be_utf8),
        STORE_TEST(each_name_must_be_utf8),
        STORE_TEST(part_of_a_column_is_not_moved),
        STORE_TEST(delete_ignores_row_and_rows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
