/* The link to a store that this process opens itself. */
#include "core/cells.h"
#include "core/directory.h"
#include "core/error.h"
#include "core/options.h"
#include "core/sender.h"
#include "core/site.h"
#include "core/wait.h"
#include "link.h"

struct embedded {
    struct link link;
    struct engine *engine;
    json_t *defaults;
    json_t *sender;
    uint64_t session;
    atomic_bool drafted;
};

static shore_status prepare(struct link *link, json_t *dictionary, json_t *options)
{
    struct embedded *embedded = (struct embedded *)link;
    double max_age = 0; /* of no use here, but what a daemon's client may not give is refused here too */

    shore_status status =
        workflows_merge_options(&embedded->engine->workflows, dictionary, options, embedded->defaults);
    if (status == SHORE_OK)
        status = options_seconds(dictionary, "max_age", &max_age);
    return status == SHORE_OK ? options_adopt_timeout(dictionary) : status;
}

static shore_status run(struct link *link, struct job *job)
{
    struct embedded *embedded = (struct embedded *)link;

    if (json_object_get(job->dictionary, "draft"))
        embedded->drafted = true;
    job->session = embedded->session;
    job->sender = embedded->sender;

    shore_status status = wait_and_run(embedded->engine, job);
    if (job->stamp.only_a_hint)
        job->stamp.changed = NULL;
    return status;
}

static void *allocate(struct link *link, size_t size)
{
    (void)link;
    return cells_allocate(size);
}

static void release(struct link *link, void *buffer)
{
    (void)link;
    free(buffer);
}

static void close_link(struct link *link)
{
    struct embedded *embedded = (struct embedded *)link;

    if (embedded->session)
        engine_end_session(embedded->engine, embedded->session, embedded->drafted);
    if (embedded->engine)
        engine_close(embedded->engine);
    json_decref(embedded->sender);
    free(embedded);
}

/* Only the stages know the options, and a misspelt one must not leave a new store behind. Faults in the configuration
 * are left for the engine to report. */
static shore_status check_before_creating(const char *path, const char *config_file, json_t *defaults)
{
    if (json_object_size(defaults) == 0 || directory_is_marked(path))
        return SHORE_OK;

    SHORE_AUTO_FREE char *directory = realpath(path, NULL);
    AUTO_SITE site = {0};
    struct workflows workflows = {0};
    struct failure failure = {0};

    if (site_open(&site, directory, config_file) == SHORE_OK &&
        workflows_open(&workflows, &site.config, &site.host) == SHORE_OK)
        failure_keep(&failure, workflows_check_options(&workflows, defaults));
    workflows_close(&workflows);
    return failure_raise(&failure);
}

shore_status embedded_open(struct link **link, const char *url, const struct link_settings *settings, json_t *defaults)
{
    struct embedded *embedded = calloc(1, sizeof *embedded);
    if (!embedded)
        return fail_memory();
    *link = &embedded->link;
    embedded->link = (struct link){prepare, run, allocate, release, close_link};
    embedded->defaults = defaults;
    embedded->sender = sender_describe();

    shore_status status = check_before_creating(url, settings->config, defaults);
    if (status == SHORE_OK)
        status = engine_open(&embedded->engine, url, settings->config);
    if (status != SHORE_OK)
        return status;
    embedded->link.pool = embedded->engine->store.pool;

    status = workflows_check_options(&embedded->engine->workflows, defaults);
    return status == SHORE_OK ? engine_begin_session(embedded->engine, &embedded->session) : status;
}
