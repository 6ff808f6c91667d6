// Mends a table's directory when it is opened, and gives the copy of a table an object of its own.
#include <casacore/casa/OS/Path.h>
#include <casacore/tables/Tables/ColumnSet.h>

#include "../conversion/convert.hpp"
#include "../manager/twins.hpp"
#include "hooks.hpp"

namespace dropin
{
namespace
{

// Each attempt is lost only if another process has saved a description during it.
constexpr int OPEN_ATTEMPTS = 100;

// False if the store has nothing to mend it with.
bool restore_files(const std::string &directory)
{
    Json report;
    Guard guard;

    if (!Home::is_one(directory))
        return false;
    const Home home = Home::claim(directory, report);
    guard.open(directory);

    const Guard::Brief brief(guard);
    const Json files = Description::reported(home.object().query()).files;
    if (files)
        home.write_files(files);
    return bool(files);
}

void open_table(Table &self, const String &name, const String &type, int option, const TableLock &lock,
                const TSMOption &tsm)
{
    bool was_restored = false;

    for (int attempt = 1;; attempt++) {
        try {
            stock.open_table(self, name, type, option, lock, tsm);
            return;
        } catch (const Outdated &) {
            if (attempt == OPEN_ATTEMPTS)
                throw;
        } catch (const Failure &) {
            throw;
        } catch (const AipsError &) {
            if (std::exchange(was_restored, true) || name.empty() || !restore_files(Path(name).absoluteName()))
                throw;
        }
    }
}

void close_table(PlainTable &self)
{
    stock.close_table(self);
    if (Session *session = session_of(*self.colSetPtr_p))
        session->close(self.isMarkedForDelete());
}

// The copy of a stock table is a new table too.
void copy_table(const BaseTable &self, const String &name, int option)
{
    const String target = self.makeAbsoluteName(name);
    auto &source = const_cast<BaseTable &>(self);
    const auto *plain = dynamic_cast<const PlainTable *>(&self);

    if (NoTwins::is_wanted() || target == self.name_p || !self.madeDir_p || !plain) {
        stock.copy_table(self, name, option);
    } else if (is_convertible(*plain)) {
        source.flush(false, true);
        self.prepareCopyRename(target, option);
        convert(Table(&source), target, Storage::shore_if_twinned);
    } else {
        stock.copy_table(self, name, option);
        if (Json report; Home::is_one(target))
            Home::claim(target, report);
    }
}

} // namespace

void hook_directories(HookTable &table)
{
    table.open_table = open_table;
    table.close_table = close_table;
    table.copy_table = copy_table;
}

} // namespace dropin
