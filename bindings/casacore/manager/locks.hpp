// casacore's lock on a table, which a table in SHORE needs only where a program asks for it.
#pragma once

#include <casacore/tables/Tables/PlainTable.h>
#include <casacore/tables/Tables/TableLockData.h>

namespace dropin
{

bool locks_automatically(const casacore::PlainTable &table);

// Has casacore believe that it holds the lock.
void pretend_lock(casacore::PlainTable &table, casacore::FileLocker::LockType type);

// Gives up an automatic lock that casacore has really taken, and keeps up the pretence.
void relax_lock(casacore::PlainTable &table);

// Hides the lock for a scope, in which casacore then neither asks for it nor releases it.
class HiddenLock
{
  public:
    explicit HiddenLock(casacore::PlainTable &table);
    HiddenLock(const HiddenLock &) = delete;
    HiddenLock &operator=(const HiddenLock &) = delete;
    ~HiddenLock();

  private:
    casacore::LockFile &lock_;
    casacore::FiledesIO *file_;
};

// The lock file also tells of changes, to hasDataChanged() and to programs that run without the preload library.
void read_change_counters(casacore::PlainTable &table);
void count_change(casacore::PlainTable &table, bool description_changed);

} // namespace dropin
