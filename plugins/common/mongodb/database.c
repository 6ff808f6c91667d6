/* A database in MongoDB, whose every call ends at the task's deadline.
 *
 * libmongoc fixes its timeouts when a client is made, and its own pool would monitor the servers in threads that no
 * fork survives. So the pool here has single clients, each for one timeout. One that fails is destroyed, since it would
 * shun its server for five seconds.
 */
#include "database.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "../settings.h"

#define DEFAULT_URL "mongodb://127.0.0.1"
#define DEFAULT_DATABASE "shore"

enum {
    MOST_IDLE = 16,
    TIMEOUT_STEP_MILLISECONDS = 100,
    /* The server's own codes. */
    UNAUTHORIZED = 13,
    DUPLICATE_KEY = 11000,
    OUT_OF_DISK_SPACE = 14031,
};

struct client {
    struct client *next;
    mongoc_client_t *handle;
    int32_t milliseconds;
    bool used;
};

/* One attempt at a call. If it fails and leaves `error` empty, `status` says why. */
struct call {
    const char *collection;
    const bson_t *filter;
    const bson_t *argument;
    const bson_t **documents;
    size_t count;
    document_visitor *visit;
    void *context;
    bool matched; /* a document was changed or visited */
    shore_status status;
    bson_error_t error;
};

typedef bool call_step(mongoc_collection_t *collection, struct call *call);

/* The library's messages would go to standard output, and may quote the URL. */
static void ignore_message(mongoc_log_level_t level, const char *domain, const char *message, void *context)
{
    (void)level;
    (void)domain;
    (void)message;
    (void)context;
}

/* It would leave its counters in /dev/shm, since a plugin cannot know when to clean the library up. */
static void start_library(void)
{
    char counters[32];

    mongoc_init();
    snprintf(counters, sizeof counters, "/mongoc-%d", getpid());
    shm_unlink(counters);
    mongoc_log_set_handler(ignore_message, NULL);
}

/* A secondary may lack what was just written. */
static void demand_primary(mongoc_uri_t *uri)
{
    mongoc_read_prefs_t *preference = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);

    mongoc_uri_set_read_prefs_t(uri, preference);
    mongoc_read_prefs_destroy(preference);
}

shore_status database_open(struct database *database, const shore_host *host, json_t *config)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *url = DEFAULT_URL;

    *database = (struct database){host, .mutex = PTHREAD_MUTEX_INITIALIZER};
    shore_status status = setting_text(host, config, "url", &url);
    if (status != SHORE_OK)
        return status;

    /* The library's reason is left out, since it may quote a password. */
    pthread_once(&once, start_library);
    database->uri = mongoc_uri_new_with_error(url, NULL);
    if (!database->uri)
        return host->fail(SHORE_BAD_CONFIG,
                          "\"url\" is not like mongodb://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE; "
                          "in a user or a password, write : / ? @ and %% as %%3A %%2F %%3F %%40 and %%25");
    demand_primary(database->uri);

    /* A call is repeated here if need be. The library's own checks of an idle connection would each add a timeout. */
    mongoc_uri_set_option_as_int32(database->uri, MONGOC_URI_SOCKETCHECKINTERVALMS, INT32_MAX);
    mongoc_uri_set_option_as_int32(database->uri, MONGOC_URI_HEARTBEATFREQUENCYMS, INT32_MAX);
    mongoc_uri_set_option_as_bool(database->uri, MONGOC_URI_RETRYWRITES, false);
    mongoc_uri_set_option_as_bool(database->uri, MONGOC_URI_RETRYREADS, false);

    const mongoc_host_list_t *first = mongoc_uri_get_hosts(database->uri);
    const char *name = mongoc_uri_get_database(database->uri);
    database->name = name ? name : DEFAULT_DATABASE;
    snprintf(database->where, sizeof database->where, "MongoDB at %s/%s",
             first ? first->host_and_port : mongoc_uri_get_srv_hostname(database->uri), database->name);
    return SHORE_OK;
}

static void destroy(struct client *client)
{
    mongoc_client_destroy(client->handle);
    free(client);
}

void database_close(struct database *database)
{
    for (struct client *client; (client = database->idle);) {
        database->idle = client->next;
        destroy(client);
    }
    mongoc_uri_destroy(database->uri);
}

