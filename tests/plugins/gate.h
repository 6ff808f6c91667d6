/* If the store has a FIFO `gate`, the first to come takes it away, and waits there until the test closes it. */
#ifndef TESTS_GATE_H
#define TESTS_GATE_H

#include <limits.h>
#include <unistd.h>

#include <shore/plugin.h>

static inline void pass_gate(const shore_host *host)
{
    char name[PATH_MAX];

    snprintf(name, sizeof name, "%s/gate", host->store);
    FILE *gate = fopen(name, "re");
    if (gate) {
        unlink(name);
        (void)fgetc(gate);
        (void)fclose(gate);
    }
}

#endif
