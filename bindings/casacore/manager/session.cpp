// A session's life, and its rounds of change.
#include "session.hpp"

#include <casacore/tables/Tables/ColumnSet.h>
#include <pthread.h>

#include "locks.hpp"
#include "manager.hpp"

extern "C" {
#include "core/clock.h"
}

namespace dropin
{
namespace
{

// For another process to flush, before rows or columns can be removed.
constexpr double EXCLUSIVE_SECONDS = 10;

} // namespace

Json new_id()
{
    json_t *id = table_new_id();

    check(id ? SHORE_OK : SHORE_IO);
    return Json::take(id);
}

Session::Session(casacore::PlainTable &table, Home home, const Json &report)
    : table_(table), home_(std::move(home)), object_(home_.object()), rows_(table, object_, guard_),
      base_(Description::reported(report)), written_revision_(base_.revision), stored_columns_(report["columns"]),
      refresh_time_(clock_now())
{
    [[maybe_unused]] static const int counts_forks = pthread_atfork(nullptr, nullptr, [] { forks++; });

    guard_.open(home_.directory());
    seen_flushes_ = guard_.state().flushes;
    take_epoch(report["attributes"][TABLE_EPOCH]);
    object_.table_rows = report["rows"].integer();
}

std::shared_ptr<Session> Session::create(casacore::PlainTable &table)
{
    Json report;
    const Home home = joined_directory ? Home::claim(*joined_directory, report) : Home::create(table.tableName());
    auto session = std::make_shared<Session>(table, home, report ? report : home.object().query_with_columns());

    session->guard_.share(GUARD_CHANGERS);
    if (joined_directory) {
        session->stage_ = Stage::joining;
        session->object_.table_rows = table.colSetPtr_p->nrow();
        return session;
    }

    session->stage_ = Stage::creating;
    session->may_have_copies_ = false;
    session->begin_change();
    session->rows_.add_in_place(table.colSetPtr_p->nrow());
    return session;
}

// casacore forgets its lock file when a table fails to open.
std::shared_ptr<Session> Session::open(casacore::PlainTable &table, json_int_t revision)
{
    try {
        Json report;
        const Home home = Home::claim(table.tableName(), report);
        auto session = std::make_shared<Session>(table, home, report);

        session->check_loaded_description(revision);
        return session;
    } catch (...) {
        delete std::exchange(table.lockPtr_p, nullptr);
        throw;
    }
}

bool Session::has_stock_columns() const
{
    const casacore::ColumnSet &set = *table_.colSetPtr_p;
    const std::pair<size_t, size_t> present = {set.seqCount_p, set.blockDataMan_p.size()};

    if (present != judged_managers_)
        has_stock_columns_ = has_stock_managers(set);
    judged_managers_ = present;
    return has_stock_columns_;
}

bool Session::is_shared() const
{
    return has_hooks && !has_stock_columns();
}

bool Session::writes_beside_others() const
{
    return is_shared() && table_.isWritable() && locks_automatically(table_);
}

void Session::removing_manager(const Manager &manager)
{
    managers_.erase(std::remove(managers_.begin(), managers_.end(), &manager), managers_.end());
    if (managers_.empty() && stage_ != Stage::joining)
        home_.abandon();
}

std::vector<Column *> Session::columns() const
{
    std::vector<Column *> all;

    for (const Manager *manager : managers_) {
        for (const auto &column : manager->columns()) {
            if (column->is_bound())
                all.push_back(column.get());
        }
    }
    return all;
}

void Session::bind_columns()
{
    for (Column *column : columns())
        column->bind(*this, object_, stored_columns_);
}

void Session::forget_cells()
{
    for (Column *column : columns())
        column->forget();
}

void Session::take_epoch(const Json &epoch)
{
    epoch_ = epoch;
    object_.expect(TABLE_EPOCH, epoch, true);
}

void Session::attend()
{
    if (was_forked())
        after_fork();
    if (!rows_.removed().empty())
        remove_collected_rows();

    const uint64_t flushes = guard_.state().flushes;
    if (std::exchange(seen_flushes_, flushes) != flushes) {
        is_behind_ = true;
        lacks_parents_puts_ = false;
        forget_cells();
    }
}

// What was not flushed is left to the parent.
void Session::after_fork()
{
    seen_forks_ = forks;
    guard_.open(home_.directory());
    rows_.drop_changes();
    lacks_parents_puts_ |= std::exchange(has_put_, false);
    is_changing_ = is_exclusive_ = has_changed_ = false;
    is_behind_ = may_have_copies_ = true;
    bind_columns();
    forget_cells();
}

void Session::refuse_inherited_cells() const
{
    throw Failure(SHORE_CHANGED, "cannot read " + home_.directory() +
                                     ": the parent process had puts to it that were not flushed when it forked; call "
                                     "flush() before forking");
}

// A move to another file system makes a copy, which gets an object of its own.
void Session::follow_rename()
{
    Json report;

    if (stage_ != Stage::open || home_.directory() == table_.name_p.c_str())
        return;
    if (is_changing_)
        commit();

    const Json former_id = home_.pointer()["id"];
    home_ = Home::claim(table_.name_p, report);
    if (home_.pointer()["id"] == former_id)
        return;

    rows_.drop_changes();
    object_ = home_.object();
    object_.table_rows = table_.colSetPtr_p->nrow();
    take_epoch(report["attributes"][TABLE_EPOCH]);
    stored_columns_ = report["columns"];
    has_put_ = false;
    after_fork();
}

void Session::begin_change()
{
    if (was_forked())
        after_fork();
    follow_rename();
    if (is_changing_)
        return;

    guard_.share(GUARD_CHANGERS);
    if (may_have_copies_ && guard_.may_have_been_copied(home_.directory()))
        home_.advance();
    guard_.share(GUARD_WRITERS);
    known_losses_ = home_.store().losses();
    is_changing_ = true;

    if (!std::exchange(has_changed_, true) && stage_ == Stage::open)
        align_columns();
}

// Two processes that each waited with changes of their own would wait for each other.
void Session::begin_exclusive()
{
    begin_change();
    if (is_exclusive_)
        return;

    commit();
    guard_.release(GUARD_WRITERS);
    is_exclusive_ = guard_.try_exclusive(GUARD_WRITERS, EXCLUSIVE_SECONDS);
    try {
        if (!is_exclusive_)
            throw Failure(SHORE_BUSY, "cannot remove or rename rows or columns of " + home_.directory() +
                                          " while another process has changes to it that are not flushed");
        check_epoch(object_.query());
    } catch (...) {
        is_exclusive_ = false;
        guard_.share(GUARD_WRITERS);
        throw;
    }
}

void Session::end_exclusive()
{
    if (std::exchange(is_exclusive_, false))
        guard_.share(GUARD_WRITERS);
}

// A new epoch is the graver cause of a failure, since putting the slices again would not help.
bool Session::has_lost_turn(const Json &turn)
{
    const Json attributes = object_.query()["attributes"];

    return attributes[TABLE_TURN] != turn && attributes[TABLE_EPOCH] == epoch_;
}

// Processes in another directory of the object do not wait for the guard, but their turn makes this one fail.
void Session::take_turn(const std::function<void()> &change)
{
    const Guard::Brief brief(guard_);
    const Json turn = new_id();

    home_.store().flush(known_losses_, false);
    object_.set_attributes(Json::object().set(TABLE_TURN, turn));
    object_.expect(TABLE_TURN, turn, false);
    try {
        change();
        home_.store().flush(known_losses_, false);
    } catch (const Failure &failure) {
        object_.expect_nothing_of(TABLE_TURN);
        if (failure.status != SHORE_CHANGED || !has_lost_turn(turn))
            throw;
        throw Failure(SHORE_CHANGED, "another process has put slices of cells of " + home_.directory() +
                                         " at the same time, through another directory; put them again");
    }
    object_.expect_nothing_of(TABLE_TURN);
}

// After a failure the columns start afresh from the object, so that each loss is reported once.
void Session::commit()
{
    try {
        for (Column *column : columns())
            column->cells().send();
        home_.store().flush(known_losses_, false);
        rows_.reserve();
    } catch (const Failure &failure) {
        home_.store().drop_losses();
        rows_.drop_changes();
        bind_columns();
        forget_cells();
        end_change();
        if (failure.status == SHORE_CHANGED && dynamic_cast<const Loss *>(&failure))
            object_.throw_changed(failure.reason());
        throw;
    }
}

void Session::announce()
{
    const uint64_t before = guard_.state().flushes.fetch_add(1);

    if (before == seen_flushes_)
        seen_flushes_++;
}

void Session::end_change()
{
    announce();
    guard_.release(GUARD_WRITERS);
    is_changing_ = is_exclusive_ = has_put_ = false;
}

bool Session::flush(bool compare_description)
{
    if (is_busy_ || stage_ != Stage::open)
        return false;
    attend();
    follow_rename();

    if (is_changing_)
        commit();
    if (compare_description || table_.tableChanged_p || !base_.has_info_of(table_))
        save_description();
    may_have_copies_ |= !table_.isMarkedForDelete();
    if (!is_changing_)
        return false;

    end_change();
    if (is_shared()) {
        const Guard::Brief brief(guard_);
        count_change(table_, std::exchange(has_new_description_, false));
    }
    return true;
}

bool Session::flush_for_casacore()
{
    return !is_shared() && flush(true);
}

void Session::make_durable()
{
    if (has_changed_)
        home_.store().flush(home_.store().losses(), true);
}

// Only the last writer does it, since the others' rows may still be due to get a carried value.
void Session::complete_columns()
{
    guard_.release(GUARD_CHANGERS);
    if (!guard_.try_exclusive(GUARD_CHANGERS, 0))
        return;
    const Json report = object_.query();
    guard_.release(GUARD_CHANGERS);

    rows_.drop_changes();
    object_.table_rows = report["rows"].integer();
    forget_cells();
    for (Column *column : columns())
        column->cells().complete();
}

void Session::close(bool is_deleted) noexcept
{
    const bool was_open = std::exchange(stage_, Stage::closed) == Stage::open;

    try {
        if (!was_open || was_forked())
            return;
        if (is_deleted && is_changing_)
            home_.store().flush(known_losses_, false);
        if (is_deleted && !may_have_copies_ && object_.query()["objects"].items().empty())
            object_.remove();
        if (!is_deleted && has_changed_ && !is_changing_)
            complete_columns();
        if (!is_deleted && has_outdated_files_)
            write_latest_files();
    } catch (const std::exception &) {
    }
    guard_.close();
}

} // namespace dropin
