/* Gives each C test an open store in which table/A holds ROWS cells of int32[WIDTH], and declares the groups. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <shore.h>

enum {
    ROWS = 4,
    WIDTH = 3,
};

extern const char *store_url;
extern const int32_t table_values[ROWS][WIDTH];
extern const shore_ref whole_column;

/* The state of such a test is its shore_t. It fails unless it leaves table/A as it found it. */
#define STORE_TEST(function) cmocka_unit_test_setup_teardown(function, open_filled_store, verify_and_close_store)
int open_filled_store(void **state);
int verify_and_close_store(void **state);

/* The cells that table/A was filled with. */
shore_cells table_cells(void);

/* Fails the test, with the library's message, unless `call` returns `expected`. Every failure must have a message. */
#define assert_status(call, expected) check_status(call, expected, __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, SHORE_OK)
void check_status(shore_status status, shore_status expected, const char *file, int line);

/* Each returns the number of its tests that failed. */
int run_argument_tests(void);
int run_buffer_tests(void);
int run_sharing_tests(void);
int run_limit_tests(void);

#endif
