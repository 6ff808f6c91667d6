/* Last acts before a signal ends the process. */
#include "signals.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "client/files.h"
#include "core/error.h"

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, 0};

static const char *_Atomic doomed_path;
static char crash_message[ERROR_MESSAGE_SIZE];

static void remove_doomed(int number)
{
    const char *path = doomed_path;

    if (path)
        files_remove_tree(path);
    raise(number);
}

static void explain_crash(int number)
{
    if (write(STDERR_FILENO, crash_message, strlen(crash_message)) < 0)
        crash_message[0] = '\0';
    remove_doomed(number);
}

static void do_nothing(int number)
{
    (void)number;
}

/* What nohup or a sanitizer has set up stays. */
static void handle(const int *numbers, void (*handler)(int), int flags)
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    struct sigaction before;

    for (; *numbers; numbers++) {
        if (sigaction(*numbers, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(*numbers, &action, NULL);
    }
}

/* The handler runs once, and the signal that it raises again is fatal. */
static void handle_once(const int *numbers, void (*handler)(int))
{
    handle(numbers, handler, (int)SA_RESETHAND);
}

/* SIG_IGN would outlast an exec. */
void signals_survive_size_limit(void)
{
    handle((const int[]){SIGXFSZ, 0}, do_nothing, SA_RESTART);
}

static void mask_interrupts(int how)
{
    sigset_t set;

    sigemptyset(&set);
    for (const int *number = interrupts; *number; number++)
        sigaddset(&set, *number);
    pthread_sigmask(how, &set, NULL);
}

void signals_hold_interrupts(void)
{
    mask_interrupts(SIG_BLOCK);
}

void signals_remove_on_interrupt(const char *path)
{
    doomed_path = path;
    handle_once(interrupts, remove_doomed);
    mask_interrupts(SIG_UNBLOCK);
}

void signals_blame_crash_on(const char *name)
{
    crash_message[0] = '\0';
    if (!name)
        return;

    snprintf(crash_message, sizeof crash_message, "shore: crashed while reading %s, which may be damaged\n", name);
    for (char *byte = crash_message; byte[1]; byte++) {
        if (iscntrl((unsigned char)*byte))
            *byte = '?';
    }
    handle_once((const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGABRT, 0}, explain_crash);
}
