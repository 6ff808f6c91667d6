/* JSON values on their way into and out of the catalogue. */
#include "values.h"

void answer_add(struct transaction *transaction, json_t *container, const char *key, json_t *value)
{
    if (key ? json_object_set_new(container, key, value) : json_array_append_new(container, value))
        transaction_need(transaction, NULL);
}

json_t *field_json(sqlite3_stmt *statement, int field)
{
    return json_loads(field_text(statement, field), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

const char *json_to_text(struct transaction *transaction, json_t *value)
{
    if (!value)
        return NULL;

    SHORE_AUTO_FREE char *text = shore_json_text(value, JSON_COMPACT | JSON_ENCODE_ANY);
    return transaction_need(transaction,
                            text ? transaction->host->duplicate(&transaction->scratch, text, strlen(text) + 1) : NULL);
}