static struct client *take_idle(struct database *database, int32_t milliseconds)
{
    struct client **link = &database->idle;

    pthread_mutex_lock(&database->mutex);
    while (*link && (*link)->milliseconds != milliseconds)
        link = &(*link)->next;
    struct client *client = *link;
    if (client)
        *link = client->next;
    pthread_mutex_unlock(&database->mutex);
    return client;
}

static void give_back(struct database *database, struct client *client)
{
    struct client **link = &database->idle;

    client->used = true;
    pthread_mutex_lock(&database->mutex);
    client->next = database->idle;
    database->idle = client;
    for (int kept = 0; *link && kept < MOST_IDLE; kept++)
        link = &(*link)->next;
    struct client *oldest = *link;
    *link = NULL;
    pthread_mutex_unlock(&database->mutex);

    if (oldest)
        destroy(oldest);
}

/* The URL may ask for less. */
static struct client *connect_within(const struct database *database, int32_t milliseconds)
{
    static const char *const timeouts[] = {MONGOC_URI_CONNECTTIMEOUTMS, MONGOC_URI_SOCKETTIMEOUTMS,
                                           MONGOC_URI_SERVERSELECTIONTIMEOUTMS};
    mongoc_uri_t *uri = mongoc_uri_copy(database->uri);
    struct client *client = calloc(1, sizeof *client);

    for (size_t i = 0; i < SHORE_COUNT(timeouts); i++) {
        int32_t asked = mongoc_uri_get_option_as_int32(uri, timeouts[i], milliseconds);
        mongoc_uri_set_option_as_int32(uri, timeouts[i], asked > 0 ? MIN(asked, milliseconds) : milliseconds);
    }
    if (client)
        *client = (struct client){NULL, mongoc_client_new_from_uri(uri), milliseconds};
    mongoc_uri_destroy(uri);

    if (client && client->handle) {
        mongoc_client_set_error_api(client->handle, MONGOC_ERROR_API_VERSION_2);
        return client;
    }
    free(client);
    return NULL;
}

static shore_status status_of(const bson_error_t *error, bool late)
{
    if (error->domain == MONGOC_ERROR_CLIENT && error->code == MONGOC_ERROR_CLIENT_AUTHENTICATE)
        return SHORE_DENIED;
    if (error->domain == MONGOC_ERROR_SERVER && error->code == UNAUTHORIZED)
        return SHORE_DENIED;
    if (error->domain == MONGOC_ERROR_SERVER && error->code == OUT_OF_DISK_SPACE)
        return SHORE_NO_SPACE;
    return late ? SHORE_TIMEOUT : SHORE_IO;
}

/* An acknowledged write must survive the server's death, whatever the URL asks for, though that may name fewer servers
 * than a majority. A lone MongoDB 8 that is asked for a majority answers before it has written its journal. */
static bool demand_journal(mongoc_client_t *client, bson_error_t *error)
{
    mongoc_server_description_t *server = mongoc_client_select_server(client, true, NULL, error);
    if (!server)
        return false;

    mongoc_write_concern_t *concern = mongoc_write_concern_copy(mongoc_client_get_write_concern(client));
    if (strcmp(mongoc_server_description_type(server), "Standalone") == 0)
        mongoc_write_concern_set_w(concern, 1);
    else if (mongoc_write_concern_get_w(concern) == MONGOC_WRITE_CONCERN_W_DEFAULT ||
             !mongoc_write_concern_is_acknowledged(concern))
        mongoc_write_concern_set_w(concern, MONGOC_WRITE_CONCERN_W_MAJORITY);
    mongoc_write_concern_set_journal(concern, true);
    mongoc_client_set_write_concern(client, concern);
    mongoc_write_concern_destroy(concern);
    mongoc_server_description_destroy(server);
    return true;
}

static bool attempt(struct database *database, struct client *client, call_step *step, struct call *call)
{
    call->error = (bson_error_t){0};
    bool succeeded = client->used || demand_journal(client->handle, &call->error);
    if (succeeded) {
        mongoc_collection_t *collection =
            mongoc_client_get_collection(client->handle, database->name, call->collection);
        succeeded = step(collection, call);
        mongoc_collection_destroy(collection);
    }

    if (succeeded || call->error.domain == 0)
        give_back(database, client);
    else
        destroy(client);
    return succeeded;
}

