// Lets processes use a table in SHORE at the same time. A lock that a program asks for itself is still taken.
#include <casacore/tables/Tables/ColumnSet.h>

#include "../manager/locks.hpp"
#include "../manager/manager.hpp"
#include "hooks.hpp"

namespace dropin
{
namespace
{

bool put_file(PlainTable &self, bool always)
{
    Session *session = shared_session(*self.colSetPtr_p);
    if (!session)
        return stock.put_file(self, always);

    const bool changed = session->flush(always);
    self.tableChanged_p = false;
    return changed;
}

void flush_table(PlainTable &self, bool fsync, bool recursive)
{
    stock.flush(self, fsync, recursive);
    if (Session *session = session_of(*self.colSetPtr_p); session && fsync)
        session->make_durable();
}

// A table whose lock was released may have been left alone for any time.
void lock_in_pretence(PlainTable &table, Session &session, FileLocker::LockType type)
{
    if (table.hasLock(FileLocker::Read))
        session.catch_up();
    else
        session.refresh();
    pretend_lock(table, type);
}

void lock_by_itself(ColumnSet &self, int type, bool wait)
{
    Session *session = shared_session(self);
    auto *table = static_cast<PlainTable *>(self.baseTablePtr_p);

    if (session && locks_automatically(*table))
        lock_in_pretence(*table, *session, FileLocker::LockType(type));
    else
        stock.lock_by_itself(self, type, wait);
}

// python-casacore asks for a read lock before each call, so that is no sign of what the program wants.
bool lock_table(PlainTable &self, int type, unsigned attempts)
{
    Session *session = shared_session(*self.colSetPtr_p);
    if (!session)
        return stock.lock(self, type, attempts);

    if (type == FileLocker::Read && locks_automatically(self)) {
        lock_in_pretence(self, *session, FileLocker::Read);
        return true;
    }

    const bool had_lock = self.hasLock(FileLocker::Read);
    if (!self.lockPtr_p->acquire(nullptr, FileLocker::LockType(type), attempts))
        return false;
    if (had_lock && type == FileLocker::Read) {
        session->catch_up();
    } else {
        session->refresh();
        session->trust_program();
    }
    return true;
}

void resync_table(PlainTable &self)
{
    Session *session = shared_session(*self.colSetPtr_p);
    if (!session) {
        stock.resync(self);
        return;
    }

    session->trust_program();
    session->refresh();
    session->trust_program();
}

} // namespace

void hook_locking(HookTable &table)
{
    table.put_file = put_file;
    table.flush = flush_table;
    table.lock = lock_table;
    table.lock_by_itself = lock_by_itself;
    table.resync = resync_table;
}

} // namespace dropin
