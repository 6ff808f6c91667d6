/* Sends a task to the daemon once, and sees it through. */
#include "attempt.h"

#include "core/error.h"
#include "download.h"

struct attempt {
    struct conversation *conversation;
    const struct upload *upload;
    struct download download; /* it has no cells unless the task is a get */
    shore_turn *turn;
    struct area area;
    struct failure failure; /* on this side, after which the task is cancelled */
};

static shore_status send_task(struct attempt *attempt, struct admission *admission, const char *text)
{
    json_auto_t *header = conversation_request(attempt->conversation, "task");
    const shore_cells *target = attempt->download.cells;
    shore_status status = SHORE_OK;

    if (wire_set_count(header, "session", admission->session) != 0)
        return fail_memory();
    if (!shore_turn_has_come(attempt->turn) && json_object_set_new_nocheck(header, "hold", json_true()) != 0)
        return fail_memory();
    if (attempt->upload)
        return upload_begin(attempt->upload, attempt->conversation, admission, &attempt->area, header, text);
    if (target)
        status = area_choose(&attempt->area, admission, target->data, target->data ? target->capacity : SHORE_ROW_LIMIT,
                             header);
    return status == SHORE_OK ? conversation_say(attempt->conversation, header, text, (shore_bytes){0}, false) : status;
}

static shore_status proceed(struct attempt *attempt)
{
    json_auto_t *header = conversation_header(attempt->conversation, "proceed");

    shore_status status = shore_await_turn(attempt->turn);
    return status == SHORE_OK ? conversation_say(attempt->conversation, header, NULL, (shore_bytes){0}, false) : status;
}

static shore_status answer(struct attempt *attempt, const struct letter *letter)
{
    if (letter_is(letter, "ready"))
        return proceed(attempt);
    if (letter_is(letter, "want") && attempt->upload)
        return upload_answer(attempt->upload, attempt->conversation, &attempt->area.path, letter);
    if (letter_is(letter, "want") || !attempt->download.cells)
        return fail(SHORE_IO, "the daemon sends a \"%s\" that has no part in this task", letter->type);

    shore_status status = download_take(&attempt->download, &attempt->area.path, letter);
    if (status == SHORE_OK)
        conversation_say_briefly(attempt->conversation, "taken");
    return status;
}

/* A task that is cancelled is heard out, since only then is the daemon done with its area. */
static shore_status transfer(struct attempt *attempt, struct letter *letter)
{
    for (;;) {
        shore_status status = conversation_hear(attempt->conversation, letter);
        if (status != SHORE_OK || !conversation_must_answer(letter))
            return status;
        if (attempt->failure.status != SHORE_OK)
            continue;

        failure_keep(&attempt->failure, answer(attempt, letter));
        if (attempt->failure.status != SHORE_OK)
            conversation_say_briefly(attempt->conversation, "cancel");
    }
}

static shore_status read_reply(struct attempt *attempt, struct job *job, const struct letter *reply)
{
    static const char *const kept[] = {"task_id", "profiling", "error"};
    json_auto_t *text = NULL;

    shore_status status = conversation_read_reply(reply, &text);
    for (size_t i = 0; i < SHORE_COUNT(kept); i++)
        json_object_set_nocheck(job->dictionary, kept[i], json_object_get(text, kept[i]));
    job->reply = json_incref(json_object_get(text, "reply"));

    if (status != SHORE_OK || !attempt->download.cells)
        return status;
    wire_read_count(json_object_get(reply->header, "column_rows"), &job->column_rows);
    return download_take(&attempt->download, &attempt->area.path, reply);
}

shore_status attempt_run(struct conversation *conversation, struct admission *admission, struct job *job,
                         const struct upload *upload, const char *text, struct letter *last)
{
    struct attempt attempt = {conversation, upload, .turn = job->turn};

    if (job->cells && !upload)
        attempt.download = download_new(job->cells);
    letter_close(last);
    shore_status status = send_task(&attempt, admission, text);
    if (status == SHORE_OK)
        status = transfer(&attempt, last);
    if (status != SHORE_OK)
        letter_close(last);

    bool replied = letter_is(last, "reply");
    if (attempt.failure.status != SHORE_OK)
        status = failure_raise(&attempt.failure);
    else if (replied)
        status = read_reply(&attempt, job, last);

    if (status != SHORE_OK || !replied)
        download_undo(&attempt.download);
    area_leave(&attempt.area, attempt.download.cells && (!last->type || letter_is(last, "unknown")));
    return status;
}
