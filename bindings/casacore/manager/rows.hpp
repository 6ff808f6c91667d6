// The rows of a table as one process sees them, while others add and remove some.
#pragma once

#include <casacore/tables/Tables/PlainTable.h>

#include "appender.hpp"

namespace dropin
{

class Rows
{
  public:
    Rows(casacore::PlainTable &table, Object &object, Guard &guard);

    Row count() const
    {
        return object_.table_rows;
    }
    bool has(Row row, Row rows) const
    {
        return row < count() && rows <= count() - row;
    }

    // Tells casacore too. Managers that come after `limit`, unless that is null, have yet to get their own call.
    void set_count(Row rows, const casacore::DataManager *limit = nullptr);

    // Throws if a program cannot have meant these rows, since another process has made or renumbered them.
    void check_put(Row row, Row rows) const
    {
        if (!foreign_.empty() && foreign_.overlaps(row, row + rows))
            refuse_put(row);
    }

    // Adds rows, after those that others have added, and returns the first. casacore then counts the new ones itself.
    Row add(Row rows, bool is_remote, const casacore::DataManager &caller);

    // For a table that has stock columns too, whose rows casacore numbers under its lock.
    void add_in_place(Row rows);

    // Takes account of the object as it was just queried, whose rows have the same numbers.
    void follow(const Json &report, bool is_changing);

    // The same after another process has removed rows.
    void follow_renumbering(const Json &report);

    // The program has asked to see the others' changes, so that it may now put to any row.
    void trust_program();

    // Makes sure that the object has the rows that were added.
    void reserve();

    // casacore removes rows one by one, from the last. They are collected, with the numbers that they have in the
    // object.
    bool can_collect_removal(Row row) const;
    void collect_removal(Row row);
    const RowSet &removed() const
    {
        return removed_;
    }
    void remove_collected(const Json &attributes);

    // What was not flushed is the parent's, after a fork, or is lost.
    void drop_changes();

  private:
    [[noreturn]] void refuse_put(Row row) const;

    casacore::PlainTable &table_;
    Object &object_;
    Guard &guard_;
    Appender appender_;
    RowSet foreign_; // may not be put to
    RowSet gained_;  // were added by others, and become foreign when this process adds rows too
    RowSet removed_;
    bool has_added_ = false;
    bool is_unreserved_ = false;
    bool was_renumbered_ = false;
};

} // namespace dropin
