/* What the daemon keeps for one handle of a client. */
#include "sessions.h"

#include <sys/mman.h>

#include "../error.h"
#include "../sender.h"
#include "../thread.h"

/* Tokens fit a double, for the sake of clients whose JSON has no other numbers. */
#define TOKEN_MASK (((uint64_t)1 << 53) - 1)

/* Touching a part of a huge page maps all of it, which the budget does not see. So few sessions may have them. */
#define MEMORY_FOR_HUGE_PAGES SHORE_MIB(64)

static void destroy(struct daemon *daemon, struct session *session)
{
    budget_give(&daemon->mappings, session->mapped);
    pairing_end(&session->memory);
    pairing_end(&session->carrier);
    engine_end_session(daemon->engine, session->drafts, session->drafted);
    json_decref(session->sender);
    free(session);
}

static shore_status pair(struct daemon *daemon, const struct data_network *network, json_t *offer, json_t *answers,
                         struct pairing *pairing)
{
    const struct store *store = &daemon->engine->store;
    const shore_data_network *descriptor = &network->descriptor;
    json_auto_t *answer = json_object();
    shore_pairing terms = {0};

    if (descriptor->accept &&
        descriptor->accept(network->instance.state, offer, store->catalog.counters(store->core.catalog_instance),
                           &terms, answer) != SHORE_OK) {
        daemon->host->log(daemon->host, SHORE_LOG_DEBUG, "a client goes without %s: %s", descriptor->plugin.name,
                          error_message());
        return SHORE_OK;
    }
    *pairing = (struct pairing){network, terms};
    return json_object_set(answers, descriptor->plugin.name, answer) == 0 ? SHORE_OK : fail_memory();
}

static shore_status pair_all(struct daemon *daemon, struct session *session, json_t *offers, json_t *answers)
{
    const struct networks *networks = &daemon->networks;
    shore_status status = SHORE_OK;

    for (size_t i = 0; status == SHORE_OK && i < networks->data_count; i++) {
        const struct data_network *network = &networks->data[i];
        struct pairing *pairing = network->descriptor.send ? &session->carrier : &session->memory;
        json_t *offer = json_object_get(offers, network->descriptor.plugin.name);

        if (!pairing->network && (offer || i == networks->data_count - 1))
            status = pair(daemon, network, offer, answers, pairing);
    }
    return status;
}

static size_t find_peer(const struct session *session, const shore_peer *peer)
{
    size_t index = 0;

    while (index < session->peer_count && memcmp(&session->peers[index], peer, sizeof *peer) != 0)
        index++;
    return index;
}

static void drop_peer(struct session *session, size_t index)
{
    memmove(&session->peers[index], &session->peers[index + 1], (--session->peer_count - index) * sizeof(shore_peer));
}

/* A connection keeps only one session alive, so that sessions are as few as connections. */
static void add_peer(struct daemon *daemon, struct session *session, const shore_peer *peer)
{
    struct session *other;

    if (find_peer(session, peer) < session->peer_count)
        return;
    LIST_FOREACH(other, &daemon->sessions, link) {
        size_t index = find_peer(other, peer);
        if (index < other->peer_count)
            drop_peer(other, index);
    }
    if (session->peer_count == SESSION_PEERS)
        drop_peer(session, 0);
    session->peers[session->peer_count++] = *peer;
}

static bool try_to_enlist(struct daemon *daemon, struct session *session, const shore_peer *peer)
{
    SHORE_LOCKED(&daemon->mutex);

    if (daemon->session_count >= 2 * (size_t)daemon->settings.connections)
        return false;
    add_peer(daemon, session, peer);
    LIST_INSERT_HEAD(&daemon->sessions, session, link);
    daemon->session_count++;
    session->huge_pages = daemon->session_count <= daemon->settings.memory / MEMORY_FOR_HUGE_PAGES;
    return true;
}

