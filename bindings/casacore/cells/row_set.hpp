// A set of row numbers, kept as ranges.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace dropin
{

using Row = uint64_t;

// Every range is [first, end).
class RowSet
{
  public:
    bool contains(Row row) const
    {
        if (row < last_.first || row >= last_.end)
            last_ = stretch(row);
        return last_.is_member;
    }
    bool overlaps(Row first, Row end) const;

    // The end of the stretch from `row` on that is all inside the set, or all outside.
    Row stretch_end(Row row) const;
    std::optional<Row> last_before(Row row) const;

    void insert(Row first, Row end);
    void erase(Row first, Row end);
    void clear();

    bool empty() const
    {
        return ends_.empty();
    }
    const std::map<Row, Row> &ranges() const
    {
        return ends_;
    }

  private:
    struct Stretch {
        Row first = 0;
        Row end = 0;
        bool is_member = false;
    };

    Stretch stretch(Row row) const;

    std::map<Row, Row> ends_; // by first row; no two ranges touch
    mutable Stretch last_;    // rows are mostly asked for in order
};

} // namespace dropin
