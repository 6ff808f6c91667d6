// Lets processes create the same table at once: the first one makes it, and the others join it.
#include <casacore/tables/Tables/ColumnSet.h>
#include <casacore/tables/Tables/SetupNewTab.h>
#include <fcntl.h>
#include <sys/file.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "../manager/locks.hpp"
#include "../manager/twins.hpp"
#include "contemporaries.hpp"
#include "hooks.hpp"

extern "C" {
#include "client/files.h"
}

namespace dropin
{
namespace
{

// Creations in one directory take turns. Where it cannot be locked, or another program keeps it so, they go ahead, as
// in stock casacore.
class Turn
{
  public:
    explicit Turn(const std::string &table)
        : descriptor_(open(std::filesystem::path(table).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC))
    {
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);

        while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
               std::chrono::steady_clock::now() < deadline)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;
    ~Turn()
    {
        flock(descriptor_, LOCK_UN);
        files_close(&descriptor_);
    }

  private:
    int descriptor_;
};

// Keywords are left out, since programs put the time and their own name there.
uint64_t fingerprint(const std::string &directory, const TableDesc &desc, Row rows)
{
    std::ostringstream text;

    text << std::filesystem::weakly_canonical(directory) << rows;
    for (uInt i = 0; i < desc.ncolumn(); i++)
        text << ' ' << desc[i].name() << ' ' << desc[i].dataType() << desc[i].isArray() << desc[i].ndim()
             << desc[i].shape();
    return std::hash<std::string>()(text.str());
}

// A process that creates a table once more wants a new one.
bool is_first_attempt(uint64_t attempt)
{
    static auto *const mutex = new std::mutex;
    static auto *const attempts = new std::set<std::pair<pid_t, uint64_t>>;
    const std::lock_guard lock(*mutex);

    return attempts->emplace(getpid(), attempt).second;
}

bool should_join(const std::string &directory, const Creation &ours, bool is_first)
{
    Guard guard;

    if (!Home::is_one(directory) || PlainTable::tableCache()(directory))
        return false;
    guard.open(directory);

    const Creation theirs = guard.state().creation;
    if (guard.try_exclusive(GUARD_CREATORS, 0))
        return is_first && theirs.fingerprint == ours.fingerprint && is_contemporary(theirs, ours);
    if (theirs.fingerprint != ours.fingerprint)
        throw Failure(SHORE_EXISTS, "cannot create " + directory +
                                        ": another process has just created it, with other columns or rows");
    return true;
}

// casacore builds the table in a directory of its own, and is then pointed at the real one.
template <typename Build> void join(PlainTable &table, const TableLock &lock, Build build)
{
    const std::string directory = table.name_p;
    char *made = nullptr;

    check(files_make_sibling(directory.c_str(), &made));
    const auto clean_up = [&](char *path) {
        Session::joined_directory = nullptr;
        PlainTable::tableCache().remove(path);
        files_remove_tree(path);
        free(path);
    };
    {
        const std::unique_ptr<char, decltype(clean_up)> scratch(made, clean_up);
        Session::joined_directory = &directory;
        table.name_p = made;
        build();
    }

    const std::unique_ptr<TableLockData> scratch_lock(table.lockPtr_p);
    auto real_lock = std::make_unique<TableLockData>(lock, PlainTable::releaseCallBack, &table);
    table.name_p = directory;
    real_lock->makeLock(directory, false, FileLocker::Write);
    table.lockPtr_p = real_lock.get();
    table.colSetPtr_p->linkToLockObject(real_lock.get());
    if (locks_automatically(table))
        pretend_lock(table, FileLocker::Write);

    Session *session = shared_session(*table.colSetPtr_p);
    if (!session)
        throw Failure(SHORE_EXISTS, "another process has just created " + directory +
                                        ", and a table with columns on stock storage cannot be created together");
    session->finish_joining();
    table.lockPtr_p = real_lock.release();
    PlainTable::tableCache().define(directory, &table);
}

void create_table(PlainTable &self, SetupNewTable &setup, unsigned long long rows, bool initialize,
                  const TableLock &lock, int endian, const TSMOption &tsm)
{
    const auto build = [&](bool with_defaults) {
        stock.create_table(self, setup, rows, with_defaults, lock, endian, tsm);
    };
    if (!setup.isUsed()) {
        setup.handleUnbound();
        reunite_namesakes(*setup.columnSetPtr());
    }
    if (NoTwins::is_wanted() || setup.isMarkedForDelete() || setup.isUsed()) {
        build(initialize);
        return;
    }

    const Turn turn(self.name_p);
    const Creation ours = own_creation(fingerprint(self.name_p, *setup.tableDescPtr(), rows));
    const bool joins =
        should_join(self.name_p, ours, is_first_attempt(ours.fingerprint)) && self.option_p == Table::New;
    if (joins)
        join(self, lock, [&] { build(false); });
    else
        build(initialize);

    Session *session = shared_session(*self.colSetPtr_p);
    if (session)
        session->guard().share(GUARD_CREATORS);
    if (session && !joins) {
        session->guard().state().creation = ours;
        if (initialize)
            session->commit();
    }
}

} // namespace

void hook_creation(HookTable &table)
{
    table.create_table = create_table;
}

} // namespace dropin
