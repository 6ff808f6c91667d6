/* The memory that tasks may hold. Nothing waits for it: a task that finds none is sent back, and tried again. */
#ifndef SHORE_DAEMON_BUDGET_H
#define SHORE_DAEMON_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct budget {
    uint64_t size;
    _Atomic uint64_t used;
};

/* False unless `reserve` is left afterwards. */
static inline bool budget_take(struct budget *budget, uint64_t amount, uint64_t reserve)
{
    uint64_t used = budget->used;

    do {
        if (amount > budget->size - used || reserve > budget->size - used - amount)
            return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + amount));
    return true;
}

static inline void budget_give(struct budget *budget, uint64_t amount)
{
    budget->used -= amount;
}

#endif
