/* Keeps how hot extents are, and selects those that are to change tier. */
#include "callbacks.h"
#include "extents.h"
#include "schema.h"
#include "values.h"

enum {
    MOST_RESIDENTS = 4096,
    THOUSANDTHS = 1000
};

/* It is halved by ten minutes without a reading. */
#define FADED_HEAT "heat / (1 + max(unixepoch() - time, 0) / 600.0)"

/* Selects each extent that is not fixed, for conditions to follow. ?1 is the backend, and ?2 the rules. `skip` counts
 * the levels that lie between a root and its doids. */
#define SELECT_LOOSE(condition)                                                                                       \
    "WITH RECURSIVE tree (id, skip, doid, published) AS (VALUES (?5, 0, NULL, 0), (?6, 1, NULL, 0), (?7, 2, NULL, 0)" \
    " UNION ALL SELECT objects.id, max(skip - 1, 0), iif(skip, NULL, ifnull(doid || '/', '') || name),"               \
    "  published OR parent = ?6 AND name GLOB '" SHORE_PUBLISHED                                                      \
    "*' FROM tree CROSS JOIN objects ON parent = tree.id),"                                                           \
    " rules AS MATERIALIZED (SELECT key, value ->> 'prefix' AS prefix, value ->> 'pin' AS pin FROM json_each(?2)),"   \
    " wishes AS MATERIALIZED (SELECT columns.id AS owner, datatype AS kind, published, backend AS named,"             \
    "  iif(backend ISNULL, (SELECT pin FROM rules WHERE covers(prefix, doid) ORDER BY key), NULL) AS pin"             \
    "  FROM tree CROSS JOIN columns ON object = tree.id)"                                                             \
    " SELECT id, max(kind), 0 FROM wishes CROSS JOIN placements ON column = owner CROSS JOIN extents ON id = extent"  \
    " WHERE " condition " GROUP BY id HAVING NOT max(published) AND NOT iif((SELECT volatile FROM backends"           \
    " WHERE name = backend), min(backend IS ifnull(named, pin)), max(backend IS ifnull(named, pin))) "

#define SELECT_READ \
    "SELECT extent, datatype, " FADED_HEAT " AS faded FROM readings CROSS JOIN extents AS own ON own.id = extent "

shore_status catalog_note_readings(void *instance, const shore_reading *readings, size_t count)
{
    struct transaction transaction;

    transaction_write(&transaction, instance);
    for (const shore_reading *reading = readings; reading < readings + count; reading++) {
        sql_run(&transaction,
                "INSERT INTO readings SELECT id, ?2, 1.0 * ?3 / ?4, unixepoch() FROM extents WHERE id = ?1"
                " ON CONFLICT DO UPDATE SET heat = excluded.heat + " FADED_HEAT ", time = excluded.time",
                VALUES(INTEGER(reading->extent), INTEGER(reading->datatype), INTEGER(reading->heat * THOUSANDTHS),
                       INTEGER(THOUSANDTHS)));
    }
    return transaction_end(&transaction);
}

static sqlite3_stmt *select_loose(struct transaction *transaction, const shore_search *search)
{
    static const char idle[] =
        SELECT_LOOSE("backend = ?1") "ORDER BY iif((SELECT volatile FROM backends WHERE name = ?1), 0,"
                                     " ifnull((SELECT time FROM readings WHERE readings.extent = id), written)), id "
                                     "LIMIT ?3 OFFSET ?4";
    static const char astray[] = SELECT_LOOSE("backend != ?1") "AND max(pin IS ?1) ORDER BY id LIMIT ?3 OFFSET ?4";

    return sql_start(transaction, search->selection == SHORE_SELECT_IDLE ? idle : astray,
                     VALUES(TEXT(search->backend), TEXT(json_to_text(transaction, search->rules)),
                            INTEGER(MOST_RESIDENTS), INTEGER(search->skipped), INTEGER(ROOT_PRESENT),
                            INTEGER(ROOT_SNAPSHOTS), INTEGER(ROOT_SESSIONS)));
}

static sqlite3_stmt *select_residents(struct transaction *transaction, const shore_search *search)
{
    const struct value backend = TEXT(search->backend);

    if (search->selection == SHORE_SELECT_HOT)
        return sql_start(transaction,
                         SELECT_READ "WHERE heat * ?5 >= ?4 AND faded * ?5 >= ?4 AND copy ISNULL AND backend != ?1"
                                     " ORDER BY faded DESC, extent LIMIT ?2 OFFSET ?3",
                         VALUES(backend, INTEGER(MOST_RESIDENTS), INTEGER(search->skipped),
                                INTEGER(search->least_heat * THOUSANDTHS), INTEGER(THOUSANDTHS)));
    if (search->selection == SHORE_SELECT_COPIED)
        return sql_start(transaction,
                         SELECT_READ "CROSS JOIN extents AS copy ON copy.id = own.copy WHERE copy.backend = ?1"
                                     " ORDER BY faded, extent LIMIT ?2 OFFSET ?3",
                         VALUES(backend, INTEGER(MOST_RESIDENTS), INTEGER(search->skipped)));
    return select_loose(transaction, search);
}

shore_status catalog_list_residents(void *instance, shore_arena *arena, const shore_search *search,
                                    shore_resident **residents, size_t *count)
{
    struct transaction transaction;

    *residents = NULL;
    *count = 0;
    transaction_read(&transaction, instance);
    sqlite3_stmt *row = select_residents(&transaction, search);
    for (uint64_t size = 0; size < search->size && sql_next(&transaction, row);) {
        const shore_extent *extent = extents_find(&transaction, arena, sqlite3_column_int64(row, 0));
        if (!extent)
            break;

        shore_resident resident = {*extent, (shore_datatype)field_number(row, 1), sqlite3_column_double(row, 2)};
        *residents = transaction_append(&transaction, arena, *residents, count, &resident, sizeof resident);
        size += extent->size;
    }
    return transaction_end(&transaction);
}
