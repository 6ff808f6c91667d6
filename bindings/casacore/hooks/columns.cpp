// Gives stock managers their twins, and lets processes change the columns of one table.
#include <casacore/tables/Tables/ColumnSet.h>
#include <casacore/tables/Tables/PlainColumn.h>

#include "../manager/locks.hpp"
#include "../manager/twins.hpp"
#include "hooks.hpp"

namespace dropin
{
namespace
{

bool may_have_twins(const ColumnSet &set)
{
    return !NoTwins::is_wanted() && dynamic_cast<PlainTable *>(set.baseTablePtr_p);
}

void rebind_columns(ColumnSet &set, const DataManager *from, DataManager *to)
{
    for (const auto &[name, any] : set.colMap_p) {
        if (auto *column = static_cast<PlainColumn *>(any); column->dataManager() == from)
            column->bind(to);
    }
}

void replace_by_twin(ColumnSet &set, void *&place)
{
    const std::unique_ptr<DataManager> replaced(static_cast<DataManager *>(place));
    DataManager *twin = make_twin(*replaced, replaced->dataManagerName()).release();

    twin->setSeqnr(replaced->sequenceNr());
    place = twin;
    rebind_columns(set, replaced.get(), twin);
}

void init_managers(ColumnSet &self, unsigned long long rows, bool big_endian, const TSMOption &tsm, Table &table)
{
    for (void *&place : self.blockDataMan_p) {
        if (may_have_twins(self) && has_twin(*static_cast<DataManager *>(place), *self.tdescPtr_p))
            replace_by_twin(self, place);
    }
    stock.init_managers(self, rows, big_endian, tsm, table);
}

// Processes that add the same column at once all get the one that the first has added.
bool take_over(Session &session, const ColumnSet &set, const ColumnDesc &column)
{
    if (!set.tdescPtr_p->isColumn(column.name()) || !session.take_over_column(column.name()))
        return false;

    const ColumnDesc &present = set.tdescPtr_p->columnDesc(column.name());
    if (present.dataType() != column.dataType() || present.isArray() != column.isArray() ||
        present.ndim() != column.ndim() || !present.shape().isEqual(column.shape()))
        throw Failure(SHORE_EXISTS, "another process has added a column " + std::string(column.name()) +
                                        " of another type or shape to " + std::string(set.baseTablePtr_p->tableName()));
    return true;
}

// Runs `add` while no other process of this directory can change the description, and with all that they have done.
template <typename Add> void add_in_turn(Session &session, ColumnSet &set, Add add)
{
    set.checkWriteLock(true);
    session.begin_change();

    const std::shared_ptr<Session> kept = session.shared_from_this();
    const Guard::Brief brief(session.guard());
    const HiddenLock hidden(*static_cast<PlainTable *>(set.baseTablePtr_p));
    session.refresh();
    add();
}

void add_column(ColumnSet &self, const ColumnDesc &column, DataManager *manager)
{
    Session *session = shared_session(self);
    if (!session) {
        stock.add_column(self, column, manager);
        return;
    }

    add_in_turn(*session, self, [&] {
        if (!take_over(*session, self, column))
            stock.add_column(self, column, manager);
    });
}

// TaQL copies a column with its manager, whose name it makes unique only where that is the name of the type.
String name_for(const ColumnSet &set, const DataManager &manager, const TableDesc &columns)
{
    const Manager *twin = as_manager(const_cast<DataManager *>(&manager));
    const Session *session = session_of(set);
    const String name = manager.dataManagerName();

    if (twin && columns.ncolumn() > 0 && set.uniqueDataManagerName(name) != name)
        return set.uniqueDataManagerName(twin->stock_type() + "_" + columns[0].name().c_str());
    return session && session->has_merged_columns() ? set.uniqueDataManagerName(name) : name;
}

void add_manager(ColumnSet &self, const TableDesc &columns, const DataManager &manager, bool big_endian,
                 const TSMOption &tsm, Table &table)
{
    const bool gets_twin = may_have_twins(self) && (session_of(self) || !has_stock_managers(self)) &&
                           has_twin(manager, columns) && has_twin(manager, *self.tdescPtr_p);
    const auto add = [&] {
        const bool is_twin = gets_twin || manager.dataManagerType() == MANAGER_TYPE;
        const std::unique_ptr<Manager> twin = is_twin ? make_twin(manager, name_for(self, manager, columns)) : nullptr;
        stock.add_manager(self, columns, twin ? *twin : manager, big_endian, tsm, table);
    };

    if (const Session *own = session_of(self); own && own->is_busy()) {
        stock.add_manager(self, columns, manager, big_endian, tsm, table);
        return;
    }
    Session *session = shared_session(self);
    if (!session) {
        add();
        return;
    }

    add_in_turn(*session, self, [&] {
        uInt taken = 0;
        for (uInt i = 0; i < columns.ncolumn(); i++)
            taken += take_over(*session, self, columns[i]) ? 1 : 0;
        if (taken == 0 || taken < columns.ncolumn())
            add();
    });
}

// Other processes must not be writing to a column while its name changes meaning.
template <typename Change> void change_alone(PlainTable &table, Change change)
{
    Session *session = table.isWritable() ? shared_session(*table.colSetPtr_p) : nullptr;
    if (!session) {
        change();
        return;
    }

    table.colSetPtr_p->checkWriteLock(true);
    session->catch_up();
    session->begin_exclusive();

    const std::shared_ptr<Session> kept = session->shared_from_this();
    const auto end = [](Session *ended) { ended->end_exclusive(); };
    const std::unique_ptr<Session, decltype(end)> ender(session, end);
    const HiddenLock hidden(table);
    change();
    if (session_of(*table.colSetPtr_p))
        session->save_description();
}

void remove_columns(PlainTable &self, const void *names)
{
    change_alone(self, [&] { stock.remove_columns(self, names); });
}

void rename_column(PlainTable &self, const String &name, const String &former)
{
    change_alone(self, [&] { stock.rename_column(self, name, former); });
}

// A table that is made from this description alone must get the same kinds of twins.
TableDesc actual_desc(const ColumnSet &self)
{
    TableDesc desc = stock.actual_desc(self);

    for (const String &name : desc.columnNames()) {
        if (const Manager *twin = as_manager(self.getColumn(name)->dataManager()))
            desc.rwColumnDesc(name).dataManagerType() = twin->stock_type();
    }
    return desc;
}

} // namespace

// casacore drops the twin that is left without columns, and does not compare an empty name.
void reunite_namesakes(ColumnSet &set)
{
    for (Manager *twin : managers_of(set)) {
        for (void *any : set.blockDataMan_p) {
            auto *other = static_cast<DataManager *>(any);

            if (other->dataManagerName() == twin->dataManagerName() &&
                other->dataManagerType() == twin->stock_type().c_str()) {
                rebind_columns(set, twin, other);
                twin->drop_name();
            }
        }
    }
}

void hook_columns(HookTable &table)
{
    table.actual_desc = actual_desc;
    table.init_managers = init_managers;
    table.add_manager = add_manager;
    table.add_column = add_column;
    table.remove_columns = remove_columns;
    table.rename_column = rename_column;
}

} // namespace dropin
