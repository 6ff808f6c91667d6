// How a session adds and removes rows, and follows other processes that do.
#include <casacore/tables/Tables/ColumnSet.h>

#include "locks.hpp"
#include "manager.hpp"
#include "session.hpp"

extern "C" {
#include "core/clock.h"
}

namespace dropin
{
namespace
{

// Writers through another directory, or without casacore, do not count their flushes in the guard.
constexpr double REFRESH_SECONDS = 1;

} // namespace

void Session::look_for_rows(Row row, Row rows)
{
    if (is_shared() && stage_ == Stage::open && !is_busy_)
        catch_up();
    if (!rows_.has(row, rows))
        throw Failure(SHORE_INVALID, "row " + std::to_string(std::max(row, rows_.count())) + " is past the " +
                                         std::to_string(rows_.count()) + " rows of " + home_.directory());
}

void Session::add_rows(Row rows)
{
    if (needs_attention())
        attend();
    begin_change();
    if (has_stock_columns()) {
        rows_.add_in_place(rows);
        return;
    }

    const Row known = rows_.count();
    const Row first = rows_.add(rows, home_.store().is_remote(), *leader());
    if (first > known) {
        for (Column *column : columns())
            column->put_end = first;
    }
}

void Session::remove_row(Row row)
{
    if (was_forked() || !rows_.can_collect_removal(row))
        attend();
    if (rows_.removed().empty()) {
        rows_.check_put(row, 1);
        begin_exclusive();
        for (Column *column : columns())
            column->drop_view();
    }
    rows_.collect_removal(row);
}

void Session::remove_collected_rows()
{
    const Json epoch = new_id();

    try {
        for (Column *column : columns())
            column->cells().before_removal(rows_.removed());
        commit();
        rows_.remove_collected(Json::object().set(TABLE_EPOCH, epoch));
    } catch (...) {
        rows_.drop_changes();
        rows_.set_count(rows_.count());
        end_exclusive();
        throw;
    }

    take_epoch(epoch);
    announce();
    end_exclusive();
    stored_columns_ = object_.query_with_columns()["columns"];
    bind_columns();
    for (Column *column : columns())
        column->put_end = std::min(column->put_end, rows_.count() + 1);
}

void Session::check_epoch(const Json &report) const
{
    if (report["attributes"][TABLE_EPOCH] != epoch_)
        object_.throw_changed(home_.directory());
}

void Session::adopt(const Json &report)
{
    const Json epoch = report["attributes"][TABLE_EPOCH];
    const Row known = rows_.count();

    if (is_changing_ || report["attributes"][TABLE_MARK]["id"] != home_.pointer()["id"])
        check_epoch(report);
    stored_columns_ = report["columns"];
    merge(report);

    if (epoch != epoch_) {
        take_epoch(epoch);
        rows_.follow_renumbering(report);
        bind_columns();
    } else {
        rows_.follow(report, is_changing_);
        forget_cells();
    }
    for (Column *column : columns())
        column->put_end = rows_.count() == known ? column->put_end : rows_.count();
}

void Session::catch_up()
{
    attend();
    if (is_behind_ || clock_now() > refresh_time_ + REFRESH_SECONDS)
        refresh();
}

void Session::refresh()
{
    attend();
    adopt(object_.query_with_columns());
    if (is_shared())
        read_change_counters(table_);
    is_behind_ = false;
    refresh_time_ = clock_now();
}

void Session::trust_program()
{
    rows_.trust_program();
}

// casacore holds its lock, and loads the keywords itself.
Row Session::resync(Row rows)
{
    refresh();
    trust_program();
    if (has_stock_columns())
        rows_.set_count(rows);
    return rows_.count();
}

} // namespace dropin