static shore_status run(struct database *database, call_step *step, struct call *call)
{
    const shore_host *host = database->host;
    double start = host->now();
    double steps = round((shore_seconds(host->deadline()) - start) * 1000 / TIMEOUT_STEP_MILLISECONDS);
    int32_t milliseconds = (int32_t)MIN(MAX(steps, 1) * TIMEOUT_STEP_MILLISECONDS, INT32_MAX);
    struct client *client = take_idle(database, milliseconds);

    for (;;) {
        client = client ? client : connect_within(database, milliseconds);
        if (!client)
            return host->fail(SHORE_IO, "%s: libmongoc cannot make a client; is its name known?", database->where);

        bool was_idle = client->used;
        if (attempt(database, client, step, call) || call->error.domain == 0)
            return call->status;

        bool late = (host->now() - start) * 1000 > milliseconds - TIMEOUT_STEP_MILLISECONDS / 2.0;
        if (!was_idle || late || call->matched)
            return host->fail(status_of(&call->error, late), "%s: %s", database->where, call->error.message);
        client = NULL;
    }
}

static bool has_only_duplicates(const bson_t *reply)
{
    bson_iter_t errors;
    bson_iter_t error;
    bool only = bson_iter_init_find(&errors, reply, "writeErrors") && bson_iter_recurse(&errors, &error) &&
                !bson_has_field(reply, "writeConcernErrors");

    for (bson_iter_t code; only && bson_iter_next(&error);)
        only = bson_iter_recurse(&error, &code) && bson_iter_find(&code, "code") &&
               bson_iter_as_int64(&code) == DUPLICATE_KEY;
    return only;
}

static bool insert(mongoc_collection_t *collection, struct call *call)
{
    AUTO_BSON options = BCON_NEW("ordered", BCON_BOOL(false), "validate", BCON_BOOL(false));
    bson_t reply;

    bool succeeded =
        mongoc_collection_insert_many(collection, call->documents, call->count, options, &reply, &call->error) ||
        (call->error.code == DUPLICATE_KEY && has_only_duplicates(&reply));
    bson_destroy(&reply);
    return succeeded;
}

shore_status database_insert(struct database *database, const char *collection, const bson_t **documents, size_t count)
{
    return run(database, insert, &(struct call){collection, .documents = documents, .count = count});
}

static bool update_one(mongoc_collection_t *collection, struct call *call)
{
    bson_t reply;

    bool succeeded = mongoc_collection_update_one(collection, call->filter, call->argument, NULL, &reply, &call->error);
    call->matched = succeeded && document_integer(&reply, "matchedCount") > 0;
    bson_destroy(&reply);
    return succeeded;
}

shore_status database_update(struct database *database, const char *collection, const bson_t *filter,
                             const bson_t *update, bool *matched)
{
    struct call call = {collection, filter, update};

    shore_status status = run(database, update_one, &call);
    *matched = call.matched;
    return status;
}

static bool delete_many(mongoc_collection_t *collection, struct call *call)
{
    return mongoc_collection_delete_many(collection, call->filter, NULL, NULL, &call->error);
}

shore_status database_delete(struct database *database, const char *collection, const bson_t *filter)
{
    return run(database, delete_many, &(struct call){collection, filter});
}

static bool find(mongoc_collection_t *collection, struct call *call)
{
    mongoc_cursor_t *cursor = mongoc_collection_find_with_opts(collection, call->filter, call->argument, NULL);

    for (const bson_t *document; call->status == SHORE_OK && mongoc_cursor_next(cursor, &document);) {
        call->matched = true;
        call->status = call->visit ? call->visit(call->context, document) : SHORE_OK;
    }

    bool failed = mongoc_cursor_error(cursor, &call->error);
    mongoc_cursor_destroy(cursor);
    return !failed;
}

shore_status database_find(struct database *database, const char *collection, const bson_t *filter,
                           const bson_t *options, document_visitor *visit, void *context)
{
    return run(database, find, &(struct call){collection, filter, options, .visit = visit, .context = context});
}

static bool run_command(mongoc_collection_t *collection, struct call *call)
{
    return mongoc_collection_write_command_with_opts(collection, call->argument, NULL, NULL, &call->error);
}

shore_status database_command(struct database *database, const bson_t *command)
{
    return run(database, run_command, &(struct call){"$cmd", .argument = command});
}
