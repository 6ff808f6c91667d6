/* The record of the rows whose puts were dropped after a reboot. Older cells show in their place and pass every check,
 * so it is kept, by name, until the user has acknowledged it. */
#include "dropped.h"

#include <sys/param.h>

#include "callbacks.h"
#include "names.h"

#define CAUSE "was not whole on the disk after a reboot, and was dropped"

static void record_run(struct transaction *transaction, int64_t column, shore_run run)
{
    const shore_host *host = transaction->host;
    shore_name name;

    if (run.rows == 0 || !names_of_column(transaction, &transaction->scratch, column, &name))
        return;
    if (sql_run(transaction, "INSERT INTO dropped VALUES (NULL, ?1, ?2, ?3, ?4, ?5)",
                VALUES(TEXT(name.doid), TEXT(name.column), TEXT(name.snapshot), INTEGER(run.row), INTEGER(run.rows))))
        host->log(host, SHORE_LOG_WARNING, "%s/%s: the put with row %llu " CAUSE "; run `shore check`", name.doid,
                  name.column, (unsigned long long)run.row);
}

void dropped_record(struct transaction *transaction, sqlite3_stmt *placements)
{
    int64_t column = 0;
    shore_run run = {0};

    while (sql_next(transaction, placements)) {
        shore_run next = {field_number(placements, 1), field_number(placements, 2)};

        if (sqlite3_column_int64(placements, 0) == column && next.row <= run.row + run.rows) {
            run.rows = MAX(run.rows, next.row + next.rows - run.row);
        } else {
            record_run(transaction, column, run);
            column = sqlite3_column_int64(placements, 0);
            run = next;
        }
    }
    record_run(transaction, column, run);
}

shore_status catalog_list_dropped(void *instance, bool forget, json_t *list)
{
    struct transaction transaction;

    (forget ? transaction_write : transaction_read)(&transaction, instance);
    sqlite3_stmt *row = sql_start(&transaction, "SELECT doid, column, snapshot, row, rows FROM dropped", NULL);
    while (sql_next(&transaction, row)) {
        json_t *entry = json_pack("{s:s, s:s, s:s?, s:I, s:I, s:b, s:s}", "doid", field_text(row, 0), "column",
                                  field_text(row, 1), "snapshot", field_text(row, 2), "row",
                                  (json_int_t)field_number(row, 3), "rows", (json_int_t)field_number(row, 4), "dropped",
                                  true, "error", "a put " CAUSE "; `shore check --acknowledge` ends this report");
        if (json_array_append_new(list, entry) != 0)
            transaction_fail(&transaction, SHORE_NO_MEMORY, "out of memory");
    }
    if (forget) {
        sql_run(&transaction, "DELETE FROM dropped", NULL);
        sql_run(&transaction, "UPDATE state SET spared_until = 0", NULL);
    }
    return transaction_end(&transaction);
}
