/* Merges into a handle's profile what others have saved. The file has no checksums, so what makes no sense is left out.
 */
#include <math.h>

#include "database.h"

/* Takes the statement's present row, with the profile's mutex held. */
typedef void row_loader(struct recorder *recorder, sqlite3_stmt *row);

static void load_rows(struct transaction *transaction, row_loader *load)
{
    pthread_mutex_t *mutex = &transaction->recorder->profile.mutex;

    while (transaction_step(transaction)) {
        pthread_mutex_lock(mutex);
        load(transaction->recorder, transaction->statement);
        pthread_mutex_unlock(mutex);
    }
}

static const char *text_of(sqlite3_stmt *row, int field)
{
    const char *text = (const char *)sqlite3_column_text(row, field);

    return text ? text : "";
}

static double amount_of(sqlite3_stmt *row, int field)
{
    double amount = sqlite3_column_double(row, field);

    return amount > 0 && amount < (double)INT64_MAX ? amount : 0;
}

/* One that lay in the future would never make way for a new one. */
static double time_of(sqlite3_stmt *row, int field)
{
    return fmin(amount_of(row, field), unix_time());
}

static void load_sample(struct recorder *recorder, sqlite3_stmt *row)
{
    struct sample sample = {time_of(row, 4),
                            amount_of(row, 5),
                            amount_of(row, 10),
                            (uint64_t)amount_of(row, 6),
                            shore_datatype_named(text_of(row, 7)),
                            (unsigned)sqlite3_column_int(row, 8),
                            (unsigned)sqlite3_column_int(row, 9)};

    recorder->loaded_through = sqlite3_column_int64(row, 0);
    if (sample.bytes > 0 && sample.seconds > 1e-9 && sample.storing > 0)
        profile_add_sample(&recorder->profile,
                           (struct kind){text_of(row, 1), text_of(row, 2), sqlite3_column_int(row, 3) != 0,
                                         size_class_of(sample.bytes)},
                           sample);
}

static void load_tally(struct recorder *recorder, sqlite3_stmt *row)
{
    struct tally *tally = profile_tally(&recorder->profile, text_of(row, 0), text_of(row, 1), text_of(row, 2));
    struct amounts saved = {amount_of(row, 3), amount_of(row, 4), amount_of(row, 5), amount_of(row, 6)};

    /* A saving that failed must not make a count go back. */
    if (tally && saved.tasks + tally->unsaved.tasks > tally->total.tasks)
        tally->total = amounts_add(saved, tally->unsaved);
}

static void load_outage(struct recorder *recorder, sqlite3_stmt *row)
{
    struct outage *outage = profile_outage(&recorder->profile, text_of(row, 0));

    if (!outage || amount_of(row, 1) <= outage->time || amount_of(row, 1) > unix_time())
        return;
    outage->time = amount_of(row, 1);
    outage->respite = fmin(amount_of(row, 2), LONGEST_RESPITE);
    snprintf(outage->error, sizeof outage->error, "%s", text_of(row, 3));
}

static void load_writers(struct recorder *recorder, sqlite3_stmt *row)
{
    recorder->other_writers = (unsigned)sqlite3_column_int(row, 0);
    recorder->others_counted = unix_time();
}

void load_profile(struct transaction *transaction)
{
    const struct recorder *recorder = transaction->recorder;

    /* Ids start again if the database has been replaced. */
    transaction_prepare(transaction,
                        "SELECT id, operation, backend, durable, time, seconds, bytes, datatype, writers, mpi_size,"
                        " storing"
                        " FROM samples WHERE id > (SELECT iif(max(id) < ?1, 0, ?1) FROM samples) AND origin != ?2"
                        " ORDER BY id");
    transaction_bind(transaction, "ii", recorder->loaded_through, recorder->origin);
    load_rows(transaction, load_sample);

    transaction_prepare(transaction, "SELECT operation, stage, backend, tasks, failures, bytes, seconds FROM tallies");
    load_rows(transaction, load_tally);
    transaction_prepare(transaction, "SELECT backend, time, respite, error FROM outages");
    load_rows(transaction, load_outage);

    transaction_prepare(transaction, "SELECT count(*) FROM writers WHERE origin != ? AND abs(time - ?) <= ?");
    transaction_bind(transaction, "iff", recorder->origin, unix_time(), WRITER_LIFE);
    load_rows(transaction, load_writers);
}
