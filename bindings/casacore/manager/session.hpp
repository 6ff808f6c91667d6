// One open casacore table's use of its object, which all its managers share.
//
// Changes come in rounds: the first change takes GUARD_WRITERS and pins the state for copies, and a flush commits all
// and lets go. With the preload library, and no column on stock storage, the table is `shared`: casacore's automatic
// lock is only pretended, and the session keeps rows and description in step with other processes. Otherwise casacore
// does that under its lock.
//
// session.cpp has the rounds, session_rows.cpp the rows, and session_description.cpp the columns and keywords.
#pragma once

#include <functional>
#include <set>

#include "../cells/failure.hpp"
#include "description.hpp"
#include "home.hpp"
#include "rows.hpp"

namespace dropin
{

class Column;
class Manager;

// The directory's table.dat was behind the store, and has been replaced. Opening again works.
struct Outdated : Failure {
    using Failure::Failure;
};

class Session : public std::enable_shared_from_this<Session>
{
  public:
    Session(casacore::PlainTable &table, Home home, const Json &report);

    static std::shared_ptr<Session> create(casacore::PlainTable &table);
    // `revision` is that of the table.dat which casacore has read.
    static std::shared_ptr<Session> open(casacore::PlainTable &table, json_int_t revision);

    // What managers and columns pass on from casacore.
    Row opened(Manager &manager);
    void added_columns(Manager &manager);
    void prepared();
    void removing_manager(const Manager &manager);
    void add_rows(Row rows);
    void remove_row(Row row);
    Row resync(Row rows);
    bool flush_for_casacore();
    Json column_attributes(const Column &column) const;

    void before_get(Row row, Row rows)
    {
        if (needs_attention())
            attend();
        if (!rows_.has(row, rows))
            look_for_rows(row, rows);
    }
    void before_put(Row row, Row rows)
    {
        before_get(row, rows);
        rows_.check_put(row, rows);
        if (!is_changing_)
            begin_change();
        has_put_ = true;
    }
    void check_inherited_cells() const
    {
        if (lacks_parents_puts_)
            refuse_inherited_cells();
    }
    void take_turn(const std::function<void()> &change);

    // What the preload library's hooks ask for. The first does nothing while no other process is known to have flushed.
    void catch_up();
    void refresh();
    void trust_program();
    void commit();
    bool flush(bool compare_description);
    void save_description(bool even_if_same = false);
    void make_durable();
    void finish_joining();
    void begin_change();
    void begin_exclusive();
    void end_exclusive();

    // True once for each column that another process has added while this one had the table open.
    bool take_over_column(const std::string &name);
    bool has_merged_columns() const
    {
        return !merged_columns_.empty();
    }

    // Without the preload library this comes when the table is gone. Failures are not reported: all was flushed
    // before, and a hole that stays unfilled reads the same in casacore.
    void close(bool is_deleted) noexcept;

    bool is_shared() const;
    bool writes_beside_others() const;
    bool is_busy() const
    {
        return is_busy_;
    }
    const Manager *leader() const
    {
        return managers_.front();
    }
    json_int_t revision() const
    {
        return written_revision_;
    }
    Guard &guard()
    {
        return guard_;
    }

    static inline bool has_hooks = false;

    // While this is set, a new table in this thread is the one that another process has created in that directory.
    static inline thread_local const std::string *joined_directory = nullptr;

  private:
    enum class Stage {
        creating,
        joining,
        open,
        closed
    };

    class Busy;

    // Until after_fork() has dealt with it.
    bool was_forked() const
    {
        return forks != seen_forks_;
    }
    bool needs_attention() const
    {
        return guard_.state().flushes.load(std::memory_order_acquire) != seen_flushes_ || was_forked() ||
               !rows_.removed().empty();
    }
    void attend();
    void after_fork();
    [[noreturn]] void refuse_inherited_cells() const;
    void follow_rename();
    void end_change();
    void announce();
    void complete_columns();
    std::vector<Column *> columns() const;
    void bind_columns();
    void forget_cells();
    void take_epoch(const Json &epoch);
    bool has_lost_turn(const Json &turn);
    bool has_stock_columns() const;

    void look_for_rows(Row row, Row rows);
    void adopt(const Json &report);
    void remove_collected_rows();
    void check_epoch(const Json &report) const;

    void check_loaded_description(json_int_t revision);
    [[noreturn]] void throw_outdated() const;
    void write_latest_files();
    Description describe(json_int_t revision);
    void merge(const Json &report);
    bool save_over_others(const Json &epoch);
    void show_column_keywords();
    void align_columns();

    static inline std::atomic<unsigned> forks = 0;

    casacore::PlainTable &table_;
    Home home_;
    Object object_;
    Guard guard_;
    Rows rows_;
    std::vector<Manager *> managers_;
    Stage stage_ = Stage::open;

    Description base_; // as last loaded or saved
    json_int_t written_revision_;
    Json stored_columns_; // as last queried
    Json epoch_;
    std::set<std::string> merged_columns_;

    uint64_t seen_flushes_ = 0;
    unsigned seen_forks_ = forks;
    unsigned known_losses_ = 0;
    double refresh_time_;

    bool is_behind_ = false;
    bool is_changing_ = false;
    bool is_exclusive_ = false;
    bool is_busy_ = false;
    bool has_changed_ = false;
    bool has_put_ = false; // in this round
    bool lacks_parents_puts_ = false;
    bool has_new_description_ = false;
    bool has_outdated_files_ = false;
    bool may_have_copies_ = true;

    mutable std::pair<size_t, size_t> judged_managers_ = {0, 0};
    mutable bool has_stock_columns_ = false;
};

// 16 random hexadecimal digits.
Json new_id();

} // namespace dropin
