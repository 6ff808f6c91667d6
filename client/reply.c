/* What a thread can ask about its last call: the reply and the error. */
#include "reply.h"

#include <pthread.h>
#include <stdarg.h>

#include "core/error.h"
#include "shore.h"

struct reply {
    const char *fixed; /* if not NULL, the reply is this, and the rest is left over from an earlier call */
    json_t *dictionary;
    json_t *answer;
    char *text;
};

static _Thread_local struct reply last;
static pthread_key_t cleanup;

static void release(void *argument)
{
    struct reply *reply = argument;

    json_decref(reply->dictionary);
    json_decref(reply->answer);
    free(reply->text);
    *reply = (struct reply){0};
}

__attribute__((constructor)) static void create_key(void)
{
    pthread_key_create(&cleanup, release);
}

void reply_clear(void)
{
    last.fixed = "{}";
}

void reply_buffered(void)
{
    last.fixed = "{\"buffered\": true}";
}

void reply_keep(const struct job *job)
{
    release(&last);
    pthread_setspecific(cleanup, &last);
    last.dictionary = json_incref(job->dictionary);
    last.answer = json_incref(job->reply);
}

SHORE_EXPORT const char *shore_reply(void)
{
    static const char *const keys[] = {"operation", "task_id", "profiling", "error"};

    if (last.fixed)
        return last.fixed;
    if (last.answer && !last.text) {
        for (size_t i = 0; i < SHORE_COUNT(keys); i++)
            json_object_set(last.answer, keys[i], json_object_get(last.dictionary, keys[i]));
        last.text = shore_json_text(last.answer, 0);
    }
    return last.text ? last.text : "{}";
}

SHORE_EXPORT const char *shore_error(void)
{
    return error_message();
}

SHORE_EXPORT shore_status shore_fail(shore_status status, const char *format, ...)
{
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reply_clear();
    return fail(status, "%s", message);
}
