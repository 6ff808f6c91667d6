/* `shore import --append`. Each file becomes a draft, and so does the object. Their whole then takes its place, unless
 * it has changed meanwhile. */
#include "append.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "array/frozen.h"
#include "assembly.h"
#include "chosen_store.h"
#include "flags.h"
#include "output.h"
#include "readers.h"
#include "transfer/importer.h"

enum {
    MAX_USUAL_JOBS = 8,
    MAX_JOBS = 256,
    MAX_ATTEMPTS = 100,
};

static size_t count_jobs(const struct invocation *invocation, size_t files)
{
    cpu_set_t usable;
    int processors = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : MAX_USUAL_JOBS;
    uint64_t jobs = flag_count(invocation, "jobs", (uint64_t)MIN(processors, MAX_USUAL_JOBS));

    return MIN(jobs, files);
}

/* In a cluster, the drafts must be at the daemon that has the object. */
static shore_status open_at_owner(struct invocation *invocation, const char *doid)
{
    json_auto_t *description = NULL;

    shore_status status = chosen_store_open(invocation, STORE_CREATED);
    if (status != SHORE_OK || library_query(invocation->store, doid, NULL, NULL,
                                            json_pack("{sb ss}", "local", true, "omit", "columns")) == SHORE_OK)
        return status;

    status = library_query(invocation->store, doid, NULL, &description, json_pack("{ss}", "omit", "columns"));
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;
    status = chosen_store_redirect(invocation, shore_type_text(description, "location"));
    return status == SHORE_OK ? chosen_store_open(invocation, STORE_EXISTING) : status;
}

/* Makes part 0 of the object, and sets *revision. That stays NULL if there is no object. */
static shore_status draft_object(const struct invocation *invocation, const struct parts *parts, json_t **revision)
{
    SHORE_AUTO_FREE char *part = parts_doid(parts, 0, "");
    json_auto_t *description = NULL;
    json_auto_t *options = NULL;

    shore_status status = library_query(invocation->store, parts->doid, NULL, &description,
                                        json_pack("{sb ss}", "revision", true, "omit", "columns"));
    if (status != SHORE_OK)
        return status == SHORE_NOT_FOUND ? SHORE_OK : status;
    *revision = json_incref(json_object_get(description, "revision"));

    status = part ? frozen_options(invocation, parts->doid, &options) : fail_memory();
    if (status != SHORE_OK)
        return status;
    json_object_set(options, "to_draft", json_true());
    status = library_transfer(shore_copy, invocation->store, &(shore_ref){parts->doid}, &(shore_ref){part},
                              json_incref(options));
    return status == SHORE_OK ? frozen_release(invocation) : status;
}

static json_t *provenance_of(const struct parts *parts, json_t *report)
{
    return json_pack("{so s[{ss sI sO}]}", "source", importer_source(parts_name(parts, 1)), "steps", "op", "append",
                     "files", (json_int_t)parts->last, "along", json_object_get(report, "along"));
}

static shore_status attempt(const struct invocation *invocation, struct parts *parts, const char *whole,
                            json_t **report)
{
    bool replaces = flag_value(invocation, "overwrite");
    json_auto_t *steps = PICK_STEPS(invocation);
    json_auto_t *revision = NULL;

    shore_status status = replaces ? SHORE_OK : draft_object(invocation, parts, &revision);
    parts->first = revision ? 0 : 1;
    if (status == SHORE_OK)
        status = steps ? assembly_run(parts, flag_text(invocation, "along"), steps, report) : fail_memory();
    if (status != SHORE_OK)
        return status;
    return importer_publish(invocation->store, whole, parts->doid,
                            json_pack("{so sb sO*}", "provenance", provenance_of(parts, *report), "overwrite",
                                      replaces || revision, "to_revision", revision));
}

static shore_status publish(const struct invocation *invocation, struct parts *parts, json_t **report)
{
    SHORE_AUTO_FREE char *whole = parts_whole(parts, "");
    SHORE_AUTO_FREE char *former = parts_doid(parts, 0, "");

    if (!whole || !former)
        return fail_memory();
    for (int attempts = 1;; attempts++) {
        shore_status status = attempt(invocation, parts, whole, report);
        if ((status != SHORE_CHANGED && status != SHORE_EXISTS) || attempts == MAX_ATTEMPTS)
            return status;

        json_decref(*report);
        *report = NULL;
        library_delete(invocation->store, whole, NULL, json_pack("{sb}", "draft", true));
        library_delete(invocation->store, former, NULL, json_pack("{sb}", "draft", true));
    }
}

shore_status append_run(struct invocation *invocation)
{
    size_t files = (size_t)invocation->operand_count - 1;
    struct parts parts = {invocation->operands[files], invocation->operands, files};
    AUTO_READERS readers = {&parts, flag_text(invocation, "format")};
    json_auto_t *report = NULL;
    struct stat facts;

    if (flag_count(invocation, "jobs", 1) == 0 || flag_count(invocation, "jobs", 1) > MAX_JOBS)
        return misused(invocation, "--jobs takes 1 to 256");
    /* As after `*.nc` alone, which would silently leave out the last file. */
    if (stat(parts.doid, &facts) == 0 && S_ISREG(facts.st_mode))
        return misused(invocation, "the last operand is a file; end with the object to append to");

    shore_status status = readers_start(&readers, count_jobs(invocation, files));
    if (status == SHORE_OK)
        status = open_at_owner(invocation, parts.doid);
    parts.store = invocation->store;
    if (status == SHORE_OK)
        status = readers_collect(&readers);
    if (status != SHORE_OK)
        return status;
    status = publish(invocation, &parts, &report);
    if (status != SHORE_OK)
        return fail(status, "append to %s: %s", parts.doid, error_message());

    json_object_update_new(
        report, json_pack("{ss sI sO}", "doid", parts.doid, "files", (json_int_t)files, "warnings", output_warnings()));
    return output_report(invocation, json_incref(report));
}
