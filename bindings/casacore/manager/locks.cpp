// casacore's lock on a table.
#include "locks.hpp"

#include <casacore/tables/Tables/ColumnSet.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <endian.h>
#include <unistd.h>

#include "../cells/failure.hpp"

namespace dropin
{
namespace
{

// In the lock file: a count and 32 pairs of numbers for those who wait, and then the size of the counters.
constexpr off_t COUNTERS_OFFSET = (1 + 2 * 32) * sizeof(uint32_t);

casacore::FileLocker &locker_of(casacore::PlainTable &table)
{
    return table.lockPtr_p->itsLock->itsLocker;
}

} // namespace

bool locks_automatically(const casacore::PlainTable &table)
{
    return table.lockPtr_p->option() == casacore::TableLock::AutoLocking;
}

void pretend_lock(casacore::PlainTable &table, casacore::FileLocker::LockType type)
{
    locker_of(table).itsReadLocked = true;
    locker_of(table).itsWriteLocked |= type == casacore::FileLocker::Write;
}

void relax_lock(casacore::PlainTable &table)
{
    casacore::FileLocker &locker = locker_of(table);
    const auto held = locker.itsWriteLocked ? casacore::FileLocker::Write : casacore::FileLocker::Read;

    if (locks_automatically(table) && locker.itsReadLocked) {
        locker.release();
        pretend_lock(table, held);
    }
}

HiddenLock::HiddenLock(casacore::PlainTable &table)
    : lock_(*table.lockPtr_p->itsLock), file_(std::exchange(lock_.itsFileIO, nullptr))
{
}

HiddenLock::~HiddenLock()
{
    lock_.itsFileIO = file_;
}

void read_change_counters(casacore::PlainTable &table)
{
    casacore::Block<casacore::Bool> managers_changed;
    casacore::rownr_t rows = 0;
    casacore::uInt columns = 0;
    casacore::Bool table_changed = false;

    table.lockSync_p.memoryIO().clear();
    table.lockPtr_p->getInfo(table.lockSync_p.memoryIO());
    table.lockSync_p.read(rows, columns, table_changed, managers_changed);
}

// casacore's own putInfo would wait for the disk.
void count_change(casacore::PlainTable &table, bool description_changed)
{
    const casacore::Block<casacore::Bool> all_changed(table.colSetPtr_p->blockDataMan_p.size(), true);
    casacore::MemoryIO &counters = table.lockSync_p.memoryIO();

    if (locker_of(table).fd() < 0 || !table.lockPtr_p->itsLock->itsWritable)
        return;
    read_change_counters(table);
    table.lockSync_p.write(table.colSetPtr_p->nrow(), table.tdescPtr_p->ncolumn(), description_changed, all_changed);

    const uint32_t size = htobe32(counters.length());
    std::string bytes(reinterpret_cast<const char *>(&size), sizeof size);
    bytes.append(reinterpret_cast<const char *>(counters.getBuffer()), counters.length());
    if (pwrite(locker_of(table).fd(), bytes.data(), bytes.size(), COUNTERS_OFFSET) < 0)
        check(fail_errno(errno, "cannot write %s/table.lock", table.tableName().c_str()));
}

} // namespace dropin
