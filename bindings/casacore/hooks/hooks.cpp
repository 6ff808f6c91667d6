// Hands the hooks to the preload library.
#include "hooks.hpp"

#include "../manager/manager.hpp"

namespace dropin
{

HookTable stock;

Session *shared_session(const ColumnSet &set)
{
    Session *session = session_of(set);

    return session && session->is_shared() && !session->is_busy() ? session : nullptr;
}

} // namespace dropin

void shore_casacore_hook(dropin::HookTable *table)
{
    register_shorestman();
    dropin::stock = *table;
    dropin::Session::has_hooks = true;

    dropin::hook_accessors(*table);
    dropin::hook_columns(*table);
    dropin::hook_creation(*table);
    dropin::hook_directories(*table);
    dropin::hook_locking(*table);
}
