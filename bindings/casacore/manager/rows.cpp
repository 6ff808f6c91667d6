// The rows of a table as one process sees them.
#include "rows.hpp"

#include <casacore/tables/Tables/ColumnSet.h>

#include "../cells/failure.hpp"
#include "manager.hpp"

namespace dropin
{
namespace
{

// Columns in memory have the table's rows. Those before `limit` get `rows_before`.
void resize_memory_columns(const casacore::ColumnSet &set, const casacore::DataManager *limit, Row rows_before,
                           std::optional<Row> rows_after)
{
    std::optional<Row> rows = rows_before;

    for (void *any : set.blockDataMan_p) {
        auto *manager = static_cast<casacore::DataManager *>(any);
        if (manager == limit)
            rows = rows_after;
        if (rows && manager->dataManagerType() == MEMORY_TYPE)
            manager->resync64(*rows);
    }
}

} // namespace

Rows::Rows(casacore::PlainTable &table, Object &object, Guard &guard)
    : table_(table), object_(object), guard_(guard), appender_(object, guard)
{
}

void Rows::set_count(Row rows, const casacore::DataManager *limit)
{
    if (rows != table_.colSetPtr_p->nrrow_p)
        resize_memory_columns(*table_.colSetPtr_p, limit, rows, std::nullopt);
    object_.table_rows = rows;
    table_.colSetPtr_p->nrrow_p = rows;
    table_.nrrow_p = rows;
}

void Rows::refuse_put(Row row) const
{
    const std::string place = "cannot put to row " + std::to_string(row) + " of " + std::string(table_.tableName());

    if (was_renumbered_)
        throw Failure(SHORE_CHANGED, place + ": another process has removed rows, so that their numbers have changed; "
                                             "call resync(), or open the table again");
    throw Failure(SHORE_CHANGED,
                  place + ": it reaches rows that another process has added at the same time as this one. New rows "
                          "are the last ones after adding, not those from the count before; to change the others' "
                          "rows, call resync() first");
}

Row Rows::add(Row rows, bool is_remote, const casacore::DataManager &caller)
{
    const Row first = appender_.take(rows, count(), is_remote);

    if (first > count()) {
        foreign_.insert(count(), first);
        resize_memory_columns(*table_.colSetPtr_p, &caller, first + rows, first);
        table_.colSetPtr_p->nrrow_p = first;
        table_.nrrow_p = first;
    }
    for (const auto &[gained_first, gained_end] : gained_.ranges())
        foreign_.insert(gained_first, gained_end);
    gained_.clear();
    object_.table_rows = first;
    has_added_ = true;
    add_in_place(rows);
    return first;
}

void Rows::add_in_place(Row rows)
{
    object_.table_rows += rows;
    is_unreserved_ = true;
}

// Until it has flushed, a program finds its new rows at the end of the table.
void Rows::follow(const Json &report, bool is_changing)
{
    const Row rows = report["rows"].integer();

    appender_.follow(report, !is_changing);
    if (rows <= count() || (has_added_ && is_unreserved_))
        return;
    (has_added_ ? foreign_ : gained_).insert(count(), rows);
    set_count(rows);
}

void Rows::follow_renumbering(const Json &report)
{
    drop_changes();
    set_count(report["rows"].integer());
    foreign_.clear();
    foreign_.insert(0, count());
    was_renumbered_ = true;
}

void Rows::trust_program()
{
    foreign_.clear();
    gained_.clear();
    has_added_ = false;
    was_renumbered_ = false;
}

void Rows::reserve()
{
    if (is_unreserved_ && count() > 0)
        object_.put(nullptr, 0, count(), nullptr, {});
    is_unreserved_ = false;
}

bool Rows::can_collect_removal(Row row) const
{
    return removed_.empty() || row < removed_.ranges().begin()->first;
}

void Rows::collect_removal(Row row)
{
    removed_.insert(row, row + 1);
}

void Rows::remove_collected(const Json &attributes)
{
    object_.remove_rows(removed_, attributes);
    for (const auto &[first, end] : removed_.ranges())
        object_.table_rows -= end - first;

    guard_.state().rows = 0;
    drop_changes();
    trust_program();
}

void Rows::drop_changes()
{
    appender_.stop();
    removed_.clear();
    is_unreserved_ = false;
}

} // namespace dropin
