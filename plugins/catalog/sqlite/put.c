/* Commits a put. */
#include "attributes.h"
#include "callbacks.h"
#include "gaps.h"
#include "growth.h"
#include "provenance.h"
#include "receipts.h"
#include "values.h"

static void put_object(struct transaction *transaction, const shore_put_record *put, shore_outcome *outcome)
{
    int64_t object = names_object(transaction, &put->name, IF_ABSENT_CREATE);

    attributes_merge(transaction, object, put->attributes, put->attribute_types, put->remove_attributes);
    outcome->row = put->row == SHORE_APPEND ? names_object_rows(transaction, object) : put->row;
    growth_check_rows(transaction, outcome->row, put->rows);
    if (put->rows > 0)
        sql_run(transaction, "UPDATE objects SET reserved = max(reserved, ?2), created = unixepoch() WHERE id = ?1",
                VALUES(INTEGER(object), INTEGER(outcome->row + put->rows)));
}

static void name_dimensions(struct transaction *transaction, const shore_column *column, json_t *dimensions)
{
    if (json_array_size(dimensions) != column->layout.ndim + 1)
        transaction_fail(transaction, SHORE_MISMATCH,
                         "the option \"dimensions\" has %zu names, but the column has %u axes, rows first",
                         json_array_size(dimensions), column->layout.ndim + 1);
    sql_run(transaction, "UPDATE columns SET dimensions = ?2 WHERE id = ?1",
            VALUES(INTEGER(column->id), TEXT(json_to_text(transaction, dimensions))));
}

static void put_column(struct transaction *transaction, const shore_put_record *put, shore_outcome *outcome)
{
    struct column column = growth_target(transaction, &put->name, put->layout);

    attributes_merge(transaction, column.public.id, put->attributes, put->attribute_types, put->remove_attributes);
    if (put->dimensions)
        name_dimensions(transaction, &column.public, put->dimensions);
    growth_keep_backend(transaction, &column, put->backend);
    growth_keep_steps(transaction, &column, put->on_put, put->on_get);
    provenance_add(transaction, column.public.id, put->provenance);
    provenance_note_landing(transaction, column.public.id, put->landing, put->durable);

    outcome->row = growth_claim(transaction, &column, put->row, put->rows);
    if (put->only_gaps)
        gaps_fill(transaction, &column, &put->written, outcome->row);
    else
        growth_add(transaction, &column, &put->written, outcome->row);
    outcome->urgency = growth_save(transaction, &column);
}

shore_status catalog_put(void *instance, const shore_put_record *put, shore_outcome *outcome)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    transaction.durable = put->durable;
    if (receipts_find(&transaction, put->receipt, outcome))
        return transaction_end(&transaction);

    attributes_expect(&transaction, &put->name, put->expect);
    if (put->name.column)
        put_column(&transaction, put, outcome);
    else
        put_object(&transaction, put, outcome);
    receipts_add(&transaction, put->receipt, outcome->row);
    return transaction_end(&transaction);
}