/* Sessions that have lost their connections must not keep a new one out until the next sweep. */
static bool enlist(struct daemon *daemon, struct session *session, const shore_peer *peer)
{
    if (try_to_enlist(daemon, session, peer))
        return true;
    sessions_sweep(daemon, false);
    return try_to_enlist(daemon, session, peer);
}

shore_status session_begin(struct daemon *daemon, const shore_message *hello, json_t *text, json_t *answers,
                           struct session **begun)
{
    uint64_t drafts;

    struct session *session = calloc(1, sizeof *session);
    shore_status status = session ? engine_begin_session(daemon->engine, &drafts) : fail_memory();
    if (status != SHORE_OK) {
        free(session);
        return status;
    }

    *session = (struct session){.drafts = drafts, .proof = hello->proof, .key = hello->key, .users = 1};
    arc4random_buf(&session->token, sizeof session->token);
    session->token &= TOKEN_MASK;
    session->sender = sender_accept(json_object_get(text, "sender"));

    status = pair_all(daemon, session, json_object_get(text, "data"), answers);
    if (status == SHORE_OK && !enlist(daemon, session, &hello->peer))
        status = fail(SHORE_BUSY, "the daemon has too many sessions");
    if (status == SHORE_OK)
        *begun = session;
    else
        destroy(daemon, session);
    return status;
}

struct session *session_join(struct daemon *daemon, const shore_message *message, uint64_t token)
{
    struct session *session;
    SHORE_LOCKED(&daemon->mutex);

    LIST_FOREACH(session, &daemon->sessions, link) {
        if (session->token == token && session->proof == message->proof &&
            strcmp(session->key.text, message->key.text) == 0) {
            add_peer(daemon, session, &message->peer);
            session->users++;
            return session;
        }
    }
    return NULL;
}

/* True if it is over, and now the caller's to destroy. */
static bool delist_if_over(struct daemon *daemon, struct session *session)
{
    if (session->users > 0 || session->peer_count > 0)
        return false;
    LIST_REMOVE(session, link);
    daemon->session_count--;
    return true;
}

void session_leave(struct daemon *daemon, struct session *session, bool farewell)
{
    if (!session)
        return;

    pthread_mutex_lock(&daemon->mutex);
    session->users--;
    if (farewell)
        session->peer_count = 0;
    bool over = delist_if_over(daemon, session);
    pthread_mutex_unlock(&daemon->mutex);

    if (over)
        destroy(daemon, session);
}

bool session_keep_mapped(struct daemon *daemon, struct session *session, size_t size)
{
    SHORE_LOCKED(&daemon->mutex);

    session->recent = true;
    if (size > session->mapped && budget_take(&daemon->mappings, size - session->mapped, 0))
        session->mapped = size;
    return size <= session->mapped;
}

static void sweep(struct daemon *daemon, struct session *session, bool all)
{
    for (size_t i = session->peer_count; i-- > 0;) {
        if (all || !daemon->networks.message.is_connected(daemon_network(daemon), &session->peers[i]))
            drop_peer(session, i);
    }

    /* The pages keep their content, for the client has them too. */
    if (session->mapped > 0 && !session->recent && session->users == 0) {
        madvise(session->memory.terms.memory, session->mapped, MADV_DONTNEED);
        budget_give(&daemon->mappings, session->mapped);
        session->mapped = 0;
    }
    session->recent = false;
}

void sessions_sweep(struct daemon *daemon, bool all)
{
    LIST_HEAD(, session) over = {0};
    struct session *next;

    pthread_mutex_lock(&daemon->mutex);
    for (struct session *session = LIST_FIRST(&daemon->sessions); session; session = next) {
        next = LIST_NEXT(session, link);
        sweep(daemon, session, all);
        if (delist_if_over(daemon, session))
            LIST_INSERT_HEAD(&over, session, link);
    }
    pthread_mutex_unlock(&daemon->mutex);

    for (struct session *session = LIST_FIRST(&over); session; session = next) {
        next = LIST_NEXT(session, link);
        destroy(daemon, session);
    }
}
