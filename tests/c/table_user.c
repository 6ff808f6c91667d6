/* Uses a table's directory as the storage manager does, but without casacore. The table has one column of integers.
 *
 * usage: table_user create|write|read DIRECTORY [VALUE]...
 */
#include <stdio.h>
#include <string.h>

#include "client/library.h"
#include "client/table_directory/guard.h"
#include "client/table_directory/object.h"

#define COLUMN "VALUE"

enum {
    MAX_ROWS = 16
};

static json_t *options_of(const struct table *table)
{
    return pointer_options(table) ? json_incref(pointer_options(table)) : json_object();
}

static shore_status create(struct table *table)
{
    SHORE_AUTO_FREE char *url = NULL;

    shore_status status = library_connect(&table->store, NULL, json_object());
    if (status == SHORE_OK)
        status = table_absolute_url(NULL, &url);
    return status == SHORE_OK ? table_create(table, url, NULL, NULL) : status;
}

static shore_status claim(struct table *table, json_t **report)
{
    shore_status status = table_read_pointer(table->directory, &table->pointer);
    if (status == SHORE_OK)
        status = table_open_store(table->pointer, &table->store);
    return status == SHORE_OK ? table_claim(table, report) : status;
}

/* The table's own file holds its number of rows. */
static shore_status describe(struct table *table, json_t *report, unsigned char rows)
{
    json_auto_t *files = json_pack("{so}", TABLE_DAT, table_encode(&rows, sizeof rows));
    AUTO_GUARD guard = -1;

    shore_status status = guard_hold(table->directory, &guard);
    if (status == SHORE_OK)
        status = table_describe(table, json_integer_value(object_attribute(report, TABLE_REVISION)), files, NULL, NULL);
    return status == SHORE_OK ? table_write_files(table->directory, files) : status;
}

static shore_status save(struct table *table, json_t *report, char **words)
{
    int32_t values[MAX_ROWS];
    unsigned char rows = 0;

    for (; rows < MAX_ROWS && words[rows]; rows++)
        values[rows] = (int32_t)strtol(words[rows], NULL, 10);

    shore_cells cells = {.datatype = SHORE_INT32, .data = values, .size = rows * sizeof *values};
    shore_status status =
        library_put(table->store, &(shore_ref){pointer_doid(table), COLUMN, 0, rows}, &cells, NULL, options_of(table));
    return status == SHORE_OK ? describe(table, report, rows) : status;
}

static shore_status print(const struct table *table)
{
    int32_t values[MAX_ROWS];
    shore_cells cells = {.data = values, .capacity = sizeof values};

    shore_status status = library_get(table->store, &(shore_ref){pointer_doid(table), COLUMN, 0, SHORE_ALL_ROWS},
                                      &cells, options_of(table));
    for (size_t row = 0; status == SHORE_OK && row < cells.rows; row++)
        printf("%d\n", values[row]);
    return status;
}

static shore_status run(const char *action, struct table *table, char **words)
{
    json_auto_t *report = NULL;

    shore_status status = strcmp(action, "create") == 0 ? create(table) : claim(table, &report);
    if (status == SHORE_OK && strcmp(action, "write") == 0)
        status = table_advance(table);
    if (status != SHORE_OK)
        return status;
    return strcmp(action, "read") == 0 ? print(table) : save(table, report, words);
}

int main(int count, char **arguments)
{
    if (count < 3)
        return EXIT_FAILURE;

    AUTO_TABLE table = {arguments[2]};
    shore_status status = run(arguments[1], &table, arguments + 3);
    if (status != SHORE_OK)
        fprintf(stderr, "%s\n", error_message());
    return shore_close(table.store) == SHORE_OK && status == SHORE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
